#pragma once

// Simulated ventilated patients. Results on them say that the software works, and nothing about patients.

#include <cstdint>
#include <filesystem>

#include "data/study/simulation.h"

namespace titrate::nutrition {

// Site a feeds early and generously, like the published Amsterdam cohort; site b like the published MIMIC-IV cohort.
using data::SimulatedSite;

// Fills an existing folder. The record has gaps, late results and a few impossible values, as a real one has.
void simulate_record(const std::filesystem::path& folder, SimulatedSite site, int64_t stays, uint64_t seed);

}  // namespace titrate::nutrition
