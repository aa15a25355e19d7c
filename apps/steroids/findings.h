#pragma once

// What the study learned, patient by patient. The report aggregates it.

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "apps/steroids/folds.h"
#include "data/study/subgroups.h"

namespace titrate::steroids {

// The policies of a Lesson and of an Advice: without the shaping, and with it.
inline constexpr std::array<std::string_view, 2> kPolicyKeys = {"cql", "cql_shaped"};

struct Findings {
  std::span<const Site> sites;  // The development site, and any external one.
  const Settings& settings;
  Inputs inputs;
  std::vector<data::Grouping> groupings;
  std::vector<Advice> advice;     // For each site: the held-out folds together, or all of the external site.
  std::vector<int32_t> training;  // The stays from which the policies that ship were learned.
  Lesson shipped;
  State first_fold_state;  // For SARSA, which uses that fold.

  // The policy that the report is about.
  size_t subject() const { return settings.reward.shaped ? 1 : 0; }
};

}  // namespace titrate::steroids
