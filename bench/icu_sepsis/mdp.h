#pragma once

// ICU-Sepsis (Choudhary, Gupta and Thomas, 2024): sepsis treatment as a tabular MDP, estimated from MIMIC-III.
// Any policy's value in it can be computed exactly.

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/random.h"
#include "rl/trajectories.h"

namespace titrate::bench {

class IcuSepsis {
 public:
  static constexpr int kStates = 713;  // Of living patients. Entering any other ends the stay.
  static constexpr int kActions = 25;

  // [kStates]: the probability of each action.
  using Policy = std::vector<std::array<double, kActions>>;
  enum class Aim { best, worst };

  // The folder holds transitions, initial_distribution, expert_policy and state_centroids, each as .csv.gz.
  explicit IcuSepsis(const std::filesystem::path& folder);

  const Policy& clinicians() const { return clinicians_; }
  static Policy always(std::span<const int32_t> actions);
  // Among each state's likeliest action and those that clinicians take at least a tenth of the time.
  Policy extreme_policy(Aim aim, double discount) const;

  // The expected discounted return. A stay's last step pays 1 if the patient survives.
  double value(const Policy& policy, double discount) const;

  struct Stays {
    rl::Trajectories episodes;    // With each state's centroid as the features.
    std::vector<int32_t> states;  // [rows]
  };
  Stays sample_stays(const Policy& policy, int stays, Random& random) const;
  // [kStates, features]
  std::span<const float> centroids() const { return centroids_; }

  // A TRAJECTORIES file, with each state's centroid as the features.
  void write_stays(const std::filesystem::path& path, const Policy& policy, int stays, Random& random) const;
  // A TABLE with one row a state, in order.
  void write_states(const std::filesystem::path& path) const;

 private:
  struct Outcome {
    int index;  // Of a state or an action.
    double probability;
  };
  using Outcomes = std::vector<Outcome>;

  static int draw(const Outcomes& outcomes, Random& random);
  double action_value(int state, int action, std::span<const double> values, double discount) const;
  std::span<const float> centroid(int state) const;

  Outcomes first_states_;
  std::vector<std::array<Outcomes, kActions>> transitions_;
  Policy clinicians_;
  std::vector<std::string> feature_names_;
  std::vector<float> centroids_;  // [kStates, features]
};

}  // namespace titrate::bench
