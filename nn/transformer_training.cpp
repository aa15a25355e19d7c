#include "nn/transformer_training.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>
#include <stdexcept>

#include "base/archive.h"
#include "kernels/formulas.h"
#include "nn/adam.h"
#include "nn/limits.h"
#include "nn/parameters.h"
#include "nn/transformer_network.h"
#include "tensor/arithmetic.h"
#include "tensor/rank_sum.h"
#include "tensor/replays.h"

namespace titrate::nn {
namespace {

using tensor::Tensor;

// Streams of the seed, past those that the initial weights take.
constexpr uint64_t kDropoutStream = uint64_t{1} << 32;
constexpr uint64_t kShuffleStream = kDropoutStream + 1;

bool has_label(const Sequences& sequences) {
  return std::ranges::any_of(sequences.labels, [](float label) { return !std::isnan(label); });
}

void check_data(const TransformerShape& shape, const Sequences& sequences) {
  sequences.check();
  if (sequences.inputs != shape.inputs || sequences.outputs != shape.outputs) {
    throw std::invalid_argument(fmt::format("transformer: expected {} inputs and {} outputs, got {} and {}",
                                            shape.inputs, shape.outputs, sequences.inputs, sequences.outputs));
  }
}

// [rows, outputs] of `sequences`: weights under which each output's two classes weigh the same in `training`.
std::vector<float> balancing_weights(const Sequences& training, const Sequences& sequences) {
  const size_t outputs = training.outputs;
  std::vector<std::array<double, 2>> counts(outputs);
  for (size_t i = 0; i < training.labels.size(); ++i) {
    if (!std::isnan(training.labels[i])) ++counts[i % outputs][training.labels[i] > 0.5F];
  }
  std::vector<float> weights(sequences.labels.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    const std::array<double, 2>& count = counts[i % outputs];
    const double alike = count[sequences.labels[i] > 0.5F];
    weights[i] = alike == 0 ? 1 : static_cast<float>((count[0] + count[1]) / (2 * alike));
  }
  return weights;
}

// The rows of one step, as a single array on the device: the sequences' starts, then each row's place in the data,
// then its position.
//
// Where steps are recorded, few forms must serve all batches. So there are always `most_sequences` + 1 sequences, the
// last of which pads the rows to a round number with rows of index -1. Real rows keep their numbers, and so their
// masks.
class BatchIndices {
 public:
  BatchIndices(const tensor::Device& device, const Sequences& data, int most_sequences)
      : data_starts_(data.starts),
        longest_in_data_(std::max(data.longest(), 1)),
        most_sequences_(most_sequences),
        pads_(device.records()),
        device_indices_(device, most_sequences + 2 + 2 * (most_rows(data, most_sequences) + longest_in_data_)) {}

  void upload(const TransformerShape& shape, std::span<const int32_t> sequences) {
    if (std::ssize(sequences) > most_sequences_) throw std::invalid_argument("step: more sequences than a batch holds");
    indices_.assign(1, 0);
    longest_ = pads_ ? longest_in_data_ : 0;
    for (const int32_t sequence : sequences) {
      longest_ = std::max(longest_, length(sequence));
      indices_.push_back(indices_.back() + length(sequence));
    }
    const int32_t real_rows = indices_.back();
    if (pads_) {
      indices_.resize(most_sequences_ + 1, real_rows);
      indices_.push_back(padded_rows(real_rows));
    }
    start_count_ = indices_.size();
    rows_ = indices_.back();
    indices_.resize(start_count_ + 2 * rows_, -1);
    size_t at = start_count_;
    for (const int32_t sequence : sequences) {
      for (int step = 0; step < length(sequence); ++step, ++at) {
        indices_[at] = data_starts_[sequence] + step;
        indices_[at + rows_] = shape.position_of(step);
      }
    }
    device_indices_.upload(indices_);
  }

  tensor::Segments segments() const { return {device_indices_.span().first(start_count_), longest_}; }
  tensor::Indices rows() const { return device_indices_.span().subspan(start_count_, rows_); }
  tensor::Indices positions() const { return device_indices_.span().subspan(start_count_ + rows_, rows_); }

 private:
  static int64_t most_rows(const Sequences& data, int sequences) {
    return std::min(data.rows(), int64_t{sequences} * data.longest());
  }

  int length(int32_t sequence) const { return data_starts_.at(sequence + 1) - data_starts_.at(sequence); }

  // The padding is shorter than the longest sequence, and there is none where all are equally long and short.
  int32_t padded_rows(int32_t rows) const {
    const int unit = std::min(longest_in_data_, std::max<int>(64, std::bit_floor<uint32_t>(rows) / 8));
    return (rows + unit - 1) / unit * unit;
  }

  std::vector<int32_t> data_starts_;
  int longest_in_data_;
  int most_sequences_;
  bool pads_;
  tensor::Array<int32_t> device_indices_;
  std::vector<int32_t> indices_;
  size_t start_count_ = 0;
  size_t rows_ = 0;
  int longest_ = 0;
};

// This rank's run of some sequences, which has about as many rows as any other rank's.
struct Part {
  std::span<const int32_t> sequences;
  int64_t rows_before = 0;

  Part(const Ranks& ranks, std::span<const int32_t> starts, std::span<const int32_t> all) {
    const auto length = [&](int32_t sequence) { return int64_t{starts[sequence + 1] - starts[sequence]}; };
    int64_t total = 0;
    for (const int32_t sequence : all) total += length(sequence);
    size_t begin = 0;
    size_t end = 0;
    for (int64_t rows = 0; end < all.size(); rows += length(all[end++])) {
      const int64_t owner = (2 * rows + length(all[end])) * ranks.count() / (2 * total + 1);  // Of its middle row.
      if (owner > ranks.rank()) break;
      if (owner == ranks.rank()) continue;
      begin = end + 1;
      rows_before = rows + length(all[end]);
    }
    sequences = all.subspan(begin, end - begin);
  }
};

// The same on every rank, to the bit.
double sum_in_order(const Ranks& ranks, double own) {
  double sum = 0;
  for (const std::string& bytes : ranks.exchange(to_bytes(own))) sum += from_bytes<double>(bytes);
  return sum;
}

// What it takes for several ranks to make one step. Each finds the gradient of its part's mean loss times that part's
// share of the batch's labels, so that their sum is the gradient of the batch's mean loss.
struct Sharers {
  Sharers(const tensor::Device& device, const Ranks& ranks, const Sequences& training,
          std::span<const float> label_weights)
      : starts(training.starts),
        weights(training.count()),
        share(Tensor::full(device, {}, 0)),
        loss(Tensor::full(device, {}, 0)),
        sum(device, ranks) {
    for (int64_t sequence = 0; sequence < training.count(); ++sequence) {
      for (int64_t i = int64_t{starts[sequence]} * training.outputs;
           i < int64_t{starts[sequence + 1]} * training.outputs; ++i) {
        if (!std::isnan(training.labels[i])) weights[sequence] += label_weights.empty() ? 1 : label_weights[i];
      }
    }
  }

  double weight_of(std::span<const int32_t> sequences) const {
    double total = 0;
    for (const int32_t sequence : sequences) total += weights.at(sequence);
    return total;
  }

  std::vector<int32_t> starts;
  std::vector<double> weights;  // [sequences]: of each one's labels.
  Tensor share;
  Tensor loss;
  tensor::RankSum sum;
};

class TransformerLearner final : public Learner {
 public:
  TransformerLearner(const tensor::Device& device, const TransformerShape& shape, const TransformerTraining& settings,
                     const Sequences& training, const Sequences& validation)
      : device_(device),
        shape_(shape),
        settings_(settings),
        validates_(has_label(validation)),
        validation_(validation),
        trainer_(device, shape, settings, initial_weights(shape, settings.seed), training),
        random_(settings.seed, kShuffleStream),
        order_(training.count()) {
    std::ranges::iota(order_, 0);
    if (const Ranks& ranks = settings.stage.ranks(); validates_ && ranks.count() > 1) {
      const std::vector<int32_t> all(std::from_range, std::views::iota(0, static_cast<int32_t>(validation.count())));
      own_validation_ = validation.select(Part(ranks, validation.starts, all).sequences);
    }
    if (settings.balance_classes) validation_weights_ = balancing_weights(training, held_out());
  }

  void train(int64_t steps, float learning_rate) override {
    for (int64_t step = 0; step < steps; ++step) {
      if (next_ == 0) random_.shuffle(std::span(order_));
      const size_t count = std::min<size_t>(settings_.batch, order_.size() - next_);
      trainer_.step(std::span(order_).subspan(next_, count), learning_rate);
      next_ = (next_ + count) % order_.size();
    }
  }

  double take_loss_sum() override { return trainer_.take_loss_sum(); }

  std::optional<double> validation_loss() override {
    if (!validates_) return std::nullopt;
    const TransformerPredictor predictor(device_, shape_, trainer_.weights(), settings_.folding);
    const std::vector<float> logits = predictor.logits(held_out());
    double sum = 0;
    double total_weight = 0;
    for (size_t i = 0; i < logits.size(); ++i) {
      if (std::isnan(held_out().labels[i])) continue;
      const double weight = validation_weights_.empty() ? 1 : validation_weights_[i];
      sum += weight * kernels::loss_of<double>(kernels::LossKind::cross_entropy, logits[i], held_out().labels[i]);
      total_weight += weight;
    }
    sum = sum_in_order(settings_.stage.ranks(), sum);
    return sum / sum_in_order(settings_.stage.ranks(), total_weight);
  }

  void keep() override { kept_ = trainer_.weights(); }
  Weights take_kept() { return std::move(kept_); }

  void transfer_state(Archive& archive) override {
    auto random = std::bit_cast<uint64_t>(random_);
    archive(trainer_, kept_, random, next_);
    random_ = std::bit_cast<Random>(random);
    archive.fixed(std::span(order_));
    const auto is_sequence = [&](int32_t sequence) { return sequence >= 0 && sequence < std::ssize(order_); };
    Archive::require(next_ < order_.size() && std::ranges::all_of(order_, is_sequence));
  }

 private:
  const Sequences& held_out() const { return own_validation_ ? *own_validation_ : validation_; }

  const tensor::Device& device_;
  const TransformerShape& shape_;
  const TransformerTraining& settings_;
  bool validates_;
  const Sequences& validation_;
  std::optional<Sequences> own_validation_;  // This rank's part, where there are several.
  std::vector<float> validation_weights_;
  TransformerTrainer trainer_;
  Random random_;
  std::vector<int32_t> order_;
  size_t next_ = 0;
  Weights kept_;
};

}  // namespace

TransformerTraining TransformerTraining::published() {
  return {.epochs = 45,
          .batch = 12,
          .rate = {.peak = 5e-6F},
          .stopping = {.patience = 8, .plateau_patience = 3, .plateau_factor = 0.1F, .least_rate = 1e-8F},
          .dropout = 0.35F,
          .input_dropout = 0,
          .decay = 0,
          .feed_forward_l2 = 1e-3F,
          .head_l2 = 1e-5F,
          .balance_classes = true,
          .averaged_steps = 0};
}

void TransformerTraining::check() const {
  constexpr int kMost = std::numeric_limits<int>::max();
  check_within("the number of epochs", epochs, 1, kMost);
  check_within("the size of a batch", batch, 1, kMost);
  rate.check();
  check_within("the dropout rate", dropout, 0, 0.99F);
  check_within("the inputs' dropout rate", input_dropout, 0, 0.99F);
  check_within("the weight decay", decay, 0, 1000);
  check_within("the feed-forward layers' L2", feed_forward_l2, 0, 1000);
  check_within("the head's L2", head_l2, 0, 1000);
  check_within("the number of averaged steps", averaged_steps, 0, kMost);
}

class TransformerTrainer::State {
 public:
  State(const tensor::Device& device, const TransformerShape& shape, const TransformerTraining& settings,
        const Weights& weights, const Sequences& training)
      : shape_(shape),
        ranks_(settings.stage.ranks()),
        parameters_(device, weights,
                    transformer_placements(shape, {settings.decay, settings.feed_forward_l2, settings.head_l2}),
                    Parameters::Use::training),
        network_(shape, parameters_, should_fold(settings.folding, shape, mean_batch_rows(settings, training))),
        adam_(parameters_),
        dropout_{settings.dropout, settings.input_dropout,
                 static_cast<uint32_t>(Random(settings.seed, kDropoutStream).bits()), adam_.clock()},
        features_(Tensor::from(device, {training.rows(), shape.inputs}, training.features)),
        labels_(Tensor::from(device, {training.rows(), shape.outputs}, training.labels)),
        batch_(device, training, batch_size(settings, training)),
        loss_sum_(Tensor::full(device, {}, 0)),
        replays_(device) {
    const auto label_weights = settings.balance_classes ? balancing_weights(training, training) : std::vector<float>();
    if (settings.balance_classes) label_weights_ = Tensor::from(device, labels_.shape(), label_weights);
    if (ranks_.count() > 1) sharers_.emplace(device, ranks_, training, label_weights);
    if (settings.averaged_steps > 0) {
      average_ = Tensor::full(device, parameters_.values().shape(), 0);
      average_share_ = 1 / static_cast<float>(settings.averaged_steps);
    }
  }

  void step(std::span<const int32_t> sequences, float learning_rate) {
    adam_.set_learning_rate(learning_rate);
    if (sharers_) {
      step_together(sequences);
    } else {
      batch_.upload(shape_, sequences);
      replays_.run(std::ssize(batch_.rows()), [&] {
        find_gradients();
        update();
      });
    }
    average_filled_ += average_share_ * (1 - average_filled_);
  }

  double take_loss_sum() {
    const float sum = loss_sum_.item();
    fill(loss_sum_, 0);
    return sum;
  }

  void transfer_state(Archive& archive) { archive(adam_, loss_sum_, average_, average_filled_); }

  // The average starts from zero, so dividing by the share that steps have filled leaves no trace of the start.
  Weights weights() const {
    if (average_filled_ == 0) return parameters_.weights();
    return parameters_.named(average_ * static_cast<float>(1 / average_filled_));
  }

  Weights gradients() const { return parameters_.gradients(); }

 private:
  static int batch_size(const TransformerTraining& settings, const Sequences& training) {
    return static_cast<int>(std::min<int64_t>(settings.batch, training.count()));
  }

  static double mean_batch_rows(const TransformerTraining& settings, const Sequences& training) {
    return static_cast<double>(training.rows()) * batch_size(settings, training) /
           static_cast<double>(training.count());
  }

  void step_together(std::span<const int32_t> sequences) {
    const double whole = sharers_->weight_of(sequences);
    const Part part(ranks_, sharers_->starts, sequences);
    const auto share = static_cast<float>(whole == 0 ? 0 : sharers_->weight_of(part.sequences) / whole);
    sharers_->share.upload({&share, 1});
    adam_.set_first_row(part.rows_before);
    batch_.upload(shape_, part.sequences.empty() ? sequences.first(1) : part.sequences);  // With a share of 0.
    replays_.run(std::ssize(batch_.rows()), [&] { find_gradients(); });
    sharers_->sum(gradients_);
    sharers_->sum(sharers_->loss);
    accumulate(loss_sum_, sharers_->loss);
    update();
  }

  void update() {
    adam_.apply(gradients_);
    if (average_) blend(average_, parameters_.values(), average_share_);
  }

  void find_gradients() {
    const tensor::Indices rows = batch_.rows();
    const Tensor labels = gather_rows(labels_, rows, {}, std::numeric_limits<float>::quiet_NaN());
    const Tensor weights = label_weights_ ? gather_rows(label_weights_, rows) : Tensor();
    Tensor loss = binary_cross_entropy(
        network_.logits(gather_rows(features_, rows), batch_.positions(), batch_.segments(), dropout_), labels,
        weights);
    if (sharers_) {
      loss = loss * sharers_->share;
      assign(sharers_->loss, loss);
    } else {
      accumulate(loss_sum_, loss);
    }
    loss.backward();
    gradients_ = parameters_.settled_gradients();
    parameters_.clear_gradients();
  }

  TransformerShape shape_;
  Ranks ranks_;
  Parameters parameters_;
  TransformerNetwork network_;
  Adam adam_;
  TransformerDropout dropout_;
  Tensor features_;
  Tensor labels_;
  Tensor label_weights_;
  BatchIndices batch_;
  Tensor gradients_;
  Tensor loss_sum_;
  Tensor average_;
  float average_share_ = 0;
  double average_filled_ = 0;
  tensor::Replays replays_;
  std::optional<Sharers> sharers_;
};

TransformerTrainer::TransformerTrainer(const tensor::Device& device, const TransformerShape& shape,
                                       const TransformerTraining& settings, const Weights& weights,
                                       const Sequences& training) {
  settings.check();
  if (!has_label(training)) throw InputError("no row to train on has a label");
  check_data(shape, training);
  state_ = std::make_unique<State>(device, shape, settings, weights, training);
}

TransformerTrainer::~TransformerTrainer() = default;

void TransformerTrainer::step(std::span<const int32_t> sequences, float learning_rate) {
  state_->step(sequences, learning_rate);
}

double TransformerTrainer::take_loss_sum() { return state_->take_loss_sum(); }

Weights TransformerTrainer::weights() const { return state_->weights(); }

Weights TransformerTrainer::gradients() const { return state_->gradients(); }

void transfer(Archive& archive, TransformerTrainer& trainer) { trainer.state_->transfer_state(archive); }

TrainedTransformer train_transformer(const tensor::Device& device, const TransformerShape& shape,
                                     const TransformerTraining& settings, const Sequences& training,
                                     const Sequences& validation, std::FILE* progress) {
  if (has_label(validation)) check_data(shape, validation);
  TransformerLearner learner(device, shape, settings, training, validation);
  const int64_t steps_per_epoch = (training.count() + settings.batch - 1) / settings.batch;
  const TrainingPlan plan = {.name = settings.name,
                             .steps = settings.epochs * steps_per_epoch,
                             .steps_per_round = steps_per_epoch,
                             .rate = settings.rate,
                             .stopping = settings.stopping,
                             .stage = settings.stage};
  History history = train(learner, plan, progress);
  TrainedTransformer trained = {learner.take_kept(), std::move(history)};
  check_not_diverged(trained.weights, plan);
  return trained;
}

}  // namespace titrate::nn
