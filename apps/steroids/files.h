#pragma once

#include <filesystem>

#include "apps/steroids/findings.h"

namespace titrate::steroids {

void write_recommendations(const Findings& findings, const std::filesystem::path& path);

}  // namespace titrate::steroids
