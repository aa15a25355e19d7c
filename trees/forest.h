#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace titrate {
class Archive;
}

namespace titrate::trees {

inline constexpr int kMaxDepth = 256;

enum class Objective {
  logistic,  // Labels are 0 or 1, and margins are log-odds.
  squared_error,
};

struct Node {
  static constexpr int32_t kNone = -1;

  int32_t left = kNone;  // The right child follows it.
  int32_t feature = 0;
  float threshold = 0;  // A value strictly below it goes left.
  bool gaps_go_left = false;
  float value = 0;  // What a leaf adds to the margin, the learning rate included.
  float cover = 0;  // The sum of the training rows' Hessians.
  float gain = 0;

  bool is_leaf() const { return left == kNone; }
  int32_t right() const { return left + 1; }
  bool operator==(const Node&) const = default;
};

// Node 0 is the root, and the others follow level by level.
using Tree = std::vector<Node>;

// The splits on the longest path.
int depth_of(const Tree& tree);

// `row` has NaN for a gap.
const Node& leaf_of(const Tree& tree, std::span<const float> row);

// A row's margin is the base margin plus its leaf in each tree.
struct Forest {
  Objective objective = Objective::logistic;
  float base_score = 0.5;  // The prediction before any tree: for logistic loss, a probability.
  int width = 0;
  std::vector<std::string> feature_names;  // [width], or empty.
  std::vector<Tree> trees;

  float base_margin() const;
  // For logistic loss the probability, and otherwise the margin itself.
  float prediction_at(float margin) const;
  bool operator==(const Forest&) const = default;
};

void transfer(Archive& archive, Node& node);
// Throws InputError for a tree whose nodes lead out of it, or to a column that there is not.
void transfer(Archive& archive, Forest& forest);

// One forest whose margin is the mean of theirs. They must be one or more, and alike but for their trees and bases.
Forest average(std::vector<Forest> forests);

}  // namespace titrate::trees
