#pragma once

// The patient flow of a study: which stays it leaves out, and why.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/record.h"

namespace titrate::data {

struct FlowStep {
  std::string reason;
  int64_t excluded = 0;
};

// In the order in which the rules apply. Each stay counts under the first that excludes it.
using Flow = std::vector<FlowStep>;

inline constexpr std::string_view kCopiedStay = "also in the development site's record";

// The places of the stays that `development` has too, with the same ids and description.
std::vector<size_t> copied_stays(const Record& external, const Record& development);

// Lines for a terminal, under `title`.
std::string describe_flow(std::string_view title, int64_t stays, std::span<const FlowStep> flow);

}  // namespace titrate::data
