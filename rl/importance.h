#pragma once

// A policy's value from the logged episodes that happen to follow it.

#include <span>
#include <vector>

#include "rl/draws.h"
#include "rl/fqe.h"
#include "rl/trajectories.h"

namespace titrate::rl {

// An episode's weight up to a step is the product of its ratios so far.
struct WeightedValues {
  // [draws]: weighted importance sampling, the mean of the returns by the whole episodes' weights. NaN if no episode
  // follows the policy to its end, or one that was cut off does.
  std::vector<double> wis;
  // [draws]: FQE's value plus, step by step, the weighted mean of its temporal differences (the weighted doubly robust
  // estimator of Thomas and Brunskill, 2016).
  std::vector<double> doubly_robust;
  int64_t followers = 0;             // The episodes that follow the policy to their end.
  double effective_sample_size = 0;  // Of the whole episodes' weights.
};

// `ratios` [rows] holds the policy's probability of the logged action over the behaviour's.
WeightedValues weigh_episodes(const Trajectories& featured, std::span<const float> ratios, const FqeFits& fqe,
                              const Draws& draws, double discount);

// (sum w)^2 / sum w^2, or 0.
double effective_size(std::span<const double> weights);

}  // namespace titrate::rl
