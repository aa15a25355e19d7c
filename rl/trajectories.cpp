#include "rl/trajectories.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "base/random.h"

namespace titrate::rl {

Trajectories Trajectories::select(std::span<const int32_t> chosen) const {
  Trajectories part = {.inputs = inputs, .action_count = action_count};
  part.states = pick(std::span(states), chosen);
  part.actions = pick(std::span(actions), chosen);
  part.rewards = pick(std::span(rewards), chosen);
  for (const int32_t episode : chosen) {
    part.starts.push_back(part.starts.back() + starts[episode + 1] - starts[episode]);
    part.cut_off.push_back(is_cut_off(episode));
  }
  return part;
}

std::vector<int32_t> Trajectories::next_rows() const {
  std::vector<int32_t> next(rows());
  std::ranges::iota(next, 1);
  for (int64_t episode = 0; episode < episodes(); ++episode) next[starts[episode + 1] - 1] = -1;
  return next;
}

std::vector<int32_t> Trajectories::transition_rows() const {
  std::vector<int32_t> known;
  known.reserve(rows());
  for (int64_t episode = 0; episode < episodes(); ++episode) {
    for (int32_t row = starts[episode]; row < starts[episode + 1] - is_cut_off(episode); ++row) known.push_back(row);
  }
  return known;
}

std::vector<int32_t> Trajectories::untried_actions() const {
  std::vector<uint8_t> tried(action_count, 0);
  for (const int32_t row : transition_rows()) tried[actions[row]] = 1;
  std::vector<int32_t> untried;
  for (int32_t action = 0; action < action_count; ++action) {
    if (tried[action] == 0) untried.push_back(action);
  }
  return untried;
}

std::vector<double> Trajectories::returns(double discount) const {
  std::vector<double> sums(episodes());
  for (int64_t episode = 0; episode < episodes(); ++episode) {
    double sum = 0;
    for (int32_t row = starts[episode + 1] - 1; row >= starts[episode]; --row) sum = rewards[row] + discount * sum;
    sums[episode] = is_cut_off(episode) ? std::numeric_limits<double>::quiet_NaN() : sum;
  }
  return sums;
}

double Trajectories::horizon(double discount) const {
  const int64_t unended = std::ranges::count_if(cut_off, std::identity());
  if (rows() == unended) return 1;
  const double ending = static_cast<double>(episodes() - unended) / static_cast<double>(rows() - unended);
  return 1 / (1 - discount * (1 - ending));
}

void Trajectories::check() const {
  if (starts.empty() || starts[0] != 0 || std::ranges::adjacent_find(starts, std::greater_equal()) != starts.end()) {
    throw std::invalid_argument("Trajectories: the starts must rise from 0, with no empty episode");
  }
  if (std::ssize(states) != rows() * inputs || std::ssize(actions) != rows() || std::ssize(rewards) != rows() ||
      (!cut_off.empty() && std::ssize(cut_off) != episodes())) {
    throw std::invalid_argument("Trajectories: the sizes of the arrays do not agree");
  }
  check_policy(actions);
}

void Trajectories::check_policy(std::span<const int32_t> policy) const {
  if (std::ssize(policy) != rows() ||
      std::ranges::any_of(policy, [&](int32_t action) { return action < 0 || action >= action_count; })) {
    throw std::invalid_argument("Trajectories: expected an action in range for each row");
  }
}

// After n steps of reward r and then an ending of reward e, the return is (1 - f) r / (1 - discount) + f e, with
// f = discount^n. So it is extreme at the least or the greatest n.
ReturnBounds return_bounds(const Trajectories& trajectories, double discount, std::optional<int> most_steps) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  ReturnBounds on_the_way = {kInfinity, -kInfinity};
  ReturnBounds ending = on_the_way;
  const std::vector<int32_t> next = trajectories.next_rows();
  for (const int32_t row : trajectories.transition_rows()) {
    ReturnBounds& kind = next[row] < 0 ? ending : on_the_way;
    const double reward = trajectories.rewards[row];
    kind = {std::min(kind.low, reward), std::max(kind.high, reward)};
  }
  if (on_the_way.low == kInfinity) return ending;
  const auto longest = [&](double reward, double end) {
    if (!most_steps || std::isinf(end)) return reward == 0 ? 0 : reward / (1 - discount);
    for (int step = 1; step < *most_steps; ++step) end = reward + discount * end;
    return end;
  };
  return {std::min(ending.low, longest(on_the_way.low, ending.low)),
          std::max(ending.high, longest(on_the_way.high, ending.high))};
}

EpisodeSplit split_episodes(const Trajectories& trajectories, uint64_t seed) {
  constexpr int64_t kLeastEpisodes = 50;
  constexpr int64_t kOneIn = 7;
  std::vector<int32_t> all(trajectories.episodes());
  std::ranges::iota(all, 0);
  if (trajectories.episodes() < kLeastEpisodes) return {all, {}};
  Random(seed).shuffle(std::span(all));
  // Those with a known outcome come first, so that there is one to fit.
  std::ranges::stable_partition(all, [&](int32_t e) {
    return trajectories.starts[e + 1] - trajectories.starts[e] > (trajectories.is_cut_off(e) ? 1 : 0);
  });
  EpisodeSplit split;
  for (int64_t at = 0; at < std::ssize(all); ++at) {
    (at % kOneIn == kOneIn - 1 ? split.held_out : split.fitted).push_back(all[at]);
  }
  return split;
}

double typical_return(const Trajectories& trajectories, double discount) {
  double squares = 0;
  for (int64_t episode = 0; episode < trajectories.episodes(); ++episode) {
    const int32_t last = trajectories.starts[episode + 1] - 1 - trajectories.is_cut_off(episode);
    double ahead = 0;
    for (int32_t row = last; row >= trajectories.starts[episode]; --row) {
      ahead = trajectories.rewards[row] + discount * ahead;
      squares += ahead * ahead;
    }
  }
  return squares == 0 ? 1 : std::sqrt(squares / static_cast<double>(trajectories.rows()));
}

double return_unit(const Trajectories& trajectories, double discount) {
  return std::exp2(std::clamp(std::round(std::log2(typical_return(trajectories, discount))), -100.0, 100.0));
}

}  // namespace titrate::rl
