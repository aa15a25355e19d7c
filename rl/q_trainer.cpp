#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/archive.h"
#include "base/error.h"
#include "nn/adam.h"
#include "nn/parameters.h"
#include "rl/q_learning.h"
#include "tensor/arithmetic.h"
#include "tensor/q_network.h"
#include "tensor/replays.h"

namespace titrate::rl {
namespace {

using tensor::Array;
using tensor::Tensor;

constexpr const char* kPacked = "members";
constexpr int64_t kMostStepsPerRecording = 50;
constexpr int64_t kMostTableValues = int64_t{1} << 26;
constexpr uint64_t kBatchStream = uint64_t{1} << 32;  // Past the streams of the members' initial weights.

float reward_unit_of(const QTraining& settings, const Trajectories& trajectories) {
  if (!settings.scale_rewards || settings.method == Method::cloning) return 1;
  return static_cast<float>(return_unit(trajectories, settings.discount));
}

std::vector<float> gap_weights(const QTraining& settings, int members) {
  std::vector<float> weights(members);
  for (int member = 0; member < members; ++member) weights[member] = settings.gap_weight(member);
  return weights;
}

nn::Weights packed_in_unit(nn::MlpEnsemble networks, float unit) {
  const kernels::QShape layout = networks.shape.packed();
  networks.scale_outputs(1 / unit);
  return {{kPacked, {{layout.members, layout.member_size()}, networks.pack()}}};
}

// Episodes on a device, as the loss reads them.
class DeviceTransitions {
 public:
  DeviceTransitions(const tensor::Device& device, Method method, const Experience& experience, int members, float unit)
      : states_(Tensor::from(device, {experience.trajectories.rows(), experience.trajectories.inputs},
                             experience.trajectories.states)),
        rewards_(Tensor::from(device, {experience.trajectories.rows()}, experience.trajectories.rewards) * (1 / unit)),
        actions_(device, experience.trajectories.actions),
        next_(device, experience.trajectories.next_rows()),
        policy_(device, experience.next_actions(method)),
        allowed_(device, experience.allowed),
        pool_(device, rows_to_fit(method, experience.trajectories)),
        pool_ranges_(device, whole_ranges(members, std::ssize(pool_))) {}

  const Tensor& states() const { return states_; }

  kernels::Transitions transitions() const {
    return {.rows = states_.shape().rows(),
            .states = states_.data(),
            .actions = actions_.data(),
            .rewards = rewards_.data(),
            .next = next_.data(),
            .policy = policy_.size() == 0 ? nullptr : policy_.data(),
            .allowed = allowed_.size() == 0 ? nullptr : allowed_.data()};
  }

  kernels::Batches batches(int size, uint32_t seed, const kernels::Clock* clock) const {
    if (pool_.size() == actions_.size()) return {size, seed, clock};
    return {size, seed, clock, pool_.data(), pool_ranges_.data()};
  }

 private:
  static std::vector<int32_t> rows_to_fit(Method method, const Trajectories& trajectories) {
    if (method != Method::cloning) return trajectories.transition_rows();
    std::vector<int32_t> all(trajectories.rows());
    std::ranges::iota(all, 0);
    return all;
  }

  static std::vector<int64_t> whole_ranges(int members, int64_t size) {
    std::vector<int64_t> ranges;
    for (int member = 0; member < members; ++member) ranges.insert(ranges.end(), {0, size});
    return ranges;
  }

  Tensor states_;
  Tensor rewards_;
  Array<int32_t> actions_;
  Array<int32_t> next_;
  Array<int32_t> policy_;
  Array<uint8_t> allowed_;
  Array<int32_t> pool_;
  Array<int64_t> pool_ranges_;
};

}  // namespace

class QTrainer::State {
 public:
  State(const tensor::Device& device, const QTraining& settings, const Experience& training,
        const nn::MlpEnsemble& networks)
      : settings_(settings),
        shape_(networks.shape),
        layout_(shape_.packed()),
        unit_(reward_unit_of(settings, training.trajectories)),
        parameters_(device, packed_in_unit(networks, unit_), {.decay = settings.decay}),
        members_(parameters_[kPacked]),
        adam_(parameters_, {.beta2 = settings.beta2}),
        data_(device, settings.method, training, shape_.members, unit_),
        alphas_(Tensor::from(device, {shape_.members}, gap_weights(settings, shape_.members))),
        loss_sums_(Tensor::full(device, {shape_.members, 2}, 0)),
        replays_(device) {
    loss_ = {.shape = layout_,
             .transitions = data_.transitions(),
             .batches = data_.batches(settings.batch, static_cast<uint32_t>(Random(settings.seed, kBatchStream).bits()),
                                      adam_.clock()),
             .discount = settings.discount,
             .bellman_weight = settings.bellman_weight(),
             .alphas = alphas_.data(),
             .losses = {loss_sums_.data(), true}};
    if (settings.bellman_weight() == 0) return;
    // A table costs one pass over all rows for each update of the target; the networks, one over each batch.
    const tensor::Shape table = {shape_.members, training.trajectories.rows(), shape_.outputs};
    const bool as_table =
        table.rows() < int64_t{settings.target_interval} * settings.batch && table.count() <= kMostTableValues;
    target_ = Tensor::uninitialized(device, as_table ? table : members_.shape());
    (as_table ? loss_.target_values : loss_.target_parameters) = target_.data();
  }

  void train(int64_t steps, float learning_rate) {
    adam_.set_learning_rate(learning_rate);
    for (const int64_t end = steps_done_ + steps; steps_done_ < end;) {
      const int64_t since_update = steps_done_ % settings_.target_interval;
      if (since_update == 0) update_target();
      const int64_t run =
          std::min({end - steps_done_, settings_.target_interval - since_update, kMostStepsPerRecording});
      replays_.run(run, [&] {
        for (int64_t step = 0; step < run; ++step) {
          q_loss_backward(members_, loss_);
          adam_.step();
        }
      });
      steps_done_ += run;
    }
  }

  double take_loss_sum() {
    const std::vector<float> sums = loss_sums_.values();
    fill(loss_sums_, 0);
    double total = 0;
    for (int member = 0; member < shape_.members; ++member) {
      total += settings_.bellman_weight() * sums[2 * member] + settings_.gap_weight(member) * sums[2 * member + 1];
    }
    return total / shape_.members;
  }

  nn::MlpEnsemble networks() const {
    nn::MlpEnsemble ensemble = nn::MlpEnsemble::unpack(shape_, members_.values());
    ensemble.scale_outputs(unit_);
    return ensemble;
  }

  nn::Weights gradients() const {
    return nn::MlpEnsemble::unpack(shape_, parameters_.gradients().at(kPacked).values).weights;
  }

  float reward_unit() const { return unit_; }

  void transfer_state(Archive& archive) {
    archive(adam_, loss_sums_, steps_done_);
    if (steps_done_ % settings_.target_interval != 0) archive(target_);  // Otherwise the next step renews it.
  }

 private:
  void update_target() {
    if (loss_.target_values != nullptr) assign_q_values(target_, data_.states(), layout_, members_);
    if (loss_.target_parameters != nullptr) assign(target_, members_);
  }

  QTraining settings_;
  nn::MlpShape shape_;
  kernels::QShape layout_;
  float unit_;
  nn::Parameters parameters_;
  Tensor members_;
  nn::Adam adam_;
  DeviceTransitions data_;
  Tensor alphas_;
  Tensor loss_sums_;
  Tensor target_;
  kernels::QLoss loss_;
  int64_t steps_done_ = 0;
  tensor::Replays replays_;
};

namespace {

nn::MlpEnsemble initial_networks(const QTraining& settings, const Trajectories& trajectories) {
  settings.check();
  trajectories.check();
  nn::MlpEnsemble networks = nn::MlpEnsemble::initial(settings.shape_for(trajectories), settings.seed);
  networks.scale_outputs(reward_unit_of(settings, trajectories));
  return networks;
}

}  // namespace

QTrainer::QTrainer(const tensor::Device& device, const QTraining& settings, const Experience& training)
    : QTrainer(device, settings, training, initial_networks(settings, training.trajectories)) {}

QTrainer::QTrainer(const tensor::Device& device, const QTraining& settings, const Experience& training,
                   const nn::MlpEnsemble& networks) {
  settings.check();
  training.check(settings.method, networks.shape);
  if (!training.has_rows_to_fit(settings.method)) {
    throw InputError("there is no step to learn from: no episode has ended or has a second row");
  }
  state_ = std::make_unique<State>(device, settings, training, networks);
}

QTrainer::~QTrainer() = default;

void QTrainer::train(int64_t steps, float learning_rate) { state_->train(steps, learning_rate); }

double QTrainer::take_loss_sum() { return state_->take_loss_sum(); }

nn::MlpEnsemble QTrainer::networks() const { return state_->networks(); }

nn::Weights QTrainer::gradients() const { return state_->gradients(); }

float QTrainer::reward_unit() const { return state_->reward_unit(); }

void transfer(Archive& archive, QTrainer& trainer) { trainer.state_->transfer_state(archive); }

}  // namespace titrate::rl
