// Whether a return means anything: SARSA's expected return at the first decision, beside what happened.

#include <algorithm>
#include <numeric>

#include "apps/report/aggregates.h"
#include "apps/steroids/results.h"
#include "model/evaluation.h"

namespace titrate::steroids {
namespace {

using model::Json;

constexpr int64_t kMostBins = 20;

}  // namespace

Json summarise_returns(const Findings& findings, const model::Context& context) {
  const Site& site = findings.sites.front();
  const Settings& settings = findings.settings;
  const Fold fold = make_folds(site, settings, context.seed).front();
  const State& state = findings.first_fold_state;
  const model::PolicySettings sarsa{.method = rl::Method::sarsa,
                                    .paper = true,
                                    .steps = settings.cql.steps,
                                    .gamma = settings.gamma,
                                    .actions = settings.protocol.actions()};
  const auto fitted =
      model::fit_policy(state.apply(tabulate(site, fold.training, findings.inputs, {})), sarsa, context);
  const data::Table held_out = state.apply(tabulate(site, fold.held_out, findings.inputs, {}));
  const std::vector<float> values = fitted->predict(model::Rows::of(held_out));

  std::vector<std::pair<float, int32_t>> ranked;
  for (int32_t number = 0; number < held_out.sequences(); ++number) {
    const int64_t row = held_out.starts[number];
    ranked.emplace_back(values[row * settings.protocol.actions() + held_out.action[row]], fold.held_out[number]);
  }
  std::ranges::sort(ranked);
  const int64_t patients = std::ssize(ranked);
  const int64_t count = std::min(kMostBins, patients / report::kSmallestGroup);
  Json bins = Json::array();
  for (int64_t bin = 0; bin < count; ++bin) {
    report::Sample expected;
    report::Sample survived;
    for (int64_t at = bin * patients / count; at < (bin + 1) * patients / count; ++at) {
      expected.add(ranked[at].second, ranked[at].first);
      survived.add(ranked[at].second, site.courses[ranked[at].second].died ? 0 : 1);
    }
    bins.push(Json::object({{"patients", expected.values.size()},
                            {"expected_return", report::estimate_mean(expected, {.draws = 0}).value},
                            {"survival", model::to_json(report::estimate_mean(survived, {.seed = context.seed}))}}));
  }
  return Json::object({{"returns", Json::object({{"patients", patients}, {"bins", bins}})}});
}

}  // namespace titrate::steroids
