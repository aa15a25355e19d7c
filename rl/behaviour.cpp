#include "rl/behaviour.h"

#include <algorithm>
#include <cmath>

#include "rl/q_learning.h"

namespace titrate::rl {
namespace {

constexpr int64_t kPasses = 15;
constexpr int64_t kLeastSteps = 1500;
constexpr int64_t kLeastFinalSteps = 300;
constexpr int64_t kMostSteps = 20000;

// A clone of a small log cannot learn how rare an action is, so there the bar is higher.
double least_probability(int64_t rows) { return std::clamp(10 / static_cast<double>(rows), 1e-3, 0.05); }

}  // namespace

nn::MlpEnsemble clone_behaviour(const tensor::Device& device, const Trajectories& logged, uint64_t seed,
                                std::FILE* progress, const Stage& stage) {
  const int width = hidden_width(logged.rows());
  QTraining cloning = {.method = Method::cloning, .hidden = {width, width}, .seed = seed, .stage = stage};
  cloning.rate.peak = 2e-3F;
  cloning.steps = std::clamp(kPasses * logged.rows() / cloning.batch, kLeastSteps, kMostSteps);
  const auto [fitted, held_out] = split_episodes(logged, seed);
  if (!held_out.empty()) {
    const nn::History trial = train_q(device, cloning, {logged.select(fitted)}, {logged.select(held_out)}).history;
    // The rate then falls to 0 within the run, so it takes more steps to go as far.
    cloning.steps = std::clamp(3 * trial.rounds[trial.kept_round].steps / 2, kLeastFinalSteps, cloning.steps);
  }
  return train_q(device, cloning, {logged}, {Trajectories()}, progress).networks;
}

std::vector<float> action_probabilities(const nn::MlpPredictor& clone, std::span<const float> states) {
  std::vector<float> values = clone.outputs(states);
  const int actions = clone.shape().outputs;
  for (size_t at = 0; at < values.size(); at += actions) {
    const std::span<float> row = std::span(values).subspan(at, actions);
    const float greatest = std::ranges::max(row);
    float total = 0;
    for (float& value : row) total += value = std::exp(value - greatest);
    for (float& value : row) value /= total;
  }
  return values;
}

std::vector<uint8_t> supported_actions(std::span<const float> probabilities, int action_count, float threshold,
                                       std::span<const int32_t> untried) {
  std::vector<uint8_t> supported(probabilities.size());
  for (size_t at = 0; at < probabilities.size(); at += action_count) {
    const std::span<const float> row = probabilities.subspan(at, action_count);
    const float least = std::min(threshold, std::ranges::max(row) / 2);
    for (int action = 0; action < action_count; ++action) supported[at + action] = row[action] < least ? 0 : 1;
    for (const int32_t action : untried) supported[at + action] = 0;
  }
  return supported;
}

double unsupported_share(const Trajectories& logged, std::span<const float> probabilities,
                         std::span<const int32_t> policy, double discount) {
  logged.check_policy(policy);
  const std::vector<int32_t> untried = logged.untried_actions();
  double sum = 0;
  for (int64_t episode = 0; episode < logged.episodes(); ++episode) {
    const int64_t first = logged.starts[episode];
    for (int64_t row = first; row < logged.starts[episode + 1]; ++row) {
      if (std::ranges::binary_search(untried, policy[row]) ||
          probabilities[row * logged.action_count + policy[row]] < least_probability(logged.rows())) {
        sum += std::pow(discount, row - first);
        break;
      }
    }
  }
  return sum / static_cast<double>(logged.episodes());
}

std::string describe_lack_of_support(double share) {
  return fmt::format("in {:.0f}% of episodes the policy takes an action that the data do not show in like states",
                     100 * share);
}

}  // namespace titrate::rl
