#pragma once

// Second-order gradient boosting on histograms. With G and H the sums of a node's gradients and Hessians, and T(G)
// being G moved towards 0 by alpha:
//
//   a leaf's value  = -learning_rate * T(G) / (H + lambda)
//   a node's score  = T(G)² / (H + lambda)
//   a split's gain  = the children's scores - the parent's

#include <cstdint>
#include <cstdio>
#include <span>
#include <vector>

#include "base/stage.h"
#include "trees/forest.h"

namespace titrate::trees {

inline constexpr int kMaxBins = 256;
inline constexpr int kMaxRounds = 100'000;
inline constexpr int64_t kMaxRows = int64_t{1} << 28;

// These defaults are XGBoost's.
struct Settings {
  Objective objective = Objective::logistic;
  int rounds = 100;
  int depth = 6;
  double learning_rate = 0.3;
  double lambda = 1;
  double alpha = 0;
  double gamma = 0;             // The least gain of a split.
  double min_child_weight = 1;  // The least H of a child.
  double row_share = 1;         // Each tree sees each row with this probability,
  double column_share = 1;      // and this share of the columns.
  // Rows with the label 1 count this many times. Its logarithm is taken off the margins after training, so that
  // they stay log-odds at the true prevalence.
  double positive_weight = 1;
  int bins = kMaxBins;  // A column's bins, of which one holds its gaps.
  int patience = 50;    // Rounds without a lower validation loss before training stops.
  uint64_t seed = 0;
};

struct Examples {
  std::span<const float> values;  // [rows, width], finite or NaN for a gap.
  int width = 0;
  std::span<const float> labels;  // [rows]. Only those of the rows below are read.
  std::span<const int32_t> training;
  std::span<const int32_t> validation;  // If empty, all rounds run.
};

struct Fit {
  Forest forest;                          // Up to the round with the lowest validation loss.
  std::vector<double> validation_losses;  // The mean log loss or squared error after each round that ran.
};

void transfer(Archive& archive, Fit& fit);

// The same forest at any thread count. Throws InputError for a setting out of range, and for labels that cannot be
// learnt. A column with no values, or with one value and no gaps, is never split on.
Fit fit_forest(const Examples& examples, const Settings& settings, std::FILE* progress = nullptr,
               const Stage& stage = {});

}  // namespace titrate::trees
