// Holds learned policies and their intervals against true values.
//
//   TITRATE_DATA=FOLDER policies_bench LOG [EXPERIMENT[=TRIALS]...]
//
// With no experiment named, all run at full size. A run that was stopped goes on from its LOG. Exits with 1 if a target
// is missed.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "base/error.h"
#include "bench/policies/trials.h"

namespace titrate::bench {
namespace {

constexpr int kSkipped = 77;

struct Experiment {
  std::string_view name;
  int count;
  bool (*run)(const Trials&, int);
};

constexpr auto kExperiments = std::to_array<Experiment>({{"icu-sepsis-policy", 3, icu_sepsis_policy},
                                                         {"icu-sepsis-intervals", 100, icu_sepsis_intervals},
                                                         {"simulator-intervals", 100, simulator_intervals},
                                                         {"inert-drug", 100, inert_drug},
                                                         {"strong-drug", 20, strong_drug},
                                                         {"hidden-confounder", 20, hidden_confounder}});

int run(const Trials& trials, std::span<char*> words) {
  std::vector<Experiment> chosen;
  for (const std::string_view word : words) {
    const size_t equals = word.find('=');
    const auto* found = std::ranges::find(kExperiments, word.substr(0, equals), &Experiment::name);
    if (found == kExperiments.end()) throw InputError("there is no experiment {}", word);
    chosen.push_back(*found);
    if (equals != std::string_view::npos) chosen.back().count = std::stoi(std::string(word.substr(equals + 1)));
  }
  if (chosen.empty()) chosen.assign_range(kExperiments);
  bool met = true;
  bool skipped = false;
  for (const Experiment& experiment : chosen) {
    if (experiment.name.starts_with("icu-sepsis") && icu_sepsis_folder().empty()) {
      fmt::print("Skipped {}: TITRATE_DATA does not name a folder that holds icu-sepsis.\n", experiment.name);
      skipped = true;
    } else if (!experiment.run(trials, experiment.count)) {
      fmt::print("  MISSED its target\n");
      met = false;
    }
    std::fflush(stdout);
  }
  return met ? (skipped ? kSkipped : 0) : 1;
}

}  // namespace
}  // namespace titrate::bench

int main(int count, char** words) try {
  if (count < 2) throw titrate::InputError("usage: policies_bench LOG [EXPERIMENT[=TRIALS]...]");
  return titrate::bench::run(titrate::bench::Trials(words[1]), std::span(words, count).subspan(2));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
