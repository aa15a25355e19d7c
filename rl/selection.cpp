#include "rl/selection.h"

#include <algorithm>
#include <cmath>

#include "rl/assessment.h"

namespace titrate::rl {
namespace {

constexpr double kPasses = 50;
constexpr double kStepsPerHorizon = 500;
constexpr double kLeastSteps = 3000;
constexpr double kMostSteps = 60000;
// In typical returns, the penalty is two standard errors where those are 0.05, and half of one where they are 0.0125.
constexpr double kPenaltyAVariance = 40;
constexpr int kLengths = 2;
constexpr int kLengthFactor = 4;

}  // namespace

// An advantage is small beside the noise of a return. At the usual rate, and with no warm-up, that noise switched off
// 119 of 128 units for good on ICU-Sepsis, and cost a third of the gain.
QTraining cql_settings(const Trajectories& trajectories, float discount) {
  QTraining settings = QTraining::defaults(Method::cql);
  const int width = hidden_width(trajectories.rows());
  settings.members = 2;
  settings.hidden = {width, width};
  settings.discount = discount;
  settings.rate = {.peak = 0.05F / static_cast<float>(width), .warm_up = 0.2F, .final_share = 0};
  const double wanted = std::max(kPasses * static_cast<double>(trajectories.rows()) / settings.batch,
                                 kStepsPerHorizon * trajectories.horizon(discount));
  settings.steps = 1000 * static_cast<int64_t>(std::ceil(std::clamp(wanted, kLeastSteps, kMostSteps) / 1000));
  return settings;
}

std::vector<float> usual_alphas() { return {1, 0.15F, 0.02F, 0.002F}; }

std::vector<Candidate> compare_candidates(const tensor::Device& device, const QTraining& settings,
                                          std::span<const float> alphas, const Experience& training,
                                          const Experience& held_out, std::FILE* progress) {
  if (!training.has_rows_to_fit(Method::cql) || held_out.trajectories.episodes() < kLeastEffectiveSize ||
      !held_out.has_rows_to_fit(Method::fqe)) {
    return {};
  }
  QTraining trial = settings;
  trial.members = static_cast<int>(alphas.size());
  trial.member_alphas.assign(alphas.begin(), alphas.end());
  std::vector<Candidate> candidates;
  std::vector<std::vector<int32_t>> policies;
  const Trajectories& judging = held_out.trajectories;
  for (int length = 0; length < kLengths && trial.steps > 0; ++length, trial.steps /= kLengthFactor) {
    const TrainedQ trained = train_q(device, trial, training, {Trajectories()}, progress);
    const std::vector<float> values = nn::MlpPredictor(device, trained.networks).member_outputs(judging.states);
    const size_t size = values.size() / alphas.size();
    for (size_t member = 0; member < alphas.size(); ++member) {
      candidates.push_back({alphas[member], trial.steps});
      policies.push_back(
          best_actions(std::span(values).subspan(member * size, size), judging.action_count, held_out.allowed));
    }
  }
  const Assessor assessor(
      device, judging, policies.front(),
      {.discount = settings.discount, .refits = 100, .seed = settings.seed, .stage = settings.stage});
  const double unit = typical_return(judging, settings.discount);
  std::vector<double> first;
  for (size_t c = 0; c < candidates.size(); ++c) {
    const PolicyValue found = assessor.assess(policies[c]);
    if (c == 0) first = found.fqe_draws;
    candidates[c].value = found.fqe.value;
    const stats::Estimate lead = paired_difference(found.fqe_draws, first);
    const double error = (lead.high - lead.low) / (2 * 1.96);
    candidates[c].score = lead.value - kPenaltyAVariance * error * error / unit;
  }
  return candidates;
}

Candidate best_candidate(std::span<const Candidate> candidates) {
  return std::ranges::max(candidates, {}, [](const Candidate& one) { return one.score > 0 ? one.score : 0; });
}

}  // namespace titrate::rl
