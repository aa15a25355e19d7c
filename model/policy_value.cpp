#include "model/policy_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "model/episodes.h"
#include "model/evaluation.h"
#include "model/split.h"

namespace titrate::model {
namespace {

std::vector<int32_t> all_sequences(const data::Table& table) { return split_by_id(table, 0, 0).training; }

Json describe(const std::vector<rl::TracePoint>& trace) {
  std::vector<int64_t> sweeps;
  std::vector<float> values;
  for (const rl::TracePoint& point : trace) {
    sweeps.push_back(point.sweeps);
    values.push_back(static_cast<float>(point.value));
  }
  return Json::object({{"steps", sweeps}, {"values", values}});
}

Json describe(const rl::Check& check) {
  constexpr std::array kOutcomes = {"passed", "failed", "no vote"};
  return Json::object(
      {{"difference", to_json(check.difference)}, {"outcome", kOutcomes.at(static_cast<size_t>(check.outcome))}});
}

// The levels of a column of a few whole numbers, which may be codes; none for any other, or for a flag.
std::set<float> codes_in(const data::Table& table, int64_t column) {
  constexpr size_t kMostLevels = 64;
  std::set<float> levels;
  for (int64_t row = 0; row < table.rows; ++row) {
    const float value = table.row(row)[column];
    if (std::isnan(value)) continue;
    levels.insert(value);
    if (value != std::round(value) || levels.size() > kMostLevels) return {};
  }
  return levels.size() > 2 ? levels : std::set<float>();
}

}  // namespace

data::Table with_code_indicators(data::Table table) {
  constexpr size_t kMostIndicators = 256;
  std::vector<std::pair<int64_t, float>> indicators;
  for (int64_t column = 0; column < table.width(); ++column) {
    const std::set<float> levels = codes_in(table, column);
    if (indicators.size() + levels.size() > kMostIndicators) continue;
    for (const float level : levels) indicators.emplace_back(column, level);
  }
  data::GrowingArray<float> features;
  for (int64_t row = 0; row < table.rows; ++row) {
    features.append(table.row(row));
    for (const auto& [column, level] : indicators) *features.extend(1) = table.row(row)[column] == level ? 1 : 0;
  }
  for (const auto& [column, level] : indicators) {
    table.feature_names.push_back(fmt::format("{}={}", table.feature_names[column], level));
  }
  table.features = std::move(features);
  return table;
}

Json to_json(const rl::LoggedValue& value) {
  return Json::object({{"observed", to_json(value.observed)},
                       {"fqe", to_json(value.fqe)},
                       {"fqe_matches_observed", describe(value.fqe_matches_observed)},
                       {"trace", describe(value.trace)}});
}

Json describe_verdict(const rl::PolicyValue& value) {
  constexpr std::array kVerdicts = {"gain", "loss", "cannot tell"};
  return Json::object({{"verdict", kVerdicts.at(static_cast<size_t>(value.verdict))},
                       {"reason", value.reason.empty() ? Json() : Json(value.reason)}});
}

Json to_json(const rl::PolicyValue& value) {
  return Json::object({{"fqe", to_json(value.fqe)},
                       {"wis", to_json(value.wis)},
                       {"dr", to_json(value.doubly_robust)},
                       {"effective_sample_size", value.effective_sample_size},
                       {"fqe_sample_size", value.fqe_sample_size},
                       {"agreement", value.agreement},
                       {"unsupported", value.unsupported},
                       {"difference", to_json(value.difference)},
                       {"smallest_detectable", value.smallest_detectable},
                       {"wis_matches_fqe", describe(value.wis_matches_fqe)},
                       {"dr_matches_fqe", describe(value.doubly_robust_matches_fqe)},
                       {"trace", describe(value.trace)}})
      .merge(describe_verdict(value));
}

rl::Trajectories episodes_to_assess(const data::Table& table, int action_count) {
  const std::vector<int32_t> sequences = all_sequences(table);
  const Preprocessor preprocessor(state_recipe(/*paper=*/false), single_rows(Rows::of(table)),
                                  rows_of(table, sequences));
  rl::Trajectories episodes = to_trajectories(table, preprocessor, action_count, sequences);
  require_transitions(table, episodes);
  return episodes;
}

Json evaluate_policy(const data::Table& table, std::span<const int32_t> actions, rl::AssessmentSettings settings,
                     const Context& context) {
  const std::vector<int32_t> chosen = pick(actions, rows_of(table, all_sequences(table)));
  const rl::Trajectories episodes =
      episodes_to_assess(table, std::max(logged_action_count(table), std::ranges::max(chosen) + 1));
  settings.seed = context.seed;
  settings.stage = context.stage;
  const rl::Assessor assessor(context.device(), episodes, chosen, settings, context.progress);
  const rl::PolicyValue policy = assessor.assess(chosen);
  return Json::object({{"policy", to_json(policy)},
                       {"logged", to_json(assessor.logged())},
                       {"difference", to_json(policy.difference)},
                       {"assumption", kNoHiddenConfounding},
                       {"gamma", settings.discount},
                       {"episodes", episodes.episodes()},
                       {"refits", settings.refits},
                       {"fqe_traces", Json::object({{"policy", describe(policy.trace)},
                                                    {"logged", describe(assessor.logged().trace)}})}});
}

}  // namespace titrate::model
