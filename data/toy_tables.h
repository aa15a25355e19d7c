#pragma once

// Small simulated tables for the tests. They say that the software works, and nothing about patients.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

namespace titrate::data {

// Stays of 6 to 16 steps, with `died` on the last. A hidden, drifting severity drives it, the heart rate, the blood
// pressure and a seldom measured lactate.
void write_toy_risk_table(const std::filesystem::path& path, int stays, uint64_t seed);

// Trajectories of up to 5 steps with doses 0, 1 and 2, and a reward of 1 or -1 at the end. The drug helps in shock and
// harms otherwise; the logged clinicians give more of it to the sicker, in shock or not.
void write_toy_dosing_table(const std::filesystem::path& path, int stays, uint64_t seed);

// From states [rows, 3] (mean_pressure, pressor, sofa), a dose for each row.
using ToyPolicy = std::function<std::vector<int32_t>(std::span<const float> states)>;

// The mean discounted return of fresh stays under `policy`; an empty one stands for the clinicians.
double toy_dosing_value(const ToyPolicy& policy, double gamma, int stays, uint64_t seed);

}  // namespace titrate::data
