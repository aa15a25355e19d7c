// Who was studied, and how they were fed.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "apps/nutrition/results/sections.h"
#include "apps/report/aggregates.h"
#include "model/evaluation.h"

namespace titrate::nutrition {
namespace {

using model::Json;
using report::Sample;

using Stays = std::vector<const StayFindings*>;

// The days [first, last) that the stays spent wholly on a ventilator.
Sample daily(const Stays& stays, float DayFindings::* amount, int first, int last) {
  Sample sample;
  for (const StayFindings* stay : stays) {
    for (int day = first; day < last; ++day) {
      if (stay->days[day].ventilated) sample.add(stay->patient, stay->days[day].*amount);
    }
  }
  return sample;
}

Sample by_stay(const Stays& stays, const std::function<float(const StayFindings&)>& value) {
  Sample sample;
  for (const StayFindings* stay : stays) sample.add(stay->patient, value(*stay));
  return sample;
}

Json describe_day(const Stays& stays, int day, const stats::BootstrapSettings& bootstrap) {
  const auto on_day = [&](float DayFindings::* amount) { return daily(stays, amount, day, day + 1); };
  const Sample labels = on_day(&DayFindings::underfed);
  return Json::object(
      {{"day", day + 1},
       {"ventilated", std::ranges::count_if(stays, [&](const auto* stay) { return stay->days[day].ventilated; })},
       {"labelled", labels.values.size()},
       {"underfed", model::to_json(report::estimate_mean(labels, bootstrap))},
       {"enteral_ml", report::describe_amount(on_day(&DayFindings::enteral_ml), 0)},
       {"enteral_kcal", report::describe_amount(on_day(&DayFindings::enteral_kcal), 0)},
       {"propofol_kcal", report::describe_amount(on_day(&DayFindings::propofol_kcal), 0)}});
}

Json describe_feeding(const SiteFindings& site, bool external, const Stays& stays,
                      const stats::BootstrapSettings& bootstrap) {
  Json days = Json::array();
  for (int day = 0; day < kDays; ++day) days.push(describe_day(stays, day, bootstrap));
  const int64_t patients = by_stay(stays, [](const StayFindings&) { return 0.0F; }).patient_count();
  return report::describe_site(site, external, patients).set("days", days);
}

Json describe_characteristics(const std::vector<Stays>& sites) {
  const auto at_each_site = [&](const auto& sample, const auto&... arguments) {
    std::vector<Sample> samples;
    samples.reserve(sites.size());
    for (const Stays& stays : sites) samples.push_back(sample(stays, arguments...));
    return samples;
  };
  Json rows = Json::array();
  const auto add_amount = [&](std::string_view name, float StayFindings::* amount, int decimals = 0) {
    rows.push(report::compare_amounts(name, at_each_site(by_stay, amount), decimals));
  };
  const auto add_daily = [&](std::string_view name, float DayFindings::* amount) {
    rows.push(report::compare_amounts(name, at_each_site(daily, amount, 0, kDays), 0));
  };
  add_amount("Age, years", &StayFindings::age);
  rows.push(report::compare_shares("Female", at_each_site(by_stay, &StayFindings::female)));
  add_amount("Height, cm", &StayFindings::height_cm);
  add_amount("Weight, kg", &StayFindings::weight_kg);
  add_amount("BMI, kg/m²", &StayFindings::bmi, 1);
  add_amount("Energy need, kcal a day", &StayFindings::need_kcal);
  add_amount("Ventilation, hours", &StayFindings::ventilation_hours);
  rows.push(report::compare_shares("Died in hospital", at_each_site(by_stay, &StayFindings::died)));
  add_daily("Enteral feed, mL a day", &DayFindings::enteral_ml);
  add_daily("Enteral feed, kcal a day", &DayFindings::enteral_kcal);
  add_daily("Propofol, kcal a day", &DayFindings::propofol_kcal);
  return rows;
}

}  // namespace

Json summarise_cohort(const Findings& findings, const stats::BootstrapSettings& bootstrap) {
  std::vector<Stays> by_site(findings.sites.size());
  for (const StayFindings& stay : findings.stays) by_site.at(stay.part == Part::external ? 1 : 0).push_back(&stay);
  Json sites = Json::array();
  for (size_t i = 0; i < by_site.size(); ++i)
    sites.push(describe_feeding(findings.sites[i], i > 0, by_site[i], bootstrap));
  return Json::object({{"sites", sites}, {"characteristics", describe_characteristics(by_site)}});
}

}  // namespace titrate::nutrition
