#pragma once

// Learning a policy on some patients, and asking it about others.

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "apps/steroids/settings.h"
#include "data/steroids/site.h"
#include "model/steroids/learning.h"
#include "model/storage.h"

namespace titrate::steroids {

// Both hold places among the site's stays, in rising order.
struct Fold {
  std::vector<int32_t> training;
  std::vector<int32_t> held_out;
};

// Throws InputError for a cohort that is too small.
std::vector<Fold> make_folds(const Site& site, const Settings& settings, uint64_t seed);

// All that was learned from one set of training patients.
struct Lesson {
  State state;
  std::vector<SteroidModel> policies;  // One for each of the rewards.
};

Lesson learn(const Site& site, std::span<const int32_t> training, const Settings& settings,
             std::span<const Reward> rewards, const model::Context& context);

// For other ranks and for checkpoints. The policies hold the rest of the state.
using PackedLesson = std::pair<stats::LassoPath, std::vector<model::PackedModel>>;
PackedLesson pack(const Lesson& lesson);
Lesson unpack(const PackedLesson& packed, const model::DeviceOpener& device);

// Stays, and what policies that never saw them recommend at each of their steps.
struct Advice {
  struct OfPolicy {
    std::vector<int32_t> actions;  // [rows]
    std::vector<float> support;    // [rows]: how often the training patients' clinicians gave that dose.
  };

  std::vector<int32_t> stays;
  std::vector<int> folds;  // Of each.
  std::vector<OfPolicy> policies;

  // Appends these stays as one more fold.
  void add(const Site& site, std::span<const int32_t> held_out, const Lesson& lesson);
};

}  // namespace titrate::steroids
