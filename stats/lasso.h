#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <vector>

namespace titrate {
class Archive;
}

namespace titrate::stats {

inline constexpr int kMostLassoFolds = 100;

// A fold for each row, the same for all rows of an id. Ids with an event and ids without are each dealt out evenly.
// With fewer ids than `folds`, each id is a fold.
std::vector<int32_t> folds_by_id(std::span<const int32_t> ids, std::span<const float> labels, int folds, uint64_t seed);

struct LassoSettings {
  int penalties = 100;
  // The path ends once this many penalties in a row have brought no new least held-out deviance; with 0 it goes on.
  int patience = 20;
  std::FILE* progress = nullptr;
};

struct LassoFit {
  double penalty = 0;
  double intercept = 0;
  std::vector<double> coefficients;  // [width], of the columns as given.
  double deviance = 0;               // The mean over held-out rows.
  double deviance_error = 0;         // Its standard error between the folds.
};

struct LassoPath {
  std::vector<LassoFit> fits;  // On all rows, from the greatest penalty down.
  std::vector<float> spreads;  // [width]: a coefficient times this is that of the standardised column.
  int best = 0;                // The fit with the least deviance.
  int simplest = 0;            // The first within one standard error of it.
};

void transfer(Archive& archive, LassoFit& fit);
void transfer(Archive& archive, LassoPath& path);

// Logistic LASSO with cross-validation, on glmnet's scale. Each fit minimises
//   mean cross-entropy + penalty * sum of |coefficient * the column's deviation|.
// The penalties fall by equal factors from the least that selects nothing to 1e-4 of it, or to 1e-2 of it with fewer
// rows than columns. The path also ends where the classes separate, as the fits then grow without bound, and before a
// penalty at which some fit does not converge.
//
// `values` [rows, width] has no gaps, `labels` has both 0 and 1, and `folds` uses each of 0 to some k of 1 or more.
LassoPath fit_lasso_path(std::span<const float> values, int width, std::span<const float> labels,
                         std::span<const int32_t> folds, const LassoSettings& settings = {});

}  // namespace titrate::stats
