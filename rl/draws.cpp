#include "rl/draws.h"

#include <algorithm>

#include "base/parallel.h"
#include "stats/bootstrap.h"

namespace titrate::rl {

Draws::Draws(int64_t episodes, int refits, uint64_t seed)
    : episodes_(episodes), count_(episodes > 1 ? refits + 1 : 1), counts_(count_ * episodes, 1) {
  parallel_for(count_ - 1, [&](int64_t refit, int /*thread*/) {
    std::vector<int32_t> counts(episodes);
    stats::draw_counts(seed, static_cast<int>(refit), counts);
    std::ranges::copy(counts, &counts_[(refit + 1) * episodes]);  // No episode is drawn 256 times.
  });
}

}  // namespace titrate::rl
