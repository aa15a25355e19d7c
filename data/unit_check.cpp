#include "data/unit_check.h"

#include <fmt/core.h>

#include <algorithm>

namespace titrate::data {
namespace {

// One or two impossible values are slips. Unusual ones may be true of a few very sick patients, but not of a cohort.
constexpr int64_t kFewestValues = 3;
constexpr size_t kFewestStays = 50;
constexpr size_t kFewestStaysIfAllUnusual = 10;

}  // namespace

void UnitCheck::add(int stay, const Event& event, const Variable& variable) {
  if (std::isnan(event.value) || event.value == 0) return;  // Zero is zero in any unit, and a common placeholder.
  const bool possible = is_possible(event, variable);
  ++values_;
  impossible_ += possible ? 0 : 1;
  unusual_ += !possible || event.value < variable.usual_low || event.value > variable.usual_high ? 1 : 0;
  if (some_stays_.size() < kFewestStays && std::ranges::count(some_stays_, stay) == 0) some_stays_.push_back(stay);
}

std::optional<std::string> UnitCheck::mistake(const Variable& variable) const {
  const bool mostly_unusual = 4 * unusual_ > 3 * values_;
  const bool half_impossible = values_ >= kFewestValues && 2 * impossible_ >= values_;
  const size_t enough_stays = 20 * unusual_ > 19 * values_ ? kFewestStaysIfAllUnusual : kFewestStays;
  if (!mostly_unusual || (!half_impossible && some_stays_.size() < enough_stays)) return std::nullopt;
  return fmt::format("{} seems not to be in {}: {} of its {} values are outside {} to {}", variable.name,
                     variable.unit.empty() ? "the expected unit" : variable.unit, unusual_, values_,
                     std::fmax(std::fmax(variable.low, variable.usual_low), -HUGE_VAL),
                     std::fmin(std::fmin(variable.high, variable.usual_high), HUGE_VAL));
}

}  // namespace titrate::data
