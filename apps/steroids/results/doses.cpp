// What the clinicians gave and what the policy recommends, at the same logged states.

#include <fmt/core.h>

#include <algorithm>

#include "apps/report/aggregates.h"
#include "apps/steroids/results.h"
#include "model/evaluation.h"

namespace titrate::steroids {
namespace {

using model::Json;
using report::Sample;

// The share of the values that are 0, 1, ...; undefined if there are too few patients.
std::vector<double> shares_of(const Sample& sample, int count) {
  if (sample.patient_count() < report::kSmallestGroup) return std::vector<double>(count, stats::kUndefined);
  std::vector<double> shares(count);
  for (const float value : sample.values) shares[static_cast<size_t>(value)] += 1;
  for (double& share : shares) share /= static_cast<double>(sample.values.size());
  return shares;
}

Json describe_dosing(const data::Table& table, std::span<const int32_t> actions, const Protocol& protocol,
                     uint64_t seed) {
  Sample all;
  Sample first_days;
  std::vector<Sample> by_day(protocol.days);
  std::vector<Sample> treated(protocol.days);
  for (int64_t row = 0; row < table.rows; ++row) {
    const int32_t stay = table.id[row];
    const int day = protocol.day_of(table.step[row]) - 1;
    all.add(stay, actions[row]);
    by_day[day].add(stay, actions[row]);
    treated[day].add(stay, actions[row] > 0 ? 1 : 0);
    if (actions[row] > 0 && (first_days.patients.empty() || first_days.patients.back() != stay)) {
      first_days.add(stay, day);
    }
  }
  const std::vector<double> first_shares = shares_of(first_days, protocol.days);
  Json days = Json::array();
  for (int day = 0; day < protocol.days; ++day) {
    days.push(Json::object({{"day", day + 1},
                            {"patients", by_day[day].patient_count()},
                            {"shares", shares_of(by_day[day], protocol.actions())},
                            {"treated", model::to_json(report::estimate_mean(treated[day], {.seed = seed}))},
                            {"first_dosed", first_shares[day]}}));
  }
  return Json::object(
      {{"shares", shares_of(all, protocol.actions())}, {"ever_dosed", first_days.values.size()}, {"days", days}});
}

}  // namespace

Json summarise_doses(const Findings& findings, uint64_t seed) {
  const Protocol& protocol = findings.inputs.protocol();
  Json names = Json::array().push("0");
  for (const double edge : protocol.dose_edges) names.push(fmt::format("≤{:g}", edge));
  names.push(fmt::format(">{:g}", protocol.dose_edges.back()));
  Json sites = Json::array();
  for (size_t site = 0; site < findings.sites.size(); ++site) {
    const Advice& advice = findings.advice[site];
    const data::Table table = tabulate(findings.sites[site], advice.stays, findings.inputs, {});
    sites.push(Json::object(
        {{"clinicians", describe_dosing(table, table.action, protocol, seed)},
         {"policy", describe_dosing(table, advice.policies[findings.subject()].actions, protocol, seed)}}));
  }
  return Json::object({{"doses", names}, {"dosing", sites}});
}

}  // namespace titrate::steroids
