#include "trees/forest.h"

#include <algorithm>
#include <cmath>

#include "base/archive.h"

namespace titrate::trees {

int depth_of(const Tree& tree) {
  std::vector<int> depths(tree.size());
  for (size_t index = 0; index < tree.size(); ++index) {
    const Node& node = tree[index];
    if (!node.is_leaf()) depths[node.left] = depths[node.right()] = depths[index] + 1;
  }
  return std::ranges::max(depths);
}

const Node& leaf_of(const Tree& tree, std::span<const float> row) {
  const Node* node = tree.data();
  while (!node->is_leaf()) {
    const float value = row[node->feature];
    const bool left = std::isnan(value) ? node->gaps_go_left : value < node->threshold;
    node = &tree[node->left + !left];
  }
  return *node;
}

float Forest::base_margin() const {
  return objective == Objective::logistic ? -std::log(1 / base_score - 1) : base_score;
}

float Forest::prediction_at(float margin) const {
  return objective == Objective::logistic ? 1 / (1 + std::exp(-margin)) : margin;
}

Forest average(std::vector<Forest> forests) {
  if (forests.size() == 1) return std::move(forests.front());
  const auto count = static_cast<float>(forests.size());
  const Forest& first = forests.at(0);
  Forest mean{.objective = first.objective, .width = first.width, .feature_names = first.feature_names};
  double bases = 0;
  for (Forest& forest : forests) {
    bases += forest.base_margin();
    for (Tree& tree : forest.trees) {
      for (Node& node : tree) node.value /= count;
      mean.trees.push_back(std::move(tree));
    }
  }
  mean.base_score = mean.prediction_at(static_cast<float>(bases / count));
  return mean;
}

void transfer(Archive& archive, Node& node) {
  archive(node.left, node.feature, node.threshold, node.gaps_go_left, node.value, node.cover, node.gain);
}

void transfer(Archive& archive, Forest& forest) {
  bool logistic = forest.objective == Objective::logistic;
  archive(logistic, forest.base_score, forest.width, forest.feature_names, forest.trees);
  forest.objective = logistic ? Objective::logistic : Objective::squared_error;
  for (const Tree& tree : forest.trees) {
    Archive::require(!tree.empty());
    for (int32_t at = 0; at < std::ssize(tree); ++at) {
      const Node& node = tree[at];
      Archive::require(node.is_leaf() || (node.left > at && node.left < std::ssize(tree) - 1 && node.feature >= 0 &&
                                          node.feature < forest.width));
    }
  }
}

}  // namespace titrate::trees
