#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/steroids/cohort.h"
#include "data/study/split.h"
#include "model/policy.h"

namespace titrate::steroids {

struct Settings {
  Protocol protocol;
  Reward reward;  // A policy is learned with and without the shaping. This one is the report's subject.
  float gamma = 0.99F;

  std::vector<std::string> declarations;
  std::vector<std::string> features;   // The candidates for the state. If empty, the usual ones.
  bool fixed_state = false;            // The state is those, or else the paper's 17, with no LASSO and nothing added.
  std::vector<std::string> subgroups;  // If empty, the preset's.

  // With a share, a column or a file of test patients, or under the paper's preset, there is one split and no folds.
  std::optional<int> folds;
  std::optional<double> test;
  data::SplitRule split;

  model::PolicySettings cql;  // Its steps bound SARSA's too.
  int refits = 200;
  int shap_patients = 200;
  int64_t shap_samples = 512;

  // Throws InputError for settings that are wrong or contradict each other.
  Inputs inputs() const;

  // The folds, or 1 for a single split.
  int fold_count() const;
  data::SplitRule single_split() const;
  Reward reward_with(bool shaped) const { return {shaped, reward.sofa_weight, reward.glucose_weight}; }
};

}  // namespace titrate::steroids
