#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace titrate::rl {

// Logged episodes, end to end, on the host. A row is a state, the action taken there and the reward that followed.
//
// An episode ends at its last row unless it was cut off. The last row of one that was cut off has no next state, so
// no value is fitted to it: it is the state from which the row before it bootstraps, and its reward is not used.
struct Trajectories {
  int inputs = 0;
  int action_count = 0;
  std::vector<int32_t> starts = {0};  // [episodes + 1]: each episode's first row, and then the number of rows.
  std::vector<float> states;          // [rows, inputs], imputed and scaled.
  std::vector<int32_t> actions;       // [rows]
  std::vector<float> rewards;         // [rows]
  std::vector<uint8_t> cut_off;       // [episodes]; may be left empty if none was.

  int64_t episodes() const { return static_cast<int64_t>(starts.size()) - 1; }
  int64_t rows() const { return starts.back(); }
  bool is_cut_off(int64_t episode) const { return !cut_off.empty() && cut_off[episode] != 0; }

  // A copy of these episodes, in this order.
  Trajectories select(std::span<const int32_t> chosen) const;
  // Likewise of `values`, which has one or more for each row.
  template <class T>
  std::vector<T> pick(std::span<const T> values, std::span<const int32_t> chosen) const {
    const int64_t width = std::ssize(values) / rows();
    std::vector<T> picked;
    for (const int32_t episode : chosen) {
      picked.insert(picked.end(), values.begin() + starts.at(episode) * width,
                    values.begin() + starts.at(episode + 1) * width);
    }
    return picked;
  }

  // [rows]: the row of the next state, or -1 at an episode's last row.
  std::vector<int32_t> next_rows() const;
  // The rows whose outcome is known: all but the last of each episode that was cut off.
  std::vector<int32_t> transition_rows() const;
  // The actions that no row with a known outcome takes, in rising order.
  std::vector<int32_t> untried_actions() const;
  // [episodes]: each one's discounted sum of rewards; NaN for one that was cut off.
  std::vector<double> returns(double discount) const;
  // The discounted number of steps ahead, if each ends the episode as often as the logged ones do. It may be infinite.
  double horizon(double discount) const;

  // Throws std::invalid_argument for sizes that do not agree, an empty episode or an action out of range.
  void check() const;
  // Likewise, unless `policy` holds an action for each row.
  void check_policy(std::span<const int32_t> policy) const;
};

// The least and the greatest return that any run of the logged rewards can add up to.
struct ReturnBounds {
  double low = 0;
  double high = 0;
};
ReturnBounds return_bounds(const Trajectories& trajectories, double discount, std::optional<int> most_steps = {});

// Episodes to fit a network on, and some by lot to stop it early. A small log is fitted whole.
struct EpisodeSplit {
  std::vector<int32_t> fitted;
  std::vector<int32_t> held_out;
};
EpisodeSplit split_episodes(const Trajectories& trajectories, uint64_t seed);

// The root mean square, over rows, of the discounted rewards logged from there on; 1 if they are all 0.
double typical_return(const Trajectories& trajectories, double discount);
// The power of two nearest to it, so that scaling by it loses nothing.
double return_unit(const Trajectories& trajectories, double discount);

}  // namespace titrate::rl
