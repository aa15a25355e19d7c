#include "stats/lasso.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/archive.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/random.h"
#include "stats/lasso/objective.h"
#include "stats/lasso/solver.h"
#include "stats/scaler.h"

namespace titrate::stats {
namespace {

void check_arguments(std::span<const float> values, int width, std::span<const float> labels,
                     std::span<const int32_t> folds) {
  if (width < 1 || values.size() != labels.size() * width || folds.size() != labels.size() ||
      !std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    throw std::invalid_argument("fit_lasso_path: each row needs values without gaps, a label and a fold");
  }
  const int64_t events = std::ranges::count(labels, 1);
  if (events == 0 || events == std::ssize(labels) || events + std::ranges::count(labels, 0) != std::ssize(labels)) {
    throw std::invalid_argument("fit_lasso_path: the labels must be 0 and 1, with some of each");
  }
  const auto [first, last] = std::ranges::minmax(folds);
  bool sound = first == 0 && last >= 1 && last < kMostLassoFolds;
  for (int fold = 1; sound && fold < last; ++fold) sound = std::ranges::contains(folds, fold);
  if (!sound) throw std::invalid_argument("fit_lasso_path: it needs two or more folds from 0 up, none of them empty");
}

LassoFit read_fit(const FoldedObjective& objective, std::span<const LossPoint> points, const Scaler& scaler) {
  const std::vector<double>& standardised = points.back().coefficients;
  LassoFit fit{.intercept = standardised.back()};
  for (int c = 0; c < scaler.width(); ++c) {
    fit.coefficients.push_back(standardised[c] == 0 ? 0 : standardised[c] / scaler.spreads[c]);
    fit.intercept -= fit.coefficients.back() * scaler.centers[c];
  }

  const int folds = objective.fits() - 1;
  const auto mean_over_rows = [&](const auto& of_deviance) {
    double sum = 0;
    double rows = 0;
    for (int fold = 0; fold < folds; ++fold) {
      sum += static_cast<double>(objective.held_out_rows(fold)) * of_deviance(2 * points[fold].held_out_loss);
      rows += static_cast<double>(objective.held_out_rows(fold));
    }
    return sum / rows;
  };
  fit.deviance = mean_over_rows(std::identity());
  const double variance = mean_over_rows([&](double deviance) { return std::pow(deviance - fit.deviance, 2); });
  fit.deviance_error = std::sqrt(variance / (folds - 1));
  return fit;
}

}  // namespace

std::vector<int32_t> folds_by_id(std::span<const int32_t> ids, std::span<const float> labels, int folds,
                                 uint64_t seed) {
  if (ids.empty() || ids.size() != labels.size() || std::ranges::min(ids) < 0 || folds < 1) {
    throw std::invalid_argument("folds_by_id: it needs a fold, and rows with an id and a label each");
  }
  constexpr int kAbsent = -1;
  std::vector<int> has_event(std::ranges::max(ids) + 1, kAbsent);
  for (size_t row = 0; row < ids.size(); ++row) {
    has_event[ids[row]] = std::max(has_event[ids[row]], labels[row] == 1 ? 1 : 0);
  }
  std::vector<int32_t> deck(has_event.size());
  std::ranges::iota(deck, 0);
  std::erase_if(deck, [&](int32_t id) { return has_event[id] == kAbsent; });
  Random(seed).shuffle(std::span(deck));
  std::ranges::stable_partition(deck, [&](int32_t id) { return has_event[id] == 1; });

  std::vector<int32_t> fold_of_id(has_event.size());
  for (size_t place = 0; place < deck.size(); ++place) fold_of_id[deck[place]] = static_cast<int32_t>(place % folds);
  std::vector<int32_t> fold_of_row(ids.size());
  std::ranges::transform(ids, fold_of_row.begin(), [&](int32_t id) { return fold_of_id[id]; });
  return fold_of_row;
}

void transfer(Archive& archive, LassoFit& fit) {
  archive(fit.penalty, fit.intercept, fit.coefficients, fit.deviance, fit.deviance_error);
}

void transfer(Archive& archive, LassoPath& path) { archive(path.fits, path.spreads, path.best, path.simplest); }

LassoPath fit_lasso_path(std::span<const float> values, int width, std::span<const float> labels,
                         std::span<const int32_t> folds, const LassoSettings& settings) {
  constexpr double kSeparated = 1e-3;  // The share of the deviance that is left.
  constexpr double kNoSignal = 1e-4;   // A gradient that chance exceeds in any table that fits in memory.
  check_arguments(values, width, labels, folds);
  const Scaler scaler = fit_scaler(values, width, Scaling::standard);
  FoldedObjective objective(values, scaler, labels, folds);
  const auto events = static_cast<double>(std::ranges::count(labels, 1));
  LassoSolver solver(objective, std::log(events / (static_cast<double>(labels.size()) - events)));

  const LossPoint empty = solver.points().back();
  double greatest = 0;
  for (int c = 0; c < width; ++c) greatest = std::max(greatest, std::abs(empty.gradient[c]));
  const double fall = std::ssize(labels) < width ? 1e-2 : 1e-4;
  const int penalties = greatest > kNoSignal ? std::max(settings.penalties, 1) : 1;
  if (greatest <= kNoSignal) greatest = 1;  // This selects nothing either, and keeps the folds' fits bounded.

  LassoPath path{.spreads = scaler.spreads};
  Progress progress(settings.progress, "lasso", penalties, "penalties");
  for (int at = 0; at < penalties; ++at) {
    const double penalty = greatest * std::pow(fall, static_cast<double>(at) / std::max(penalties - 1, 1));
    if (!solver.solve(penalty)) {
      if (path.fits.empty()) throw Error("the LASSO did not converge at its greatest penalty");
      break;
    }
    path.fits.push_back(read_fit(objective, solver.points(), scaler));
    path.fits.back().penalty = penalty;
    if (path.fits[at].deviance < path.fits[path.best].deviance) path.best = at;
    progress.update(at + 1);
    if (settings.patience > 0 && at - path.best >= settings.patience) break;
    if (solver.points().back().loss < kSeparated * empty.loss) break;
  }
  progress.finish();
  const LassoFit& best = path.fits[path.best];
  while (path.fits[path.simplest].deviance > best.deviance + best.deviance_error) ++path.simplest;
  return path;
}

}  // namespace titrate::stats
