#pragma once

// The definitions of the steroid study. Doses are mg of hydrocortisone a day.

#include <span>
#include <string>
#include <vector>

#include "data/clinical/equivalents.h"

namespace titrate::steroids {

inline constexpr double kDayHours = 24;
inline constexpr int kMostDays = 28;

struct Protocol {
  bool paper = false;
  int step_hours = 24;
  int days = 7;  // Of decisions, at most.
  // Action 0 is no dose. Each edge ends a further action, and the last action is over them all.
  std::vector<double> dose_edges = {50, 100, 150, 200, 250, 300, 350, 400};

  // Throws InputError for a setting outside its range.
  void check() const;

  int most_steps() const;
  int day_of(int step) const { return step * step_hours / static_cast<int>(kDayHours) + 1; }

  int actions() const { return static_cast<int>(dose_edges.size()) + 2; }
  int action_of(double dose) const;
  // An action's doses are over the first, and up to the second, which is infinite for the last.
  double dose_over(int action) const;
  double dose_up_to(int action) const;
  // What stands for an action: its upper edge, or a quarter more than the last one.
  double typical_dose(int action) const;

  std::span<const data::Potency> drugs() const;
};

}  // namespace titrate::steroids
