// XGBoost's JSON model. What is read must predict and explain, and write and read back the same.

#include <cmath>

#include "base/files.h"
#include "tests/fuzz/target.h"
#include "trees/predictor.h"
#include "trees/tree_shap.h"
#include "trees/xgboost_json.h"

namespace titrate::fuzz {

std::vector<std::string> seeds() {
  const trees::Tree tree = {{.left = 1, .threshold = 0.5, .cover = 4},
                            {.left = 3, .feature = 1, .gaps_go_left = true, .cover = 3},
                            {.value = 1, .cover = 1},
                            {.value = -1, .cover = 2},
                            {.value = 2, .cover = 1}};
  return {trees::to_xgboost_json({.width = 2, .feature_names = {"a", "b"}, .trees = {tree}}),
          trees::to_xgboost_json({.objective = trees::Objective::squared_error, .width = 3, .trees = {tree, {{}}}}),
          read_file(TITRATE_TESTS "/trees/xgboost/stopped.json", 1 << 20)};
}

void try_input(std::string_view input, const std::filesystem::path& /*folder*/) {
  constexpr int kWidestToRun = 1000;
  const trees::Forest forest = trees::from_xgboost_json(input, "in");
  require(without_refusal([&] { return trees::from_xgboost_json(trees::to_xgboost_json(forest), "out"); }) == forest);
  if (forest.width > kWidestToRun) return;

  std::vector<float> rows(forest.width, NAN);
  rows.resize(2 * rows.size(), 1);
  require(trees::Predictor(forest).predict(rows).size() == 2);
  std::vector<float> contributions(rows.size());
  trees::TreeShap(forest).explain(rows, contributions);
}

}  // namespace titrate::fuzz
