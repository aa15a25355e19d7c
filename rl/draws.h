#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace titrate::rl {

// Bootstrap draws of whole episodes. All estimators and policies see the same ones, so their differences are paired.
class Draws {
 public:
  Draws(int64_t episodes, int refits, uint64_t seed);

  // Draw 0 is the sample itself.
  int count() const { return count_; }
  // [episodes]: how often each is in the draw.
  std::span<const uint8_t> of(int64_t draw) const { return std::span(counts_).subspan(draw * episodes_, episodes_); }

 private:
  int64_t episodes_;
  int count_;
  std::vector<uint8_t> counts_;
};

}  // namespace titrate::rl
