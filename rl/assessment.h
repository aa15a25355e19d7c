#pragma once

// What logged episodes say about a policy: three estimates of its value, their checks, and a verdict.

#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/stage.h"
#include "rl/draws.h"
#include "rl/fqe.h"
#include "rl/trajectories.h"
#include "stats/bootstrap.h"
#include "tensor/device.h"

namespace titrate::rl {

// An estimator with a smaller effective sample size is shown, but has no vote.
inline constexpr double kLeastEffectiveSize = 30;
// Two estimates of one value disagree if the whole interval of their difference lies further than this from 0, in
// the return_unit.
inline constexpr double kAgreementMargin = 0.02;

struct AssessmentSettings {
  float discount = 0.99F;
  int refits = 200;
  std::optional<int> most_steps;  // If no episode can be longer, which narrows the returns that are possible.
  uint64_t seed = 0;
  Stage stage;  // Its ranks share the refits out, so all make the same calls.
};

// Two estimates that should be the same.
struct Check {
  enum class Outcome { passed, failed, no_vote };

  stats::Estimate difference;
  Outcome outcome = Outcome::no_vote;
};

struct LoggedValue {
  stats::Estimate observed;
  stats::Estimate fqe;
  Check fqe_matches_observed;
  std::vector<TracePoint> trace;
};

enum class Verdict { gain, loss, cannot_tell };

struct PolicyValue {
  // The expected discounted return from the logged first states.
  stats::Estimate fqe;
  stats::Estimate wis;
  stats::Estimate doubly_robust;
  std::vector<TracePoint> trace;
  std::vector<double> fqe_draws;

  int64_t followers = 0;             // The episodes that follow the policy to their end.
  double effective_sample_size = 0;  // Of those, behind the last two estimates.
  double fqe_sample_size = 0;        // The same for FQE, which uses single steps.
  double agreement = 0;              // The share of rows at which the policy takes the logged action.
  double unsupported = 0;            // See unsupported_share.

  stats::Estimate difference;  // FQE of the policy less FQE of the logged behaviour.
  // The true difference that would be found four times in five.
  double smallest_detectable = stats::kUndefined;
  Check wis_matches_fqe;
  Check doubly_robust_matches_fqe;
  Verdict verdict = Verdict::cannot_tell;
  std::string reason;  // Why the data cannot tell.
};

// Of two estimates on the same Draws.
stats::Estimate paired_difference(std::vector<double> first, const std::vector<double>& second);

// Holds what all policies share: a clone of the logged behaviour, FQE's hidden layers and the bootstrap draws.
// A `policy` holds the policy's action at each row.
class Assessor {
 public:
  // FQE's hidden layers are fitted for `main_policy`. Throws InputError if no row has a known outcome.
  Assessor(const tensor::Device& device, const Trajectories& logged, std::span<const int32_t> main_policy,
           const AssessmentSettings& settings, std::FILE* progress = nullptr);

  // The same networks on some of the episodes, such as a subgroup.
  Assessor among(std::span<const int32_t> episodes) const;

  const LoggedValue& logged() const { return logged_; }
  // [rows, actions], by the clone.
  const std::vector<float>& probabilities() const { return probabilities_; }

  PolicyValue assess(std::span<const int32_t> policy) const;

 private:
  Assessor(Trajectories featured, std::vector<float> probabilities, int adjusted, const AssessmentSettings& settings);
  Assessor(std::pair<Trajectories, std::vector<float>> fitted, int adjusted, const AssessmentSettings& settings)
      : Assessor(std::move(fitted.first), std::move(fitted.second), adjusted, settings) {}

  // Sets what is impossible to NaN, and says why if the sample's own value is.
  stats::Estimate screen_fqe(std::vector<double>& values) const;
  void judge(PolicyValue& value) const;

  AssessmentSettings settings_;
  Trajectories featured_;
  std::vector<float> probabilities_;
  int adjusted_;  // The inputs of a logged state.
  Draws draws_;
  double unit_;
  ReturnBounds bounds_;
  std::vector<double> logged_draws_;  // FQE's.
  LoggedValue logged_;
};

}  // namespace titrate::rl
