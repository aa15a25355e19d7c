#include "rl/draws.h"

#include <algorithm>

#include "base/archive.h"
#include "base/parallel.h"
#include "stats/bootstrap.h"

namespace titrate::rl {

Draws::Draws(int64_t episodes, int refits, uint64_t seed, Ranks ranks) : ranks_(std::move(ranks)), episodes_(episodes) {
  if (episodes > 1) {
    const auto first_of = [&](int64_t rank) { return static_cast<int>(refits * rank / ranks_.count()); };
    first_refit_ = first_of(ranks_.rank());
    count_ += first_of(ranks_.rank() + 1) - first_refit_;
  }
  counts_.assign(count_ * episodes, 1);
  parallel_for(count_ - 1, [&](int64_t refit, int /*thread*/) {
    std::vector<int32_t> counts(episodes);
    stats::draw_counts(seed, first_refit_ + static_cast<int>(refit), counts);
    std::ranges::copy(counts, &counts_[(refit + 1) * episodes]);  // No episode is drawn 256 times.
  });
}

std::vector<double> Draws::gather(std::vector<double> own) const {
  if (!ranks_.first()) own.erase(own.begin());
  std::vector<double> all;
  for (const std::string& bytes : ranks_.exchange(to_bytes(std::move(own)))) {
    all.append_range(from_bytes<std::vector<double>>(bytes));
  }
  return all;
}

std::vector<double> Draws::own_part(std::span<const double> all) const {
  std::vector<double> own(std::from_range, all.subspan(first_refit_, count_));
  own.front() = all.front();
  return own;
}

}  // namespace titrate::rl
