#include "bench/icu_sepsis/mdp.h"

#include <algorithm>
#include <cmath>

#include "data/csv_writer.h"
#include "data/table.h"

namespace titrate::bench {
namespace {

constexpr int kSurvival = 714;
constexpr double kLeastShare = 0.1;
constexpr double kPrecision = 1e-10;

// Calls visit(state, the other columns) for each row whose state is a living patient's.
template <class Visit>
void for_each_row(const std::filesystem::path& path, std::vector<std::string> columns, const Visit& visit) {
  columns.insert(columns.begin(), "state");
  const data::Table table = data::read_table(path, {.features = std::move(columns)});
  for (int64_t row = 0; row < table.rows; ++row) {
    const auto state = static_cast<int>(table.row(row)[0]);
    if (state < IcuSepsis::kStates) visit(state, table.row(row).subspan(1));
  }
}

// The values at which backup(state, values) changes nothing.
template <class Backup>
std::vector<double> fixed_point(const Backup& backup) {
  std::vector<double> values(IcuSepsis::kStates);
  for (double change = 1; change > kPrecision;) {
    change = 0;
    for (int state = 0; state < IcuSepsis::kStates; ++state) {
      const double value = backup(state, values);
      change = std::max(change, std::abs(value - values[state]));
      values[state] = value;
    }
  }
  return values;
}

}  // namespace

IcuSepsis::IcuSepsis(const std::filesystem::path& folder)
    : transitions_(kStates),
      clinicians_(kStates),
      feature_names_(data::read_column_names(folder / "state_centroids.csv.gz")) {
  using Cells = std::span<const float>;
  std::erase(feature_names_, "state");
  centroids_.resize(kStates * feature_names_.size());
  for_each_row(folder / "state_centroids.csv.gz", feature_names_,
               [&](int state, Cells cells) { std::ranges::copy(cells, &centroids_.at(state * cells.size())); });
  for_each_row(folder / "initial_distribution.csv.gz", {"probability"},
               [&](int state, Cells cells) { first_states_.push_back({state, cells[0]}); });
  for_each_row(folder / "expert_policy.csv.gz", {"action", "probability"},
               [&](int state, Cells cells) { clinicians_.at(state).at(static_cast<int>(cells[0])) = cells[1]; });
  for_each_row(folder / "transitions.csv.gz", {"action", "next_state", "probability"}, [&](int state, Cells cells) {
    transitions_.at(state).at(static_cast<int>(cells[0])).push_back({static_cast<int>(cells[1]), cells[2]});
  });
}

IcuSepsis::Policy IcuSepsis::always(std::span<const int32_t> actions) {
  Policy policy(kStates);
  for (int state = 0; state < kStates; ++state) policy[state].at(actions[state]) = 1;
  return policy;
}

IcuSepsis::Policy IcuSepsis::extreme_policy(Aim aim, double discount) const {
  const double sign = aim == Aim::best ? 1 : -1;
  std::vector<int32_t> actions(kStates);
  fixed_point([&](int state, std::span<const double> values) {
    const double least_share = std::min(kLeastShare, std::ranges::max(clinicians_[state]));
    double extreme = -sign * INFINITY;
    for (int action = 0; action < kActions; ++action) {
      if (clinicians_[state][action] < least_share) continue;
      const double value = action_value(state, action, values, discount);
      if (sign * value <= sign * extreme) continue;
      extreme = value;
      actions[state] = action;
    }
    return extreme;
  });
  return always(actions);
}

double IcuSepsis::value(const Policy& policy, double discount) const {
  const std::vector<double> solved = fixed_point([&](int state, std::span<const double> values) {
    double sum = 0;
    for (int action = 0; action < kActions; ++action) {
      if (policy[state][action] > 0) sum += policy[state][action] * action_value(state, action, values, discount);
    }
    return sum;
  });
  double sum = 0;
  for (const Outcome& first : first_states_) sum += first.probability * solved[first.index];
  return sum;
}

IcuSepsis::Stays IcuSepsis::sample_stays(const Policy& policy, int stays, Random& random) const {
  std::vector<Outcomes> choices(kStates);
  for (int state = 0; state < kStates; ++state) {
    for (int action = 0; action < kActions; ++action) choices[state].push_back({action, policy[state][action]});
  }
  Stays sample{{.inputs = static_cast<int>(feature_names_.size()), .action_count = kActions}};
  rl::Trajectories& episodes = sample.episodes;
  const uint64_t seed = random.bits();
  for (int stay = 0; stay < stays; ++stay) {
    Random own(seed, stay);
    for (int state = draw(first_states_, own); state < kStates;) {
      sample.states.push_back(state);
      episodes.states.append_range(centroid(state));
      episodes.actions.push_back(draw(choices[state], own));
      state = draw(transitions_[state][episodes.actions.back()], own);
      episodes.rewards.push_back(state == kSurvival ? 1 : 0);
    }
    episodes.starts.push_back(static_cast<int32_t>(sample.states.size()));
  }
  return sample;
}

void IcuSepsis::write_stays(const std::filesystem::path& path, const Policy& policy, int stays, Random& random) const {
  const Stays sample = sample_stays(policy, stays, random);
  const rl::Trajectories& episodes = sample.episodes;
  std::vector<std::string> header = {"id", "step", "action", "reward"};
  header.append_range(feature_names_);
  data::CsvWriter writer(path, header);
  writer.write(stays, [&](int64_t stay, data::CsvRows& rows) {
    for (int row = episodes.starts[stay]; row < episodes.starts[stay + 1]; ++row) {
      rows.integer(stay).integer(row - episodes.starts[stay]).integer(episodes.actions[row]);
      rows.number(episodes.rewards[row]).numbers(centroid(sample.states[row])).end_row();
    }
  });
  writer.close();
}

void IcuSepsis::write_states(const std::filesystem::path& path) const {
  data::CsvWriter writer(path, feature_names_);
  writer.write(kStates,
               [&](int64_t state, data::CsvRows& rows) { rows.numbers(centroid(static_cast<int>(state))).end_row(); });
  writer.close();
}

int IcuSepsis::draw(const Outcomes& outcomes, Random& random) {
  while (true) {  // Rounded probabilities may add up to a little under 1.
    double left = random.uniform();
    for (const Outcome& outcome : outcomes) {
      left -= outcome.probability;
      if (left < 0) return outcome.index;
    }
  }
}

double IcuSepsis::action_value(int state, int action, std::span<const double> values, double discount) const {
  double sum = 0;
  for (const Outcome& next : transitions_[state][action]) {
    sum += next.probability * (next.index < kStates ? discount * values[next.index] : next.index == kSurvival);
  }
  return sum;
}

std::span<const float> IcuSepsis::centroid(int state) const {
  return std::span(centroids_).subspan(state * feature_names_.size(), feature_names_.size());
}

}  // namespace titrate::bench
