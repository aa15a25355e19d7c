#include "model/steroids/learning.h"

#include <algorithm>

namespace titrate::steroids {
namespace {

constexpr int kLassoFolds = 10;

stats::LassoPath fit_lasso(const data::Table& training, const Filler& filler, std::span<const std::string> candidates,
                           uint64_t seed) {
  const std::vector<float> filled = filler.fill(training.features);
  std::vector<float> died;
  for (int64_t stay = 0; stay < training.sequences(); ++stay) {
    const std::span<const int64_t> rows = training.sequence(stay);
    died.insert(died.end(), rows.size(), training.reward[rows.back()] < 0 ? 1 : 0);
  }
  return stats::fit_lasso_path(
      model::columns_named(candidates, training.feature_names, {filled, static_cast<int>(training.width())}),
      static_cast<int>(candidates.size()), died, stats::folds_by_id(training.id, died, kLassoFolds, seed));
}

}  // namespace

data::Table State::apply(data::Table table) const {
  const std::vector<float> filled = filler.fill(table.features);
  table.features = {};
  table.features.append(model::columns_named(features, table.feature_names, {filled, static_cast<int>(table.width())}));
  table.feature_names = features;
  return table;
}

State learn_state(const data::Table& training, const Inputs& inputs, bool fixed, uint64_t seed) {
  State state{Filler(training)};
  const std::span<const std::string> candidates = inputs.candidates();
  if (!fixed) {
    state.lasso = fit_lasso(training, state.filler, candidates, seed);
    const std::vector<std::string> always = inputs.protocol().paper ? std::vector<std::string>() : treatment_drivers();
    for (size_t c = 0; c < inputs.columns().size(); ++c) {
      const bool chosen = c < candidates.size() && state.lasso.fits[state.lasso.best].coefficients[c] != 0;
      if (chosen || std::ranges::contains(always, inputs.columns()[c])) state.features.push_back(inputs.columns()[c]);
    }
  }
  if (state.features.empty()) state.features.assign_range(candidates);
  return state;
}

std::shared_ptr<const model::PolicyModel> learn_policy(const data::Table& applied, const Protocol& protocol,
                                                       model::PolicySettings settings, const model::Context& context) {
  settings.method = rl::Method::cql;
  settings.paper = protocol.paper;
  settings.actions = protocol.actions();
  if (protocol.paper && !settings.support) settings.support = 0;
  return model::fit_policy(applied, settings, context);
}

}  // namespace titrate::steroids
