#pragma once

// What the logged behaviour does in each state, and so which actions the data can say anything about.

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

#include "base/stage.h"
#include "nn/mlp.h"
#include "rl/trajectories.h"
#include "tensor/device.h"

namespace titrate::rl {

inline constexpr float kDefaultSupport = 0.05F;

// Beyond this unsupported_share, a policy's estimated value rests on guesses.
inline constexpr double kMostUnsupportedShare = 0.1;

// Networks whose outputs are the logits of the logged action. Held-out episodes show how long to train them.
nn::MlpEnsemble clone_behaviour(const tensor::Device& device, const Trajectories& logged, uint64_t seed,
                                std::FILE* progress = nullptr, const Stage& stage = {});

// From states [rows, inputs], the clone's probabilities [rows, actions].
std::vector<float> action_probabilities(const nn::MlpPredictor& clone, std::span<const float> states);

// [rows, actions]: 1 where an action's probability reaches `threshold`, or half of the likeliest one's. So the
// likeliest always passes, and so do many actions that were logged about equally often. The `untried` never do.
std::vector<uint8_t> supported_actions(std::span<const float> probabilities, int action_count, float threshold,
                                       std::span<const int32_t> untried = {});

// The share of episodes in which the policy takes an action that the data do not show in like states: one that was
// never logged, or whose probability is under 0.1%, or up to 5% in a small log. An episode counts with the discount of
// the first such step. `policy` holds the policy's action at each row.
double unsupported_share(const Trajectories& logged, std::span<const float> probabilities,
                         std::span<const int32_t> policy, double discount);
std::string describe_lack_of_support(double share);

}  // namespace titrate::rl
