#include "apps/steroids/folds.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "data/study/simulation.h"

namespace titrate::steroids {
namespace {

constexpr int64_t kLeastTrainingStays = 80;
constexpr int64_t kLeastOfAnOutcome = 10;

void require_enough(const Site& site, const Fold& fold) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(
        "{}: the cohort is too small to learn from: of its {} stays, {}; --cohort-only works on any number",
        site.folder.string(), site.members().size(), cause);
  };
  const int64_t stays = std::ssize(fold.training);
  const int64_t deaths = std::ranges::count_if(fold.training, [&](int32_t s) { return site.courses[s].died; });
  if (stays < kLeastTrainingStays) {
    refuse(fmt::format("{} are for training, and the least is {}", stays, kLeastTrainingStays));
  }
  if (std::min(deaths, stays - deaths) < kLeastOfAnOutcome) {
    refuse(fmt::format("those for training have {} deaths and {} survivors, and the least is {} of each", deaths,
                       stays - deaths, kLeastOfAnOutcome));
  }
  if (fold.held_out.empty()) refuse("none is held out");
}

model::Description describe(const Site& site, const Inputs& inputs, const model::PolicyModel& policy,
                            const data::Table& training) {
  model::Description description{"steroids", inputs.columns(), policy.outputs(), policy.description().settings};
  description.caveat = "for research only: this is not a prescription, and has not been validated for care";
  if (data::is_simulated(site.record)) description.caveat += "; this policy was learned from SIMULATED patients";
  if (inputs.protocol().paper) {
    description.caveat +=
        "; under the paper's preset it learned from states that overlap the dose, which no bedside has";
  }
  description.background = model::summarize_rows(training);
  return description;
}

}  // namespace

std::vector<Fold> make_folds(const Site& site, const Settings& settings, uint64_t seed) {
  const std::vector<int32_t> members = site.members();
  std::vector<data::Stay> stays;
  stays.reserve(members.size());
  for (const int32_t s : members) stays.push_back(site.record.stays[s]);
  std::vector<Fold> folds(settings.fold_count());
  std::vector<int> held_out_in = data::fold_patients(stays, settings.fold_count(), seed);
  if (folds.size() == 1) {
    std::ranges::transform(data::split_patients(stays, site.record.extra_columns, settings.single_split(), seed),
                           held_out_in.begin(), [](data::Part part) { return part == data::Part::test ? 0 : -1; });
  }
  for (int k = 0; k < std::ssize(folds); ++k) {
    for (size_t m = 0; m < members.size(); ++m) {
      (held_out_in[m] == k ? folds[k].held_out : folds[k].training).push_back(members[m]);
    }
    require_enough(site, folds[k]);
  }
  return folds;
}

Lesson learn(const Site& site, std::span<const int32_t> training, const Settings& settings,
             std::span<const Reward> rewards, const model::Context& context) {
  const Inputs inputs = settings.inputs();
  const data::Table raw = tabulate(site, training, inputs, {});
  Lesson lesson{learn_state(raw, inputs, settings.fixed_state, context.seed)};
  model::PolicySettings cql = settings.cql;
  cql.gamma = settings.gamma;
  for (const Reward& reward : rewards) {
    const auto policy =
        learn_policy(lesson.state.apply(tabulate(site, training, inputs, reward)), inputs.protocol(), cql, context);
    lesson.policies.emplace_back(
        describe(site, inputs, *policy, raw),
        SteroidModel::Parts{settings.declarations, inputs, reward, lesson.state.filler, policy});
  }
  return lesson;
}

PackedLesson pack(const Lesson& lesson) {
  return {lesson.state.lasso, {std::from_range, lesson.policies | std::views::transform(model::pack_model)}};
}

Lesson unpack(const PackedLesson& packed, const model::DeviceOpener& device) {
  std::vector<SteroidModel> policies;
  policies.reserve(packed.second.size());
  for (const model::PackedModel& policy : packed.second) {
    policies.push_back(dynamic_cast<const SteroidModel&>(*model::unpack_model(policy, device)));
  }
  const SteroidModel::Parts& first = policies.at(0).parts();
  return {{first.filler, packed.first, first.policy->features()}, std::move(policies)};
}

void Advice::add(const Site& site, std::span<const int32_t> held_out, const Lesson& lesson) {
  stays.append_range(held_out);
  folds.resize(stays.size(), folds.empty() ? 0 : folds.back() + 1);
  policies.resize(lesson.policies.size());
  const data::Table table = tabulate(site, held_out, lesson.policies.front().parts().inputs, {});
  for (size_t p = 0; p < policies.size(); ++p) {
    const model::PolicyModel& policy = *lesson.policies[p].parts().policy;
    const std::vector<float> states = lesson.policies[p].policy_states(model::Rows::of(table));
    const model::Rows rows{states, static_cast<int>(policy.features().size())};
    const std::vector<int32_t> actions = policy.actions(rows, policy.predict(rows));
    const std::vector<float> shares = policy.logged_probabilities(rows);
    policies[p].actions.append_range(actions);
    for (size_t row = 0; row < actions.size(); ++row) {
      policies[p].support.push_back(shares[row * policy.outputs().size() + actions[row]]);
    }
  }
}

}  // namespace titrate::steroids
