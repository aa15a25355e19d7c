#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "data/table.h"
#include "model/policy_model.h"
#include "rl/q_learning.h"

namespace titrate::model {

// What is left unset follows from the method, the preset and the trajectories.
struct PolicySettings {
  rl::Method method = rl::Method::cql;  // CQL, SARSA or FQE.
  bool paper = false;                   // The published Q-function and training, on the features alone.
  std::optional<int64_t> steps;
  std::optional<int> batch;
  std::optional<float> learning_rate;
  std::optional<float> gamma;
  std::optional<float> alpha;
  // CQL keeps to actions with this probability under the logged behaviour. With `paper` and none given, it takes any.
  std::optional<float> support;
  std::optional<int> actions;
  std::optional<int> members;
  std::optional<double> validation;  // The share of ids held out to choose CQL's settings, or else to stop early.
  // FQE's alone: the policy whose Q values it learns. It stays in the new model, and goes on choosing the actions.
  std::shared_ptr<const PolicyModel> policy;
};

// A Q-function of one row's features, from a table that was read as trajectories.
std::unique_ptr<PolicyModel> fit_policy(const data::Table& table, const PolicySettings& settings,
                                        const Context& context);

}  // namespace titrate::model
