#include "rl/importance.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "stats/bootstrap.h"

namespace titrate::rl {
namespace {

constexpr double kMostWeight = 1e100;  // So that a long episode's does not overflow.

// Calls visit(step, row, weight) until the weight is 0, and returns the whole episode's.
template <class Visit>
double follow(const Trajectories& logged, int64_t episode, std::span<const float> ratios, const Visit& visit) {
  const int64_t first = logged.starts[episode];
  const int64_t end = logged.starts[episode + 1] - (logged.is_cut_off(episode) ? 1 : 0);
  double weight = 1;
  for (int64_t row = first; row < end && weight > 0; ++row) {
    weight = std::min(weight * ratios[row], kMostWeight);
    if (weight > 0) visit(row - first, row, weight);
  }
  return weight;
}

double correction(const Trajectories& featured, std::span<const float> ratios, std::span<const uint8_t> counts,
                  std::span<const double> coefficients, double discount) {
  struct Step {
    double sum = 0;
    double weight = 0;
    double ending = 0;  // The weight of the episodes that go no further. It stays in the means of later steps.
  };
  std::vector<Step> steps;
  for (int64_t episode = 0; episode < featured.episodes(); ++episode) {
    if (counts[episode] == 0) continue;
    int64_t last = -1;
    const double whole = follow(featured, episode, ratios, [&](int64_t step, int64_t row, double weight) {
      if (step == std::ssize(steps)) steps.emplace_back();
      steps[step].sum += counts[episode] * weight * temporal_difference(featured, episode, row, coefficients, discount);
      steps[step].weight += counts[episode] * weight;
      last = step;
    });
    if (last >= 0) steps[last].ending += counts[episode] * whole;
  }
  double total = 0;
  double ended = 0;
  double factor = 1;
  for (const Step& step : steps) {
    total += factor * step.sum / (step.weight + ended);
    ended += step.ending;
    factor *= discount;
  }
  return total;
}

}  // namespace

double effective_size(std::span<const double> weights) {
  double sum = 0;
  double squares = 0;
  for (const double weight : weights) {
    sum += weight;
    squares += weight * weight;
  }
  return sum == 0 ? 0 : sum * sum / squares;
}

WeightedValues weigh_episodes(const Trajectories& featured, std::span<const float> ratios, const FqeFits& fqe,
                              const Draws& draws, double discount) {
  const std::vector<double> returns = featured.returns(discount);
  std::vector<double> weights(featured.episodes());
  for (int64_t episode = 0; episode < featured.episodes(); ++episode) {
    weights[episode] = follow(featured, episode, ratios, [](int64_t, int64_t, double) {});
  }
  WeightedValues found{std::vector<double>(draws.count()), std::vector<double>(draws.count()),
                       std::ssize(weights) - std::ranges::count(weights, 0.0), effective_size(weights)};
  parallel_for(draws.count(), [&](int64_t draw, int /*thread*/) {
    const std::span<const uint8_t> counts = draws.of(draw);
    double sum = 0;
    double total = 0;
    for (size_t episode = 0; episode < weights.size(); ++episode) {
      if (weights[episode] == 0) continue;
      sum += counts[episode] * weights[episode] * returns[episode];
      total += counts[episode] * weights[episode];
    }
    found.wis[draw] = total > 0 ? sum / total : stats::kUndefined;
    const auto coefficients = std::span(fqe.coefficients).subspan(draw * featured.inputs, featured.inputs);
    found.doubly_robust[draw] = fqe.values[draw] + correction(featured, ratios, counts, coefficients, discount);
  });
  return found;
}

}  // namespace titrate::rl
