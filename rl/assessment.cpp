#include "rl/assessment.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/long_work.h"
#include "rl/behaviour.h"
#include "rl/importance.h"

namespace titrate::rl {
namespace {

using stats::Estimate;
using ByDraw = std::vector<double>;

// A few rows of a rare action must not decide FQE's fit. Beyond this its features do the adjusting alone.
constexpr float kMostFqeWeight = 50;
constexpr float kLeastProbability = 1e-6F;
constexpr double kBoundsSlack = 0.01;  // In the return_unit, like the next.
constexpr double kRounding = 1e-4;
// A difference rests on the episodes that left the policy. With few of them the networks stop early and adjust for
// little, and no refit can show that.
constexpr int64_t kDeparturesAnInput = 5;
constexpr int64_t kLeastFeatures = 6;
constexpr int64_t kRowsAFeature = 60;
constexpr double kMostLostRefits = 0.1;
// (z of 97.5% + z of 80%) / (2 z of 97.5%), of the width of a 95% interval.
constexpr double kDetectableShare = (1.96 + 0.8416) / (2 * 1.96);

Estimate interval_of(const ByDraw& values, const std::string& why_undefined) {
  if (std::isnan(values.front())) return Estimate::undefined(why_undefined);
  return stats::percentile_interval(values.front(), {values.begin() + 1, values.end()});
}

Check compare(const ByDraw& first, const ByDraw& second, double effective_size, double unit) {
  Check check{paired_difference(first, second)};
  if (std::isnan(check.difference.low) || effective_size < kLeastEffectiveSize) return check;
  const bool apart = check.difference.low > kAgreementMargin * unit || check.difference.high < -kAgreementMargin * unit;
  check.outcome = apart ? Check::Outcome::failed : Check::Outcome::passed;
  return check;
}

ByDraw mean_returns(const Trajectories& logged, const Draws& draws, double discount) {
  const std::vector<double> returns = logged.returns(discount);
  ByDraw means;
  for (int draw = 0; draw < draws.count(); ++draw) {
    means.push_back(std::inner_product(returns.begin(), returns.end(), draws.of(draw).begin(), 0.0) /
                    static_cast<double>(returns.size()));
  }
  return means;
}

// Scales them to a mean of 1 over the rows that have any, so that FQE's ridge counts in rows.
std::vector<float> fqe_weights(std::vector<float> ratios) {
  double sum = 0;
  for (float& ratio : ratios) sum += ratio = std::min(ratio, kMostFqeWeight);
  const auto rows = static_cast<double>(std::ssize(ratios) - std::ranges::count(ratios, 0.0F));
  for (float& ratio : ratios) ratio = ratio == 0 ? 0 : static_cast<float>(ratio * rows / sum);
  return ratios;
}

double effective_episodes(const Trajectories& logged, std::span<const float> weights) {
  std::vector<double> sums(logged.episodes());
  for (size_t e = 0; e < sums.size(); ++e) {
    sums[e] = std::accumulate(weights.begin() + logged.starts[e], weights.begin() + logged.starts[e + 1], 0.0);
  }
  return effective_size(sums);
}

// The episodes with FQE's features, and the clone's probabilities. Neither needs the other.
std::pair<Trajectories, std::vector<float>> fit_networks(const tensor::Device& device, const Trajectories& logged,
                                                         std::span<const int32_t> policy,
                                                         const AssessmentSettings& settings, std::FILE* progress) {
  std::vector<std::vector<float>> by_row = share_out(settings.stage, 2, {.progress = progress}, [&](const Turn& turn) {
    if (turn.task == 0)
      return with_fqe_features(device, logged, policy, settings.discount, settings.seed, turn.progress).states;
    return action_probabilities({device, clone_behaviour(device, logged, settings.seed, nullptr, turn.stage)},
                                logged.states);
  });
  Trajectories featured = logged;
  featured.inputs = static_cast<int>(std::ssize(by_row[0]) / logged.rows());
  featured.states = std::move(by_row[0]);
  Archive::require(std::ssize(by_row[1]) == logged.rows() * logged.action_count);
  return {std::move(featured), std::move(by_row[1])};
}

}  // namespace

Estimate paired_difference(ByDraw first, const ByDraw& second) {
  std::ranges::transform(first, second, first.begin(), std::minus());
  Estimate found = interval_of(first, "one of the two values was withheld");
  if (std::isnan(found.low)) return found;
  // A least-squares fixed point is biased in a small sample. The refits lie off the estimate as it lies off the truth,
  // so their percentiles would hold that bias twice.
  std::erase_if(first, [](double draw) { return std::isnan(draw); });
  const double bias = std::accumulate(first.begin() + 1, first.end(), 0.0) / (std::ssize(first) - 1) - found.value;
  found.low = std::min(found.low - 2 * bias, found.value);
  found.high = std::max(found.high - 2 * bias, found.value);
  return found;
}

Assessor::Assessor(const tensor::Device& device, const Trajectories& logged, std::span<const int32_t> main_policy,
                   const AssessmentSettings& settings, std::FILE* progress)
    : Assessor(fit_networks(device, logged, main_policy, settings, progress), logged.inputs, settings) {}

Assessor::Assessor(Trajectories featured, std::vector<float> probabilities, int adjusted,
                   const AssessmentSettings& settings)
    : settings_(settings),
      featured_(std::move(featured)),
      probabilities_(std::move(probabilities)),
      adjusted_(adjusted),
      draws_(featured_.episodes(), settings.refits, settings.seed, settings.stage.ranks()),
      unit_(return_unit(featured_, settings.discount)),
      bounds_(return_bounds(featured_, settings.discount, settings.most_steps)) {
  FqeFits fits = refit_last_layer(featured_, std::vector<float>(featured_.rows(), 1), draws_, settings.discount);
  fits.values = draws_.gather(fits.values);
  logged_.fqe = screen_fqe(fits.values);
  logged_.trace = std::move(fits.trace);
  logged_draws_ = std::move(fits.values);
  const ByDraw observed = draws_.gather(mean_returns(featured_, draws_, settings.discount));
  logged_.observed = interval_of(observed, fmt::format("{} episodes were cut off, so their returns are not known",
                                                       std::ranges::count(featured_.cut_off, 1)));
  logged_.fqe_matches_observed = compare(logged_draws_, observed, static_cast<double>(featured_.episodes()), unit_);
}

Assessor Assessor::among(std::span<const int32_t> episodes) const {
  Trajectories part = featured_.select(episodes);
  // Few rows can carry only the leading features.
  const int64_t width = std::min<int64_t>(part.inputs, kLeastFeatures + part.rows() / kRowsAFeature);
  for (int64_t at = 0; at < part.rows() * width; ++at)
    part.states[at] = part.states[at / width * part.inputs + at % width];
  part.states.resize(part.rows() * width);
  part.inputs = static_cast<int>(width);
  return {std::move(part), featured_.pick(std::span(probabilities_), episodes), adjusted_, settings_};
}

Estimate Assessor::screen_fqe(ByDraw& values) const {
  const auto lost = static_cast<double>(std::ranges::count_if(values, [](double value) { return std::isnan(value); }));
  const double excess = std::abs(values.front() - std::clamp(values.front(), bounds_.low, bounds_.high));
  std::string fault;
  if (std::isnan(values.front())) {
    fault = "FQE has not converged";
  } else if (excess > kBoundsSlack * unit_) {
    fault = fmt::format("FQE’s estimate lies outside the returns from {:.3g} to {:.3g} that the rewards allow",
                        bounds_.low, bounds_.high);
  } else if (lost > kMostLostRefits * static_cast<double>(values.size()) &&
             featured_.episodes() >= kLeastEffectiveSize) {
    fault = "FQE has not converged in over a tenth of its refits";
  }
  for (double& value : values) value = fault.empty() ? std::clamp(value, bounds_.low, bounds_.high) : stats::kUndefined;
  return interval_of(values, fault);
}

PolicyValue Assessor::assess(std::span<const int32_t> policy) const {
  stop_if_asked(settings_.stage);
  PolicyValue value{.unsupported = unsupported_share(featured_, probabilities_, policy, settings_.discount)};
  std::vector<float> ratios(featured_.rows());
  for (size_t row = 0; row < ratios.size(); ++row) {
    if (policy[row] != featured_.actions[row]) continue;
    ratios[row] = 1 / std::max(probabilities_[row * featured_.action_count + policy[row]], kLeastProbability);
    value.agreement += 1;
  }
  value.agreement /= static_cast<double>(ratios.size());

  const std::vector<float> weights = fqe_weights(ratios);
  FqeFits fits = refit_last_layer(featured_, weights, draws_, settings_.discount);
  fits.values = draws_.gather(fits.values);
  value.fqe = screen_fqe(fits.values);
  if (value.unsupported > kMostUnsupportedShare) {
    value.fqe = Estimate::undefined(describe_lack_of_support(value.unsupported));
    std::ranges::fill(fits.values, stats::kUndefined);
  }
  value.trace = fits.trace;
  value.fqe_draws = fits.values;
  value.fqe_sample_size = effective_episodes(featured_, weights);
  value.difference = paired_difference(fits.values, logged_draws_);
  value.smallest_detectable = kDetectableShare * (value.difference.high - value.difference.low);

  WeightedValues weighted = weigh_episodes(
      featured_, ratios, {draws_.own_part(fits.values), std::move(fits.coefficients)}, draws_, settings_.discount);
  weighted.wis = draws_.gather(weighted.wis);
  weighted.doubly_robust = draws_.gather(weighted.doubly_robust);
  value.followers = weighted.followers;
  value.effective_sample_size = weighted.effective_sample_size;
  value.wis =
      interval_of(weighted.wis, value.effective_sample_size == 0 ? "no episode follows the policy to its end"
                                                                 : "episodes that follow the policy were cut off");
  ByDraw& robust = weighted.doubly_robust;
  const bool impossible =
      std::abs(robust.front() - std::clamp(robust.front(), bounds_.low, bounds_.high)) > kBoundsSlack * unit_;
  for (double& draw : robust) draw = impossible ? stats::kUndefined : std::clamp(draw, bounds_.low, bounds_.high);
  value.doubly_robust = interval_of(robust, impossible ? "it lies outside the returns that the rewards allow"
                                                       : "it rests on FQE, which was withheld");
  value.wis_matches_fqe = compare(weighted.wis, fits.values, value.effective_sample_size, unit_);
  value.doubly_robust_matches_fqe = compare(robust, fits.values, value.effective_sample_size, unit_);
  judge(value);
  return value;
}

void Assessor::judge(PolicyValue& value) const {
  constexpr Check::Outcome kFailed = Check::Outcome::failed;
  if (std::isnan(value.difference.value)) {
    value.reason = std::isnan(value.fqe.value) ? value.fqe.reason : logged_.fqe.reason;
  } else if (value.agreement == 1) {
    value.reason = "the policy does just what was done, and nothing shows what else would have happened";
    value.smallest_detectable = stats::kUndefined;
  } else if (value.fqe_sample_size < kLeastEffectiveSize) {
    value.reason = "too few episodes show what the policy would do";
  } else if (featured_.episodes() - value.followers < kDeparturesAnInput * adjusted_) {
    value.reason = "too few episodes depart from the policy to adjust for what drove those choices";
  } else if (logged_.fqe_matches_observed.outcome == kFailed) {
    value.reason = "FQE of the logged behaviour does not match its observed return";
  } else if (value.wis_matches_fqe.outcome == kFailed || value.doubly_robust_matches_fqe.outcome == kFailed) {
    value.reason = "the estimators disagree";
  } else if (value.difference.low > kRounding * unit_ || value.difference.high < -kRounding * unit_) {
    value.verdict = value.difference.low > 0 ? Verdict::gain : Verdict::loss;
  } else {
    value.reason = "the difference is no more than chance could explain";
  }
}

}  // namespace titrate::rl
