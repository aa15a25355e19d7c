#pragma once

// Fitted Q evaluation in two stages: a network's hidden layers are fitted once, and its last layer is then refitted by
// weighted least squares, for any policy and any bootstrap draw.
//
// A policy's value rests only on V(s) = Q(s, policy(s)), so the last layer has one output, and learns from the rows at
// which the policy's action was logged. Each such row is weighted by 1 / the probability of that action, which makes
// those rows as varied as all of them. The estimate is then right if either the weights or the features are.

#include <cstdint>
#include <cstdio>
#include <span>
#include <vector>

#include "rl/draws.h"
#include "rl/q_learning.h"
#include "rl/trajectories.h"
#include "tensor/device.h"

namespace titrate::rl {

// Settings under which FQE's network converges on these episodes: a longer horizon gets more steps.
QTraining fqe_settings(const Trajectories& trajectories, float discount, uint64_t seed);

// The same episodes with new states: a 1, and then the last hidden layer of FQE's network for `policy` beside the
// state itself, as principal components. A policy reaches other states than the logged ones, and the refits can only
// show the chance in V along the directions that they are given. `policy` holds the policy's action at each row.
Trajectories with_fqe_features(const tensor::Device& device, const Trajectories& logged,
                               std::span<const int32_t> policy, float discount, uint64_t seed,
                               std::FILE* progress = nullptr);

struct TracePoint {
  int64_t sweeps = 0;
  double value = 0;
};

struct FqeFits {
  // [draws]: the mean of V over the first states. NaN where the sweeps do not converge.
  std::vector<double> values;
  std::vector<double> coefficients;  // [draws, features]
  std::vector<TracePoint> trace;     // Of the sample itself, after 1, 2, 4, ... sweeps.
};

// Sweeps V <- least squares of r + discount V(s') until it no longer moves. `weights` has one for each row.
FqeFits refit_last_layer(const Trajectories& featured, std::span<const float> weights, const Draws& draws,
                         double discount);

// r + discount V(s') - V(s) at a row of an episode, for V's `coefficients`.
double temporal_difference(const Trajectories& featured, int64_t episode, int64_t row,
                           std::span<const double> coefficients, double discount);

}  // namespace titrate::rl
