#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/files.h"
#include "bench/icu_sepsis/mdp.h"
#include "bench/policies/trials.h"
#include "model/policy.h"

namespace titrate::bench {
namespace {

namespace fs = std::filesystem;

// Through a file, as a user's table comes.
data::Table as_table(const std::function<void(const fs::path&)>& write, const data::TableRequest& request,
                     uint64_t seed) {
  Output never_committed(Output::Kind::folder, fs::temp_directory_path() / fmt::format("titrate-policies-{}", seed));
  const fs::path path = never_committed.scratch() / "table.csv";
  write(path);
  return data::read_table(path, request);
}

data::Table logged_stays(const IcuSepsis& mdp, int stays, uint64_t seed) {
  Random random(seed);
  return as_table([&](const fs::path& path) { mdp.write_stays(path, mdp.clinicians(), stays, random); },
                  {.trajectories = true}, seed);
}

}  // namespace

fs::path icu_sepsis_folder() {
  const char* data = std::getenv("TITRATE_DATA");
  return data != nullptr && fs::exists(fs::path(data) / "icu-sepsis") ? fs::path(data) / "icu-sepsis" : fs::path();
}

bool icu_sepsis_policy(const Trials& trials, int count) {
  const IcuSepsis mdp(icu_sepsis_folder());
  const double clinicians = mdp.value(mdp.clinicians(), kDiscount);
  double sum = 0;
  bool never_worse = true;
  for (const Trials::Outcome& found : trials.run("icu-sepsis-policy", count, [&](uint64_t seed) -> Trials::Outcome {
         const auto fitted = model::fit_policy(logged_stays(mdp, 20000, seed), {}, {.seed = seed});
         const data::Table states =
             as_table([&](const fs::path& path) { mdp.write_states(path); }, {.features = fitted->features()}, seed);
         const model::Rows rows = model::Rows::of(states);
         const model::Field settings(fitted->description().settings, "the settings");
         return {mdp.value(IcuSepsis::always(fitted->actions(rows, fitted->predict(rows))), kDiscount),
                 settings["alpha"].number(), settings["steps"].number()};
       })) {
    fmt::print("  exact value {:.4f}, with alpha {} and {} steps\n", found[0], found[1], found[2]);
    sum += found[0];
    never_worse = never_worse && found[0] >= clinicians;
  }
  fmt::print("ICU-Sepsis, default CQL on 20,000 stays: mean exact value {:.4f}, the clinicians' {:.4f}\n", sum / count,
             clinicians);
  return never_worse && sum / count >= 0.745;
}

bool icu_sepsis_intervals(const Trials& trials, int count) {
  const IcuSepsis mdp(icu_sepsis_folder());
  const IcuSepsis::Policy best = mdp.extreme_policy(IcuSepsis::Aim::best, kDiscount);
  const auto outcomes = trials.run("icu-sepsis-intervals", count, [&](uint64_t seed) {
    Random same_stays(seed);
    std::vector<int32_t> actions;
    for (const int32_t state : mdp.sample_stays(mdp.clinicians(), kCohort, same_stays).states) {
      actions.push_back(static_cast<int32_t>(std::ranges::max_element(best[state]) - best[state].begin()));
    }
    return evaluated_gain(logged_stays(mdp, kCohort, seed), actions, seed);
  });
  return report_coverage("ICU-Sepsis, the best of the usual actions", outcomes,
                         mdp.value(best, kDiscount) - mdp.value(mdp.clinicians(), kDiscount));
}

}  // namespace titrate::bench
