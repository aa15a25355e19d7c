#pragma once

// CQL's penalty and training length, chosen by FQE on episodes that took no part in the training.

#include <cstdint>
#include <cstdio>
#include <span>
#include <vector>

#include "rl/q_learning.h"
#include "stats/bootstrap.h"

namespace titrate::rl {

struct Candidate {
  float alpha = 0;
  int64_t steps = 0;
  double value = 0;      // By FQE on the held-out episodes; NaN if it was withheld.
  stats::Estimate lead;  // Over the first candidate.
};

// The most that these episodes can use: more rows get a wider network and more steps.
QTraining cql_settings(const Trajectories& trajectories, float discount);

// The penalties that are tried by default, from the most cautious.
std::vector<float> usual_alphas();

// Trains with each of `alphas`, for settings.steps and for a quarter and a sixteenth of them, and values each policy.
// There are none if too few episodes are held out to tell them apart.
std::vector<Candidate> compare_candidates(const tensor::Device& device, const QTraining& settings,
                                          std::span<const float> alphas, const Experience& training,
                                          const Experience& held_out, std::FILE* progress = nullptr);

// The best of those whose whole lead is above 0, or else the first. On a few hundred episodes the highest value alone
// would be a lottery.
Candidate best_candidate(std::span<const Candidate> candidates);

}  // namespace titrate::rl
