#include "rl/q_learning.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "base/long_work.h"
#include "nn/limits.h"
#include "rl/residuals.h"

namespace titrate::rl {
namespace {

constexpr int64_t kRounds = 40;
constexpr int64_t kMostStepsPerRound = 10000;  // The running losses are summed in single precision.
constexpr int64_t kStepsPerCall = 50;

// A reward reaches one step further back with each update of the target. Until values have come the whole way, a low
// Bellman error says little, so no round is judged before this many horizons of updates.
constexpr double kHorizonsBeforeJudging = 3;

class QLearner final : public nn::Learner {
 public:
  QLearner(const tensor::Device& device, const QTraining& settings, const Experience& training,
           const Experience& validation)
      : device_(device), settings_(settings), validation_(validation), trainer_(device, settings, training) {
    if (validation.trajectories.rows() > 0) validation.check(settings.method, trainer_.networks().shape);
  }

  void train(int64_t steps, float learning_rate) override { trainer_.train(steps, learning_rate); }

  double take_loss_sum() override { return trainer_.take_loss_sum(); }

  // The training loss, with each network as its own target.
  std::optional<double> validation_loss() override {
    if (!validation_.has_rows_to_fit(settings_.method)) return std::nullopt;
    const Trajectories& held_out = validation_.trajectories;
    std::vector<float> values = nn::MlpPredictor(device_, trainer_.networks()).member_outputs(held_out.states);
    const size_t member_values = values.size() / settings_.members;
    double sum = 0;
    for (int member = 0; member < settings_.members; ++member) {
      sum += member_loss(member, std::span(values).subspan(member * member_values, member_values));
    }
    return sum / settings_.members;
  }

  void keep() override { kept_ = trainer_.networks().weights; }
  nn::Weights take_kept() { return std::move(kept_); }

  void transfer_state(Archive& archive) override { archive(trainer_, kept_); }

 private:
  double member_loss(int member, std::span<float> values) const {
    const Trajectories& held_out = validation_.trajectories;
    const double unit = trainer_.reward_unit();
    double loss = 0;
    if (settings_.bellman_weight() != 0) {
      const std::span<const int32_t> given = validation_.next_actions(settings_.method);
      const std::vector<int32_t> own =
          given.empty() ? best_actions(values, held_out.action_count, validation_.allowed) : std::vector<int32_t>();
      loss += bellman_residuals(held_out, values, given.empty() ? own : given, settings_.discount).mean_square /
              (unit * unit);
    }
    if (settings_.gap_weight(member) != 0) {
      for (float& value : values) value /= trainer_.reward_unit();
      loss += settings_.gap_weight(member) * mean_action_gap(held_out, values);
    }
    return loss;
  }

  const tensor::Device& device_;
  const QTraining& settings_;
  const Experience& validation_;
  QTrainer trainer_;
  nn::Weights kept_;
};

nn::TrainingPlan plan_for(const QTraining& settings, const Trajectories& trajectories) {
  constexpr std::array kNames = {"CQL", "SARSA", "cloning", "FQE"};
  const int64_t calls_per_round = (settings.steps - 1) / (kRounds * kStepsPerCall) + 1;
  const int64_t steps_per_round = std::min(calls_per_round * kStepsPerCall, kMostStepsPerRound);
  const double steps_before_judging =
      settings.method == Method::cloning
          ? 0
          : std::min(kHorizonsBeforeJudging * trajectories.horizon(settings.discount) * settings.target_interval,
                     static_cast<double>(settings.steps));
  return {
      .name = kNames.at(static_cast<size_t>(settings.method)),
      .steps = settings.steps,
      .steps_per_round = steps_per_round,
      .steps_per_call = kStepsPerCall,
      .rate = settings.rate,
      .stopping = {.patience = settings.patience,
                   .earliest_round = static_cast<int>(steps_before_judging / static_cast<double>(steps_per_round))}};
}

}  // namespace

QTraining QTraining::defaults(Method method) { return {.method = method}; }

QTraining QTraining::published(Method method) {
  if (method != Method::cql && method != Method::sarsa) return defaults(method);
  QTraining settings = {.method = method, .hidden = {256, 256}, .batch = 256, .decay = 0, .scale_rewards = false};
  if (method == Method::cql) {
    settings.activation = nn::Activation::tanh;
    settings.alpha = 0.5F;
    settings.rate = {.peak = 3e-5F};
    settings.beta2 = 0.99F;
  } else {
    settings.activation = nn::Activation::relu;
    settings.rate = {.peak = 1e-4F};
  }
  // The study gives neither of these. At CQL's low rate, a network needs about this long to follow its target.
  settings.target_interval = method == Method::cql ? 1000 : 100;
  settings.steps = method == Method::cql ? 50000 : 20000;
  return settings;
}

void QTraining::check() const {
  nn::check_within("the number of steps", steps, 1, std::numeric_limits<int32_t>::max());
  nn::check_within("the size of a batch", batch, 1, 1 << 20);
  nn::check_within("the discount", discount, 0, 1);
  nn::check_within("alpha", alpha, 0, 1e6F);
  nn::check_within("the target interval", target_interval, 1, std::numeric_limits<int>::max());
  rate.check();
  nn::check_within("beta2", beta2, 0, 0.999999F);
  nn::check_within("the weight decay", decay, 0, 1000);
}

std::span<const int32_t> Experience::next_actions(Method method) const {
  if (method == Method::sarsa) return trajectories.actions;
  return method == Method::fqe ? policy : std::span<const int32_t>();
}

bool Experience::has_rows_to_fit(Method method) const {
  const int64_t unfitted = method == Method::cloning ? 0 : std::ranges::count_if(trajectories.cut_off, std::identity());
  return trajectories.rows() > unfitted;
}

void Experience::check(Method method, const nn::MlpShape& shape) const {
  trajectories.check();
  if (method == Method::fqe) trajectories.check_policy(policy);
  if (!allowed.empty() && std::ssize(allowed) != trajectories.rows() * trajectories.action_count) {
    throw std::invalid_argument("Q-learning: expected a mark for each action at each row");
  }
  if (trajectories.inputs != shape.inputs || trajectories.action_count != shape.outputs) {
    throw std::invalid_argument(fmt::format("Q-learning: expected {} inputs and {} actions, got {} and {}",
                                            shape.inputs, shape.outputs, trajectories.inputs,
                                            trajectories.action_count));
  }
}

TrainedQ train_q(const tensor::Device& device, const QTraining& settings, const Experience& training,
                 const Experience& validation, std::FILE* progress) {
  const auto train = [&](const Turn& turn) {
    QLearner learner(device, settings, training, validation);
    nn::TrainingPlan plan = plan_for(settings, training.trajectories);
    plan.stage = turn.stage;
    nn::History history = nn::train(learner, plan, progress);
    std::pair trained(learner.take_kept(), std::move(history));
    nn::check_not_diverged(trained.first, plan);
    return trained;
  };
  auto [weights, history] = std::move(share_out(settings.stage, 1, {}, train).front());
  return {{settings.shape_for(training.trajectories), std::move(weights)}, std::move(history)};
}

std::vector<int32_t> best_actions(std::span<const float> values, int action_count, std::span<const uint8_t> allowed) {
  if (action_count < 1 || values.size() % action_count != 0) {
    throw std::invalid_argument(fmt::format("best_actions: {} values are not rows of {}", values.size(), action_count));
  }
  std::vector<int32_t> best(values.size() / action_count);
  for (size_t row = 0; row < best.size(); ++row) {
    best[row] = std::ranges::max(std::views::iota(0, action_count), {}, [&](int action) {
      const size_t at = row * action_count + action;
      return std::pair(allowed.empty() || allowed[at] != 0, values[at]);
    });
  }
  return best;
}

}  // namespace titrate::rl
