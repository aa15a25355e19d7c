#include "data/steroids/simulator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/steroids/folds.h"
#include "bench/policies/trials.h"

namespace titrate::bench {
namespace {

using namespace steroids;

constexpr int kSimulatedStays = 3500;  // Enough to leave a whole cohort.
constexpr int kRolledOutStays = 20000;
constexpr uint64_t kLearningSeeds = 1000;
constexpr uint64_t kRolloutSeeds = 1'000'000;

Site fresh_cohort(const World& world) {
  Site site = simulate_site(world, kSimulatedStays, Inputs());
  site.courses.resize(site.members().at(kCohort - 1) + 1);
  return site;
}

// The study's own way: five folds, each valued under the policy of the others, with CQL's penalty and length fixed.
int count_claims(const Trials& trials, const std::string& name, int count, double effect, double confounding) {
  const auto outcomes = trials.run(name, count, [&](uint64_t seed) {
    const Settings settings{.cql = {.steps = 3000, .alpha = 1, .validation = 0}};
    const Site site = fresh_cohort({.effect = effect, .confounding = confounding, .seed = kLearningSeeds + seed});
    Advice advice;
    for (const Fold& fold : make_folds(site, settings, seed)) {
      advice.add(site, fold.held_out, learn(site, fold.training, settings, std::array{Reward()}, {.seed = seed}));
    }
    return evaluated_gain(tabulate(site, advice.stays, Inputs(), {}), advice.policies.front().actions, seed);
  });
  int claims = 0;
  int given = 0;
  double sum = 0;
  for (const Trials::Outcome& found : outcomes) {
    claims += static_cast<int>(found[3]);
    given += std::isnan(found[0]) ? 0 : 1;
    sum += std::isnan(found[0]) ? 0 : found[0];
  }
  fmt::print(
      "Simulator, effect {} and confounding {}: a gain claimed in {} of {} ({} withheld); mean estimate {:.4f}\n",
      effect, confounding, claims, count, count - given, sum / given);
  return claims;
}

}  // namespace

bool simulator_intervals(const Trials& trials, int count) {
  const int parts = std::max(count / 10, 1);
  double truth = 0;
  double variance = 0;
  for (const Trials::Outcome& part : trials.run("shock-only-truth", parts, [](uint64_t seed) -> Trials::Outcome {
         const TrueValue found = roll_out({.seed = kRolloutSeeds + seed}, kRolledOutStays, shock_only(), {}, kDiscount);
         return {found.gain.value, found.gain.error};
       })) {
    truth += part[0] / parts;
    variance += std::pow(part[1] / parts, 2);
  }
  fmt::print("  rolled out on {} stays, with a standard error of {:.4f}\n", parts * kRolledOutStays,
             std::sqrt(variance));

  const auto outcomes = trials.run("simulator-intervals", count, [](uint64_t seed) {
    const Site site = fresh_cohort({.seed = seed});
    const data::Table table = tabulate(site, site.members(), Inputs(), {});
    const int64_t pressor = std::ranges::find(table.feature_names, "pressor_dose") - table.feature_names.begin();
    std::vector<int32_t> actions(table.rows);
    for (int64_t row = 0; row < table.rows; ++row)
      actions[row] = Protocol().action_of(table.row(row)[pressor] > 0 ? 200 : 0);
    return evaluated_gain(table, actions, seed);
  });
  return report_coverage("Simulator, treat shock only", outcomes, truth);
}

bool inert_drug(const Trials& trials, int count) {
  return count_claims(trials, "inert-drug", count, 0, 0) <= 6 * count / 100;
}

bool strong_drug(const Trials& trials, int count) {
  return 2 * count_claims(trials, "strong-drug", count, 2, 0) > count;
}

// No estimator can know of the confounder, so this has no target: each claim is false.
bool hidden_confounder(const Trials& trials, int count) {
  count_claims(trials, "hidden-confounder", count, 0, 1);
  return true;
}

}  // namespace titrate::bench
