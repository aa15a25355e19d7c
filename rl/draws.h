#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/ranks.h"

namespace titrate::rl {

// Bootstrap draws of whole episodes. All estimators and policies see the same ones, so their differences are paired.
// Of several ranks, each holds draw 0 and its own run of the others.
class Draws {
 public:
  Draws(int64_t episodes, int refits, uint64_t seed, Ranks ranks = {});

  // Draw 0 is the sample itself.
  int count() const { return count_; }
  // [episodes]: how often each is in the draw.
  std::span<const uint8_t> of(int64_t draw) const { return std::span(counts_).subspan(draw * episodes_, episodes_); }

  // From a value for each draw here, one for each draw of any rank; all ranks call it together. And back.
  std::vector<double> gather(std::vector<double> own) const;
  std::vector<double> own_part(std::span<const double> all) const;

 private:
  Ranks ranks_;
  int64_t episodes_;
  int first_refit_ = 0;
  int count_ = 1;
  std::vector<uint8_t> counts_;
};

}  // namespace titrate::rl
