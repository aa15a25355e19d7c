#include "model/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "model/episodes.h"
#include "model/networks.h"
#include "rl/behaviour.h"
#include "rl/fqe.h"
#include "rl/fqe_outputs.h"
#include "rl/selection.h"

namespace titrate::model {
namespace {

std::string kind_of(rl::Method method) {
  if (method == rl::Method::cql) return "cql";
  return method == rl::Method::sarsa ? "sarsa" : "fqe";
}

bool chooses_by_fqe(const PolicySettings& settings) { return settings.method == rl::Method::cql && !settings.paper; }

// Stopping early on the Bellman error would cut FQE short before rewards have travelled back to the first states.
double default_validation(const PolicySettings& settings) {
  if (settings.method == rl::Method::fqe) return 0;
  return settings.paper || settings.method == rl::Method::cql ? 0.2 : 0.1;
}

int count_actions(const data::Table& table, const PolicySettings& settings) {
  const int of_policy = settings.policy ? static_cast<int>(settings.policy->outputs().size()) : 0;
  if (!settings.actions) return std::max(logged_action_count(table), of_policy);
  const int count = *settings.actions;
  if (count < of_policy) throw InputError("--actions is {}, but the policy has {}", count, of_policy);
  const auto beyond = std::ranges::find_if(table.action, [&](int32_t action) { return action >= count; });
  if (beyond == table.action.end()) return count;
  throw InputError("{}, column action: {} is out of range; with --actions {} they run from 0 to {}",
                   place_of_row(table, beyond - table.action.begin()), *beyond, count, count - 1);
}

rl::QTraining resolve(const PolicySettings& settings, const rl::Trajectories& episodes, uint64_t seed) {
  rl::QTraining training =
      settings.paper ? rl::QTraining::published(settings.method) : rl::QTraining::defaults(settings.method);
  if (chooses_by_fqe(settings)) training = rl::cql_settings(episodes, settings.gamma.value_or(training.discount));
  if (settings.policy)
    training = rl::fqe_settings(episodes, settings.gamma.value_or(settings.policy->parts().gamma), seed);
  training.steps = settings.steps.value_or(training.steps);
  training.batch = settings.batch.value_or(training.batch);
  training.rate.peak = settings.learning_rate.value_or(training.rate.peak);
  training.discount = settings.gamma.value_or(training.discount);
  training.alpha = settings.alpha.value_or(training.alpha);
  training.members = settings.members.value_or(training.members);
  training.seed = seed;
  training.check();
  return training;
}

Json describe_settings(const rl::QTraining& training, bool paper, double validation) {
  Json settings = Json::object({{"preset", paper ? "paper" : "default"},
                                {"seed", training.seed},
                                {"steps", training.steps},
                                {"batch", training.batch},
                                {"learning_rate", training.rate.peak},
                                {"gamma", training.discount},
                                {"validation", validation},
                                {"ensemble", training.members}});
  if (training.method == rl::Method::cql) settings.set("alpha", training.alpha);
  return settings;
}

// Sets the penalty and the length of `training` to those that do best on the held-out episodes of `all`.
Json choose_settings(const tensor::Device& device, const rl::Experience& all, const Split& split,
                     std::optional<float> alpha, std::FILE* progress, rl::QTraining& training) {
  const rl::Trajectories& episodes = all.trajectories;
  const std::vector<rl::Candidate> candidates = rl::compare_candidates(
      device, training, alpha ? std::vector{*alpha} : rl::usual_alphas(),
      {episodes.select(split.training), {}, episodes.pick(all.allowed, split.training)},
      {episodes.select(split.validation), {}, episodes.pick(all.allowed, split.validation)}, progress);
  Json described = Json::array();
  for (const rl::Candidate& candidate : candidates) {
    described.push(Json::object({{"alpha", candidate.alpha},
                                 {"steps", candidate.steps},
                                 {"fqe", candidate.value},
                                 {"score", candidate.score}}));
  }
  if (candidates.empty()) return described;
  const rl::Candidate best = rl::best_candidate(candidates);
  training.alpha = best.alpha;
  training.steps = best.steps;
  return described;
}

}  // namespace

std::unique_ptr<PolicyModel> fit_policy(const data::Table& table, const PolicySettings& settings,
                                        const Context& context) {
  if (settings.method == rl::Method::cloning || (settings.method == rl::Method::fqe) != (settings.policy != nullptr)) {
    throw std::invalid_argument("fit_policy: the method is CQL or SARSA, or FQE with a policy");
  }
  require_learnable(table);
  const int action_count = count_actions(table, settings);
  const double share = settings.validation.value_or(default_validation(settings));
  // Once its settings are chosen, CQL learns from every id.
  const Split split = split_by_id(table, chooses_by_fqe(settings) ? 0 : share, context.seed);
  const std::vector<int32_t> training_rows = rows_of(table, split.training);
  Recipe recipe = state_recipe(settings.paper);
  recipe.withheld = features_of_few_ids(table, training_rows);
  Preprocessor preprocessor(recipe, single_rows(Rows::of(table)), training_rows);
  rl::Trajectories training = to_trajectories(table, preprocessor, action_count, split.training);
  rl::Trajectories validation = to_trajectories(table, preprocessor, action_count, split.validation);
  require_transitions(table, training);

  rl::QTraining resolved = resolve(settings, training, context.seed);
  resolved.stage = context.stage;
  const tensor::Device device = context.device();
  const std::vector<int32_t> untried = training.untried_actions();
  std::string caveat;
  if (!untried.empty()) {
    caveat = fmt::format("training had no row with action {}, so its Q value means nothing{}",
                         fmt::join(untried, " or "), settings.policy ? "" : " and it is never chosen");
  }

  std::vector<int32_t> training_policy;
  std::vector<int32_t> validation_policy;
  rl::FqeOutputs outputs;
  if (settings.policy) {
    const std::vector<int32_t> actions =
        blaming(table.file, [&] { return settings.policy->actions_among(table.feature_names, Rows::of(table)); });
    training_policy = pick(actions, training_rows);
    validation_policy = pick(actions, rows_of(table, split.validation));
    const nn::MlpPredictor clone(device, rl::clone_behaviour(device, training, context.seed, nullptr, context.stage));
    const double unsupported = rl::unsupported_share(training, rl::action_probabilities(clone, training.states),
                                                     training_policy, resolved.discount);
    if (unsupported > rl::kMostUnsupportedShare) {
      caveat = "these values are guesses: " + rl::describe_lack_of_support(unsupported);
    }
    outputs = rl::FqeOutputs::suiting(training, training_policy);
    training = outputs.relabel(std::move(training), training_policy);
    validation = outputs.relabel(std::move(validation), validation_policy);
  }

  std::optional<nn::MlpEnsemble> clone;
  std::vector<uint8_t> allowed;
  std::vector<uint8_t> allowed_held_out;
  const float support = settings.support.value_or(rl::kDefaultSupport);
  if (settings.method == rl::Method::cql && (!settings.paper || settings.support)) {
    clone = rl::clone_behaviour(device, training, context.seed, context.progress, context.stage);
    const nn::MlpPredictor predictor(device, *clone);
    const auto allowed_in = [&](const rl::Trajectories& episodes) {
      return rl::supported_actions(rl::action_probabilities(predictor, episodes.states), action_count, support,
                                   untried);
    };
    allowed = allowed_in(training);
    allowed_held_out = allowed_in(validation);
  }
  Json run = Json::object({{"rows", table.rows}});
  if (chooses_by_fqe(settings) && share > 0) {
    run.set("candidates", choose_settings(device, {training, {}, allowed}, split_by_id(table, share, context.seed),
                                          settings.alpha, context.progress, resolved));
  }

  rl::TrainedQ trained = rl::train_q(device, resolved, {training, training_policy, allowed},
                                     {validation, validation_policy, allowed_held_out}, context.progress);
  Description description{kind_of(settings.method),
                          table.feature_names,
                          q_names(action_count),
                          describe_settings(resolved, settings.paper, share),
                          run.merge(describe_run(split, trained.history)),
                          caveat};
  description.background = summarize_rows(table);
  description.range = TrainingRange::of(table);
  return std::make_unique<PolicyModel>(
      std::move(description),
      PolicyModel::Parts{std::move(preprocessor), std::move(trained.networks), resolved.discount, settings.policy,
                         outputs.divided, untried, std::move(clone), support},
      device);
}

}  // namespace titrate::model
