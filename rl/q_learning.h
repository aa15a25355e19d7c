#pragma once

// CQL, SARSA, behaviour cloning and FQE, as one trainer of M networks at once. The loss is the mean of
//   w (Q(s, a) - y)^2 + alpha (logsumexp Q(s, .) - Q(s, a)),   y = r + discount * target Q(s', a').

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <vector>

#include "nn/mlp.h"
#include "nn/training.h"
#include "rl/trajectories.h"
#include "tensor/device.h"

namespace titrate::rl {

enum class Method {
  cql,      // w = 1; a' is the network's own best action (Double DQN).
  sarsa,    // w = 1, alpha = 0; a' is the logged action.
  cloning,  // w = 0, alpha = 1: the outputs are the logits of the logged action.
  fqe,      // w = 1, alpha = 0; a' is the action of a given policy.
};

struct QTraining {
  Method method = Method::cql;
  int members = 1;  // Each has its own initial weights and batches.
  std::vector<int> hidden = {64, 64};
  nn::Activation activation = nn::Activation::relu;
  int64_t steps = 20000;
  int batch = 256;
  float discount = 0.99F;
  float alpha = 0.5F;                // CQL's.
  std::vector<float> member_alphas;  // If given, each member has its own.
  int target_interval = 50;          // Steps between copies to the target network.
  nn::RateSchedule rate = {.peak = 1e-3F, .final_share = 0};
  float beta2 = 0.999F;
  float decay = 0;   // AdamW's.
  int patience = 8;  // In rounds, of which a run has about 40.
  // Trains on rewards in units of a typical return, so that the other settings suit any unit. The networks that come
  // back are in the rewards' own unit.
  bool scale_rewards = true;
  uint64_t seed = 0;
  Stage stage;  // Its first rank trains, and all get the networks.

  static QTraining defaults(Method method);
  // The settings of the glucocorticoid study, for CQL and SARSA. It states none for the others, which get the defaults.
  static QTraining published(Method method);

  // The loss's w and alpha.
  float bellman_weight() const { return method == Method::cloning ? 0 : 1; }
  float gap_weight(int member) const {
    if (method != Method::cql) return 1 - bellman_weight();
    return member_alphas.empty() ? alpha : member_alphas.at(member);
  }

  nn::MlpShape shape_for(const Trajectories& trajectories) const {
    return {members, trajectories.inputs, hidden, trajectories.action_count, activation};
  }

  // Throws InputError for a setting outside its range.
  void check() const;
};

// A hidden layer's width for so many rows.
inline int hidden_width(int64_t rows) { return rows < 50'000 ? 64 : 128; }

// Episodes and, for FQE alone, the policy's action at each of their rows.
struct Experience {
  const Trajectories& trajectories;
  std::span<const int32_t> policy = {};
  // [rows, actions]: 1 for the actions among which CQL may choose. If empty, all.
  std::span<const uint8_t> allowed = {};

  // a' for each row; empty where the method has none or chooses its own.
  std::span<const int32_t> next_actions(Method method) const;
  bool has_rows_to_fit(Method method) const;
  // Throws std::invalid_argument unless it suits the method and networks of this shape.
  void check(Method method, const nn::MlpShape& shape) const;
};

struct TrainedQ {
  nn::MlpEnsemble networks;
  nn::History history;
};

// If `validation` has a transition, it stops early and returns the best networks by their loss there; else exactly
// settings.steps run. Throws InputError if `training` has none. `progress` may be null.
TrainedQ train_q(const tensor::Device& device, const QTraining& settings, const Experience& training,
                 const Experience& validation, std::FILE* progress = nullptr);

// From Q values [rows, actions], each row's best action among those `allowed`: the first of equals.
std::vector<int32_t> best_actions(std::span<const float> values, int action_count,
                                  std::span<const uint8_t> allowed = {});

// The steps of train_q, for callers with a loop of their own. It keeps a copy of the episodes on the device.
class QTrainer {
 public:
  QTrainer(const tensor::Device& device, const QTraining& settings, const Experience& training);
  // Starts from `networks`, whose shape takes the place of the one in the settings.
  QTrainer(const tensor::Device& device, const QTraining& settings, const Experience& training,
           const nn::MlpEnsemble& networks);
  ~QTrainer();

  // Does not wait for the device.
  void train(int64_t steps, float learning_rate);

  // The sum of the losses of the steps since it was last called, as a mean over members.
  double take_loss_sum();
  nn::MlpEnsemble networks() const;
  // Of the last step's loss.
  nn::Weights gradients() const;
  // What the rewards are divided by in the loss.
  float reward_unit() const;

  friend void transfer(Archive& archive, QTrainer& trainer);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace titrate::rl
