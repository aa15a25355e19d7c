#include "data/steroids/protocol.h"

#include <algorithm>
#include <functional>

#include "base/error.h"

namespace titrate::steroids {
namespace {

constexpr double kDoseTolerance = 1e-6;  // Shares of a span do not add up exactly.
constexpr size_t kMostEdges = 30;
constexpr size_t kDrugsOfThePaper = 4;

}  // namespace

void Protocol::check() const {
  if (days < 1 || days > kMostDays) throw InputError("the decisions may span 1 to {} days", kMostDays);
  if (step_hours < 1 || step_hours > days * kDayHours) {
    throw InputError("a step must last from 1 hour to the {} days of the decisions", days);
  }
  if (dose_edges.empty() || dose_edges.size() > kMostEdges || !(dose_edges.front() > 0) ||
      std::ranges::adjacent_find(dose_edges, std::greater_equal()) != dose_edges.end()) {
    throw InputError("the doses need 1 to {} rising edges above 0, as in 100,200,400", kMostEdges);
  }
}

int Protocol::most_steps() const { return static_cast<int>(std::ceil(days * kDayHours / step_hours)); }

int Protocol::action_of(double dose) const {
  if (dose <= kDoseTolerance) return 0;
  return 1 + static_cast<int>(std::ranges::lower_bound(dose_edges, dose - kDoseTolerance) - dose_edges.begin());
}

double Protocol::dose_over(int action) const { return action == 0 ? 0 : dose_up_to(action - 1); }

double Protocol::dose_up_to(int action) const {
  if (action == 0) return 0;
  return action == actions() - 1 ? HUGE_VAL : dose_edges[action - 1];
}

double Protocol::typical_dose(int action) const { return std::min(dose_up_to(action), 1.25 * dose_edges.back()); }

std::span<const data::Potency> Protocol::drugs() const {
  return std::span(data::kGlucocorticoids).first(paper ? kDrugsOfThePaper : data::kGlucocorticoids.size());
}

}  // namespace titrate::steroids
