#pragma once

// What the studies' simulators share.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

#include "data/record.h"

namespace titrate::data {

inline constexpr int64_t kMostSimulatedStays = 1'000'000;

// Each is like one of a study's two published cohorts. They share no ids.
enum class SimulatedSite { a, b };

// The source of a record from the simulator of this name.
std::string simulated_source(std::string_view name);

// Whether write_simulated_record wrote it.
bool is_simulated(const Record& record);

// Fills an existing folder with the stays that simulate(index) gives. It is called from many threads, and few stays'
// events are held at a time. `name` says which simulator it is.
void write_simulated_record(const std::filesystem::path& folder, std::string_view name, int64_t stays,
                            const std::function<Stay(int64_t)>& simulate);

// To a number of decimals, as a chart would show it.
double round_to(double value, int decimals);

}  // namespace titrate::data
