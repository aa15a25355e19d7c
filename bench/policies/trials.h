#pragma once

// Repeated trials of an experiment, which can be stopped and taken up again.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "data/table.h"
#include "model/json.h"

namespace titrate::bench {

inline constexpr float kDiscount = 0.99F;
inline constexpr int kCohort = 3070;

class Trials {
 public:
  // Each finished trial is a line of `log`.
  explicit Trials(std::filesystem::path log) : log_(std::move(log)) {}

  using Outcome = std::vector<double>;
  // The outcomes for seeds 1 to `count`. Those that the log lacks are run side by side.
  std::vector<Outcome> run(const std::string& name, int count, const std::function<Outcome(uint64_t)>& trial) const;

 private:
  std::filesystem::path log_;
};

// The gain that `evaluate` finds, its interval, and 1 if it claims one. NaN where it withholds.
Trials::Outcome evaluated_gain(const data::Table& table, std::span<const int32_t> actions, uint64_t seed);

// Prints how often such intervals hold the truth, and returns whether that is 88% of the time.
bool report_coverage(std::string_view title, std::span<const Trials::Outcome> outcomes, double truth);

// Each experiment prints its figures, and returns whether they meet its target.
bool icu_sepsis_policy(const Trials& trials, int count);
bool icu_sepsis_intervals(const Trials& trials, int count);
bool simulator_intervals(const Trials& trials, int count);
bool inert_drug(const Trials& trials, int count);
bool strong_drug(const Trials& trials, int count);
bool hidden_confounder(const Trials& trials, int count);

// Empty if TITRATE_DATA does not hold it.
std::filesystem::path icu_sepsis_folder();

}  // namespace titrate::bench
