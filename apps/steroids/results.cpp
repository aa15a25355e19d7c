#include "apps/steroids/results.h"

#include <algorithm>
#include <array>

#include "apps/report/aggregates.h"
#include "apps/report/common_results.h"
#include "data/study/simulation.h"
#include "model/policy_value.h"

namespace titrate::steroids {
namespace {

using model::Json;

// clang-format off
constexpr auto kPublished = std::to_array<report::PublishedFigure>({
    {"Patients", "/sites/{site}/patients", 0, false, {3070, 372}},
    {"Died in hospital", "/characteristics/0/sites/{site}/share", 1, true, {0.386, 0.323}},
    {"Median age, years", "/characteristics/2/sites/{site}", 0, false, {66, 63}},
    {"Median SOFA", "/characteristics/5/sites/{site}", 0, false, {6, 9}},
    {"Treated on the first day: clinicians", "/dosing/{site}/clinicians/days/0/treated", 1, true, {0.628, 0.465}},
    {"Treated on the first day: policy", "/dosing/{site}/policy/days/0/treated", 1, true, {0.554, 0.215}},
    {"Value of the policy", "/values/{site}/terminal/policies/cql/fqe", 2, false, {1.94, 1.82}},
    {"Value of the clinicians", "/values/{site}/terminal/clinicians/fqe", 2, false, {1.84, 1.71}},
});
// clang-format on

Json describe_split(const Settings& settings) {
  const data::SplitRule rule = settings.single_split();
  if (settings.fold_count() > 1) return Json::object({{"by", "folds"}, {"folds", settings.fold_count()}});
  if (!rule.column.empty()) return Json::object({{"by", "column"}, {"column", rule.column}});
  if (!rule.file.empty()) return Json::object({{"by", "file"}, {"file", rule.file.filename().string()}});
  return Json::object({{"by", "lot"}, {"test", rule.test}});
}

Json provenance(const Findings& findings) {
  const Settings& settings = findings.settings;
  Json chosen = to_json(settings.protocol).set("reward", to_json(settings.reward));
  chosen.set("split", describe_split(settings)).set("fixed_state", settings.fixed_state);
  for (size_t p = 0; p < kPolicyKeys.size(); ++p) {
    const model::PolicyModel& policy = *findings.shipped.policies[p].parts().policy;
    chosen.set(kPolicyKeys[p], Json(policy.description().settings).set("support", policy.parts().support));
  }
  std::vector<std::filesystem::path> records;
  for (const Site& site : findings.sites) records.push_back(site.folder);
  return Json::object(
      {{"version", TITRATE_VERSION}, {"settings", chosen}, {"checksums", report::describe_checksums(records)}});
}

}  // namespace

Json summarise(const Findings& findings, const Json& values, const model::Context& context) {
  const Settings& settings = findings.settings;
  const auto is_simulated = [](const Site& site) { return data::is_simulated(site.record); };
  return Json::object({{"study", "steroids"},
                       {"format", 1},
                       {"preset", settings.protocol.paper ? "paper" : "default"},
                       {"simulated", std::ranges::any_of(findings.sites, is_simulated)},
                       {"seed", context.seed},
                       {"assumption", model::kNoHiddenConfounding},
                       {"subject", kPolicyKeys[findings.subject()]},
                       {"gamma", settings.gamma},
                       {"step_hours", settings.protocol.step_hours},
                       {"days", settings.protocol.days},
                       {"folds", settings.fold_count()},
                       {"refits", settings.refits},
                       {"smallest_group", report::kSmallestGroup},
                       {"provenance", provenance(findings)}})
      .merge(values)
      .merge(summarise_cohort(findings))
      .merge(summarise_state(findings, context.seed))
      .merge(summarise_returns(findings, context))
      .merge(summarise_doses(findings, context.seed))
      .merge(summarise_importance(findings, context.seed))
      .merge(settings.protocol.paper ? report::describe_published(kPublished) : Json::object());
}

}  // namespace titrate::steroids
