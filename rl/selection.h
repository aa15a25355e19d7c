#pragma once

// CQL's penalty and training length, chosen by FQE on episodes that took no part in the training.

#include <cstdint>
#include <cstdio>
#include <span>
#include <vector>

#include "rl/q_learning.h"

namespace titrate::rl {

struct Candidate {
  float alpha = 0;
  int64_t steps = 0;
  double value = 0;  // By FQE on the held-out episodes; NaN if it was withheld.
  // Its lead over the first candidate, less a penalty that grows with the variance of that lead. Data too noisy to show
  // a lead were also too noisy to learn a bold policy from, so the highest value alone would be a lottery.
  double score = 0;
};

// The most that these episodes can use: more rows get a wider network and more steps.
QTraining cql_settings(const Trajectories& trajectories, float discount);

// The penalties that are tried by default, from the most cautious.
std::vector<float> usual_alphas();

// Trains with each of `alphas`, for settings.steps and for a quarter of them, and values each policy.
// There are none if too few episodes are held out to tell them apart.
std::vector<Candidate> compare_candidates(const tensor::Device& device, const QTraining& settings,
                                          std::span<const float> alphas, const Experience& training,
                                          const Experience& held_out, std::FILE* progress = nullptr);

// The one with the highest score: the first of equals.
Candidate best_candidate(std::span<const Candidate> candidates);

}  // namespace titrate::rl
