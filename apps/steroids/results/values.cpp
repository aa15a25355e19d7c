// What each policy is worth, overall and in subgroups, and the verdict.

#include <algorithm>
#include <cmath>

#include "apps/report/aggregates.h"
#include "apps/steroids/results.h"
#include "apps/steroids/subgroups.h"
#include "base/progress.h"
#include "base/random.h"
#include "model/evaluation.h"
#include "model/policy_value.h"

namespace titrate::steroids {
namespace {

using model::Json;
using Actions = std::vector<int32_t>;

constexpr double kUsualDose = 200;

bool is_too_few(size_t patients) { return static_cast<double>(patients) < rl::kLeastEffectiveSize; }

stats::Estimate too_few() {
  return stats::Estimate::undefined(fmt::format("fewer than {} patients", rl::kLeastEffectiveSize));
}

rl::PolicyValue no_value() {
  return {.fqe = too_few(),
          .wis = too_few(),
          .doubly_robust = too_few(),
          .effective_sample_size = stats::kUndefined,
          .fqe_sample_size = stats::kUndefined,
          .agreement = stats::kUndefined,
          .unsupported = stats::kUndefined,
          .difference = too_few(),
          .wis_matches_fqe = {too_few()},
          .doubly_robust_matches_fqe = {too_few()},
          .reason = too_few().reason};
}

// One site's held-out patients under one reward.
class Trial {
 public:
  Trial(const Findings& findings, size_t site, bool shaped, const model::Context& context)
      : findings_(findings), site_(findings.sites[site]), advice_(findings.advice[site]), seed_(context.seed) {
    if (is_too_few(advice_.stays.size())) return;
    const Settings& settings = findings.settings;
    episodes_ = model::episodes_to_assess(tabulate(site_, advice_.stays, findings.inputs, settings.reward_with(shaped)),
                                          settings.protocol.actions());
    assessor_.emplace(
        context.device(), episodes_, subject(),
        rl::AssessmentSettings{settings.gamma, settings.refits, settings.protocol.most_steps(), seed_, context.stage});
  }

  Json values() const {
    Json policies = Json::object();
    for (const auto& [key, actions] : rivals()) policies.set(key, model::to_json(assess(actions)));
    const rl::LoggedValue logged = assessor_ ? assessor_->logged() : rl::LoggedValue{too_few(), too_few(), {too_few()}};
    return Json::object({{"clinicians", model::to_json(logged)}, {"policies", policies}});
  }

  Json verdict() const { return in_survival(assess(subject()), advice_.stays); }

  Json subgroup(const data::Grouping& grouping, int level) const {
    std::vector<int32_t> episodes;
    std::vector<int32_t> stays;
    for (int32_t episode = 0; episode < std::ssize(advice_.stays); ++episode) {
      const int32_t s = advice_.stays[episode];
      if (grouping.level_of(site_.record, site_.record.stays[s], quantities_of(site_.courses[s])) != level) continue;
      episodes.push_back(episode);
      stays.push_back(s);
    }
    if (is_too_few(stays.size())) return in_survival(no_value(), stays);
    return in_survival(assessor_->among(episodes).assess(episodes_.pick(std::span(subject()), episodes)), stays);
  }

 private:
  const Actions& subject() const { return advice_.policies[findings_.subject()].actions; }

  rl::PolicyValue assess(const Actions& actions) const {
    if (!assessor_) return no_value();
    rl::PolicyValue value = assessor_->assess(actions);
    if (value.followers < report::kSmallestGroup) {
      value.wis = value.wis_matches_fqe.difference = stats::Estimate::undefined(
          fmt::format("fewer than {} patients got the policy’s dose at every step", report::kSmallestGroup));
    }
    return value;
  }

  std::vector<std::pair<std::string_view, Actions>> rivals() const {
    const Protocol& protocol = findings_.inputs.protocol();
    const size_t rows = subject().size();
    Actions by_lot(rows);
    std::ranges::generate(by_lot, [&, random = Random(seed_)] mutable { return random.below(protocol.actions()); });
    return {{kPolicyKeys[0], advice_.policies[0].actions},
            {kPolicyKeys[1], advice_.policies[1].actions},
            {"imitation", assessor_ ? rl::best_actions(assessor_->probabilities(), protocol.actions()) : Actions()},
            {"never", Actions(rows, 0)},
            {"always", Actions(rows, protocol.action_of(kUsualDose))},
            {"random", by_lot}};
  }

  // A life saved turns -1 into 1 at the last step, so it adds twice that step's discount to the value.
  Json in_survival(const rl::PolicyValue& value, std::span<const int32_t> stays) const {
    double worth = 0;
    for (const int32_t s : stays) worth += 2 * std::pow(findings_.settings.gamma, site_.courses[s].steps.size() - 1);
    worth /= 100 * static_cast<double>(stays.size());  // Of one point.
    const auto [gain, low, high, reason] = value.difference;
    return Json::object(
               {{"patients", stays.size()},
                {"difference", model::to_json(value.difference)},
                {"survival_points", model::to_json(stats::Estimate{gain / worth, low / worth, high / worth, reason})},
                {"smallest_detectable_points", value.smallest_detectable / worth}})
        .merge(model::describe_verdict(value));
  }

  const Findings& findings_;
  const Site& site_;
  const Advice& advice_;
  uint64_t seed_;
  rl::Trajectories episodes_;
  std::optional<rl::Assessor> assessor_;
};

}  // namespace

Json summarise_values(const Findings& findings, const model::Context& context) {
  Progress progress(context.progress, "valuing", std::ssize(findings.sites), "sites");
  std::vector<Trial> trials;
  Json values = Json::array();
  Json verdicts = Json::array();
  for (size_t site = 0; site < findings.sites.size(); ++site) {
    const Trial& trial = trials.emplace_back(findings, site, false, context);
    verdicts.push(trial.verdict());
    values.push(
        Json::object({{"terminal", trial.values()}, {"shaped", Trial(findings, site, true, context).values()}}));
    progress.update(static_cast<int64_t>(site) + 1);
  }
  Json subgroups = Json::array();
  for (const data::Grouping& grouping : findings.groupings) {
    Json levels = Json::array();
    for (int level = 0; level < std::ssize(grouping.levels()); ++level) {
      Json sites = Json::array();
      for (const Trial& trial : trials) sites.push(trial.subgroup(grouping, level));
      levels.push(Json::object({{"name", grouping.levels()[level]}, {"sites", sites}}));
    }
    subgroups.push(Json::object({{"name", grouping.name()}, {"levels", levels}}));
  }
  progress.finish();
  return Json::object({{"verdicts", verdicts}, {"values", values}, {"subgroups", subgroups}});
}

}  // namespace titrate::steroids
