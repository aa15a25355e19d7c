#include "trees/boosting.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string_view>

#include "base/error.h"
#include "base/long_work.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/random.h"
#include "trees/binned_table.h"
#include "trees/grower.h"
#include "trees/leaves.h"
#include "trees/loss.h"

namespace titrate::trees {
namespace {

constexpr double kLeastGain = 1e-6;
constexpr double kLeastProbability = 1e-6;  // XGBoost clamps a base score to this.
constexpr double kLargestLabel = 1e15;      // Squares, and their sums, must fit a float.

void require_within(std::string_view name, double value, double low, double high) {
  if (!(value >= low && value <= high)) throw InputError("{} is {}; it must be from {} to {}", name, value, low, high);
}

void check(const Settings& settings) {
  require_within("the number of rounds", settings.rounds, 1, kMaxRounds);
  require_within("the depth", settings.depth, 1, kMaxDepth);
  require_within("the learning rate", settings.learning_rate, 1e-9, 1);
  require_within("lambda", settings.lambda, 0, 1e12);
  require_within("alpha", settings.alpha, 0, 1e12);
  require_within("gamma", settings.gamma, 0, 1e30);
  require_within("the least child weight", settings.min_child_weight, 0, 1e12);
  require_within("the share of rows", settings.row_share, 1e-9, 1);
  require_within("the share of columns", settings.column_share, 1e-9, 1);
  require_within("the positive weight", settings.positive_weight, 1e-6, 1e6);
  require_within("the number of bins", settings.bins, 3, kMaxBins);
  require_within("the patience", settings.patience, 1, kMaxRounds);
  if (settings.objective == Objective::squared_error && settings.positive_weight != 1) {
    throw InputError("a positive weight needs logistic loss: squared error has no classes");
  }
}

// The training rows, then the validation rows: the order of everything that training keeps by row.
std::vector<int32_t> rows_in_use(const Examples& examples) {
  if (examples.width < 1 || examples.values.size() != examples.labels.size() * examples.width) {
    throw std::invalid_argument("fit_forest: the values are not [labels, width]");
  }
  if (examples.training.empty()) throw InputError("there is no labelled row to train on");
  std::vector<int32_t> rows(examples.training.begin(), examples.training.end());
  rows.insert(rows.end(), examples.validation.begin(), examples.validation.end());
  require_within("the number of rows", rows.size(), 1, kMaxRows);
  const auto [first, last] = std::ranges::minmax(rows);
  if (first < 0 || last >= std::ssize(examples.labels)) throw std::invalid_argument("fit_forest: no such row");
  return rows;
}

std::vector<float> labels_of(const Examples& examples, std::span<const int32_t> rows, Objective objective) {
  std::vector<float> labels;
  labels.reserve(rows.size());
  for (const int32_t row : rows) {
    const float label = examples.labels[row];
    if (objective == Objective::logistic && label != 0 && label != 1) {
      throw InputError("a label is {}; logistic loss needs 0 or 1", label);
    }
    require_within("a label", label, -kLargestLabel, kLargestLabel);
    labels.push_back(label);
  }
  return labels;
}

float base_score_of(std::span<const float> labels, Objective objective) {
  const double mean = std::accumulate(labels.begin(), labels.end(), 0.0) / labels.size();
  if (objective == Objective::squared_error) return mean;
  if (mean == 0 || mean == 1) throw InputError("the label is {} in every training row; both classes are needed", mean);
  return std::clamp(mean, kLeastProbability, 1 - kLeastProbability);
}

// `count` of the columns, in their order.
std::vector<int32_t> sample_columns(std::span<const int32_t> columns, int64_t count, Random& random) {
  std::vector<int32_t> chosen;
  for (int64_t left = std::ssize(columns); const int32_t column : columns) {
    if (random.below(left--) < count - std::ssize(chosen)) chosen.push_back(column);
  }
  return chosen;
}

Fit boost(const Examples& examples, const Settings& settings, std::FILE* progress_stream, const Stage& stage) {
  const std::vector<int32_t> rows = rows_in_use(examples);
  const Range training{0, std::ssize(examples.training)};
  const Range validation{training.end, std::ssize(rows)};
  std::vector<float> labels = labels_of(examples, rows, settings.objective);

  Fit fit{.forest = {.objective = settings.objective,
                     .base_score = base_score_of(std::span(labels).first(training.size()), settings.objective),
                     .width = examples.width}};
  // Amounts are learnt as distances from their mean, since small leaves would vanish in a margin far from 0.
  const float offset = settings.objective == Objective::squared_error ? fit.forest.base_margin() : 0;
  for (float& label : labels) label -= offset;
  Loss loss(settings, std::move(labels), training.size(),
            fit.forest.base_margin() - offset + std::log(settings.positive_weight));
  // A gain has the square of the label's unit, so the floor under it must shrink with labels that are small.
  const double least_gain =
      kLeastGain * (settings.objective == Objective::squared_error ? std::min(1.0, loss.mean(training)) : 1);

  Progress progress(progress_stream, "trees", settings.rounds, "rounds");
  const BinnedTable table(examples.values, examples.width, rows, training.size(), settings.bins);
  const std::span<const int32_t> columns = table.useful_columns();
  const int64_t column_count = std::max<int64_t>(1, std::llround(settings.column_share * columns.size()));
  Grower grower(table, training.size(), settings, least_gain);

  int best_round = 0;
  ResumableLoop loop(stage, [&](Archive& archive) {
    archive(fit, best_round);
    const int64_t rounds = std::ssize(fit.forest.trees);
    Archive::require(fit.forest.width == examples.width && best_round >= 0 &&
                     best_round < std::max<int64_t>(rounds, 1) &&
                     std::ssize(fit.validation_losses) == (validation.size() > 0 ? rounds : 0));
  });
  for (const Tree& tree : fit.forest.trees) add_leaves(table, tree, loss.margins());
  const auto resumed_at = static_cast<int>(fit.forest.trees.size());
  progress.skip(resumed_at);
  const bool samples_columns = column_count < std::ssize(columns);
  if (resumed_at > 0 && !samples_columns) grower.use_columns({columns.begin(), columns.end()});

  for (int round = resumed_at; round < settings.rounds && round - best_round <= settings.patience; ++round) {
    loop.pause();
    Random random(settings.seed, round);
    if (round == 0 || samples_columns) grower.use_columns(sample_columns(columns, column_count, random));
    fit.forest.trees.push_back(grower.grow(loss.gradients(round), random));
    add_leaves(table, fit.forest.trees.back(), loss.margins());
    progress.update(round + 1);

    if (validation.size() > 0) fit.validation_losses.push_back(loss.mean(validation));
    if (validation.size() == 0 || fit.validation_losses[round] < fit.validation_losses[best_round]) best_round = round;
  }
  loop.finish();
  fit.forest.trees.resize(best_round + 1);
  progress.finish(validation.size() == 0 ? ""
                                         : fmt::format("kept {}, validation loss {:.4g}", best_round + 1,
                                                       fit.validation_losses[best_round]));
  return fit;
}

}  // namespace

void transfer(Archive& archive, Fit& fit) { archive(fit.forest, fit.validation_losses); }

Fit fit_forest(const Examples& examples, const Settings& settings, std::FILE* progress, const Stage& stage) {
  check(settings);
  Fit fit;
  keep_threads([&] { fit = boost(examples, settings, progress, stage); });
  return fit;
}

}  // namespace titrate::trees
