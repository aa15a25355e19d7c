#pragma once

// From training patients' trajectories to a policy.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/policy.h"
#include "model/steroids/model.h"
#include "stats/lasso.h"

namespace titrate::steroids {

// What a policy sees. It does not depend on the reward.
struct State {
  Filler filler;
  stats::LassoPath lasso;  // Of the candidates, on death in hospital. It has no fit if the state was fixed.
  std::vector<std::string> features;

  // The trajectories with these features alone, and no gap.
  data::Table apply(data::Table table) const;
};

// `training` has the inputs' columns. If `fixed`, the state is all the candidates and nothing else.
State learn_state(const data::Table& training, const Inputs& inputs, bool fixed, uint64_t seed);

// CQL, with a clone of the clinicians under either preset.
std::shared_ptr<const model::PolicyModel> learn_policy(const data::Table& applied, const Protocol& protocol,
                                                       model::PolicySettings settings, const model::Context& context);

}  // namespace titrate::steroids
