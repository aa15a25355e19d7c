#include "model/preprocessor.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "base/parallel.h"

namespace titrate::model {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kFading = 0.75F;  // What a mark keeps from one step to the next. Saved models rely on it.
constexpr int64_t kCellsATask = 1 << 15;

std::vector<int32_t> rows_in(const Rows& rows, std::span<const int32_t> sequences) {
  std::vector<int32_t> found;
  for (const int32_t sequence : sequences) {
    for (int64_t place = rows.start(sequence); place < rows.start(sequence + 1); ++place) {
      found.push_back(static_cast<int32_t>(rows.row_at(place)));
    }
  }
  return found;
}

struct Traits {
  uint8_t has_value = 0;
  uint8_t has_gap = 0;
  uint8_t changes = 0;  // Within a sequence.
};

std::vector<Traits> survey(const Rows& rows, std::span<const int32_t> sequences) {
  const int64_t parts = thread_count();
  const int64_t count = std::ssize(sequences);
  std::vector<std::vector<Traits>> found(parts);
  parallel_for(parts, [&](int64_t part, int /*thread*/) {
    std::vector<Traits> traits(rows.width);
    std::vector<float> latest(rows.width);
    for (int64_t s = count * part / parts; s < count * (part + 1) / parts; ++s) {
      std::ranges::fill(latest, NAN);
      for (int64_t place = rows.start(sequences[s]); place < rows.start(sequences[s] + 1); ++place) {
        const float* row = rows.row(rows.row_at(place));
        for (int c = 0; c < rows.width; ++c) {
          const bool gap = std::isnan(row[c]);
          traits[c].has_value |= !gap;
          traits[c].has_gap |= gap;
          traits[c].changes |= std::islessgreater(row[c], latest[c]);
          latest[c] = gap ? latest[c] : row[c];
        }
      }
    }
    found[part] = std::move(traits);
  });
  std::vector<Traits> all(rows.width);
  for (const std::vector<Traits>& traits : found) {
    for (int c = 0; c < rows.width; ++c) {
      all[c].has_value |= traits[c].has_value;
      all[c].has_gap |= traits[c].has_gap;
      all[c].changes |= traits[c].changes;
    }
  }
  return all;
}

// The highest step, or 0 if no step is skipped.
int64_t last_step_with_skips(const Rows& rows, std::span<const int32_t> sequences) {
  int64_t last = 0;
  bool skips = false;
  for (const int32_t sequence : sequences) {
    const int64_t length = rows.start(sequence + 1) - rows.start(sequence);
    if (length == 0) continue;
    const int64_t step = rows.step_at(sequence, rows.start(sequence + 1) - 1);
    last = std::max(last, step);
    skips = skips || step >= length;
  }
  return skips ? last : 0;
}

}  // namespace

// Walks a sequence. Its loops run over all columns without branches, so that the compiler vectorises them.
class Preprocessor::Cursor {
 public:
  explicit Cursor(const Preprocessor& fitted) : fitted_(fitted), width_(fitted.width()) {
    // One allocation, because predicting one row takes no longer than a few dozen.
    const std::array arrays = {&limits_, &fills_, &scaled_, &values_,   &marks_,
                               &counts_, &sums_,  &least_,  &greatest_, &means_};
    memory_.resize(arrays.size() * width_);
    for (size_t i = 0; i < arrays.size(); ++i) *arrays[i] = memory_.data() + i * width_;
    std::fill_n(limits_, width_, fitted.limit_.value_or(kInfinity));
    for (const int c : fitted.scaler_.constant) limits_[c] = 0;  // The weights on such a column were never trained.
    for (int c = 0; c < width_; ++c) fills_[c] = fitted.scaler_.scale(c, fitted.scaler_.means[c]);
  }
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;

  void restart() {
    std::copy_n(fills_, width_, values_);
    if (!fitted_.marked_.empty()) std::fill_n(marks_, width_, 0.0F);
    if (fitted_.summarized_.empty()) return;
    std::fill_n(counts_, width_, 0.0F);
    std::fill_n(sums_, width_, 0.0F);
    std::fill_n(least_, width_, kInfinity);
    std::fill_n(greatest_, width_, -kInfinity);
  }

  void advance(const float* row, int64_t step, int64_t steps_since_last, float* inputs) {
    scale(row);
    fill_gaps(inputs);
    if (!fitted_.marked_.empty()) mark(steps_since_last, inputs + width_);
    if (!fitted_.summarized_.empty()) summarize(inputs + width_ + fitted_.marked_.size());
    if (fitted_.last_step_ == 0) return;
    float* time = inputs + fitted_.inputs() - 2;
    time[0] = 4 * static_cast<float>(std::min(step, fitted_.last_step_)) / static_cast<float>(fitted_.last_step_) - 2;
    time[1] = std::log(static_cast<float>(std::min(steps_since_last, fitted_.last_step_ + 1)));
  }

 private:
  void scale(const float* row) {
    for (int c = 0; c < width_; ++c) {
      const float limit = limits_[c];
      float value = fitted_.scaler_.scale(c, row[c]);
      value = value < -limit ? -limit : value;  // A gap fails both comparisons, and stays.
      scaled_[c] = value > limit ? limit : value;
    }
  }

  void fill_gaps(float* inputs) {
    const float* stand_ins = fitted_.carry_forward_ ? values_ : fills_;
    for (int c = 0; c < width_; ++c) {
      const float stand_in = stand_ins[c];
      inputs[c] = std::isnan(scaled_[c]) ? stand_in : scaled_[c];
    }
    std::copy_n(inputs, width_, values_);
  }

  void mark(int64_t steps, float* inputs) {
    float kept = 0;
    if (fitted_.carry_forward_) kept = steps == 1 ? kFading : std::pow(kFading, static_cast<float>(steps));
    for (int c = 0; c < width_; ++c) {
      const float faded = marks_[c] < 1e-20F ? 0 : marks_[c];  // Subnormal numbers would slow the network.
      marks_[c] = std::max(faded * kept, std::isnan(scaled_[c]) ? 0.0F : 1.0F);
    }
    for (const int c : fitted_.marked_) *inputs++ = marks_[c];
  }

  void summarize(float* inputs) {
    for (int c = 0; c < width_; ++c) {
      const float value = scaled_[c];
      counts_[c] += std::isnan(value) ? 0.0F : 1.0F;
      sums_[c] += std::isnan(value) ? 0.0F : value;
    }
    for (int c = 0; c < width_; ++c) {
      least_[c] = std::min(least_[c], scaled_[c]);  // With a gap as the second argument, these keep the first.
      greatest_[c] = std::max(greatest_[c], scaled_[c]);
    }
    for (int c = 0; c < width_; ++c) means_[c] = sums_[c] / counts_[c];
    for (const int c : fitted_.summarized_) {
      const bool known = counts_[c] > 0;
      *inputs++ = known ? means_[c] : fills_[c];
      *inputs++ = known ? least_[c] : fills_[c];
      *inputs++ = known ? greatest_[c] : fills_[c];
    }
  }

  const Preprocessor& fitted_;
  int width_;
  std::vector<float> memory_;
  float *limits_, *fills_, *scaled_, *values_, *marks_, *counts_, *sums_, *least_, *greatest_, *means_;  // Each [width]
};

Preprocessor::Preprocessor(const Recipe& recipe, const Rows& rows, std::span<const int32_t> training_sequences)
    : scaler_(stats::fit_scaler(rows.values, rows.width, rows_in(rows, training_sequences), recipe.scaling)),
      limit_(recipe.limit),
      carry_forward_(recipe.carry_forward) {
  for (const int c : recipe.withheld) {
    scaler_.centers[c] = scaler_.means[c] = 0;
    scaler_.spreads[c] = 1;
    if (std::ranges::count(scaler_.constant, c) == 0) scaler_.constant.push_back(c);
  }
  if (recipe.mark_skips) last_step_ = last_step_with_skips(rows, training_sequences);
  if (!recipe.mark_gaps && !recipe.summarize) return;
  std::vector<Traits> traits = survey(rows, training_sequences);
  for (const int c : recipe.withheld) traits[c] = {};
  for (int c = 0; c < rows.width; ++c) {
    if (recipe.mark_gaps && traits[c].has_gap && traits[c].has_value) marked_.push_back(c);
    if (recipe.summarize && traits[c].changes) summarized_.push_back(c);
  }
}

Preprocessor::Preprocessor(const Field& stored, int width)
    : scaler_{stored["centers"].floats(width), stored["spreads"].floats(width), stored["means"].floats(width),
              stored["constant"].wholes(0, width - 1)},
      carry_forward_(stored["carry_forward"].truth()),
      marked_(stored["marked"].wholes(0, width - 1)),
      summarized_(stored["summarized"].wholes(0, width - 1)) {
  if (std::ranges::any_of(scaler_.spreads, [](float spread) { return spread <= 0; })) {
    stored["spreads"].refuse("must all be above 0");
  }
  if (stored.has("last_step")) last_step_ = stored["last_step"].whole(0, std::numeric_limits<int32_t>::max());
  if (!stored["limit"].is_null()) limit_ = stored["limit"].number(1, std::numeric_limits<float>::max());
}

Json Preprocessor::to_json() const {
  return Json::object({{"centers", scaler_.centers},
                       {"spreads", scaler_.spreads},
                       {"means", scaler_.means},
                       {"constant", scaler_.constant},
                       {"limit", limit_},
                       {"carry_forward", carry_forward_},
                       {"marked", marked_},
                       {"summarized", summarized_},
                       {"last_step", last_step_}});
}

std::vector<int32_t> Preprocessor::apply(const Rows& rows, std::span<const int32_t> sequences,
                                         std::vector<float>& inputs) const {
  if (rows.width != width()) throw std::invalid_argument("Preprocessor: the rows have another width");
  std::vector<int32_t> starts = {0};
  starts.reserve(sequences.size() + 1);
  for (const int32_t sequence : sequences) {
    starts.push_back(starts.back() + static_cast<int32_t>(rows.start(sequence + 1) - rows.start(sequence)));
  }
  const int64_t stride = this->inputs();
  inputs.resize(starts.back() * stride);

  const int64_t count = std::ssize(sequences);
  const int64_t tasks = std::min(count, std::ssize(inputs) / kCellsATask + 1);
  parallel_for(tasks, [&](int64_t task, int /*thread*/) {
    Cursor cursor(*this);
    for (int64_t s = count * task / tasks; s < count * (task + 1) / tasks; ++s) {
      cursor.restart();
      int64_t place = rows.start(sequences[s]);
      int64_t last_step = -1;
      for (int64_t out = starts[s]; out < starts[s + 1]; ++out, ++place) {
        const int64_t step = rows.step_at(sequences[s], place);
        cursor.advance(rows.row(rows.row_at(place)), step, step - std::exchange(last_step, step),
                       &inputs[out * stride]);
      }
    }
  });
  return starts;
}

}  // namespace titrate::model
