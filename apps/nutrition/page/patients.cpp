// patients.html: the only page that shows single patients.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "apps/nutrition/page.h"
#include "apps/nutrition/page/sections.h"
#include "apps/report/common_tables.h"

namespace titrate::nutrition {
namespace {

using namespace report;

constexpr size_t kPatients = 5;
constexpr size_t kReasons = 10;

// The explanations of one stay's risks at one step, by outcome day.
using Moment = std::vector<const Explanation*>;

double mean_risk(const Moment& moment) {
  double sum = 0;
  for (const Explanation* explanation : moment) sum += explanation->risk;
  return sum / static_cast<double>(moment.size());
}

// Of the moments that look furthest ahead, one a stay, and of those a few from the highest risk to the lowest.
std::vector<Moment> choose_moments(const Findings& findings) {
  std::map<std::pair<int32_t, int16_t>, Moment> moments;
  size_t most_days = 0;
  for (const Explanation& explanation : findings.shap.explanations) {
    Moment& moment = moments[{explanation.cell.stay, explanation.cell.step}];
    moment.push_back(&explanation);
    most_days = std::max(most_days, moment.size());
  }
  std::vector<Moment> candidates;
  std::set<int32_t> stays;
  for (auto& [key, moment] : moments) {
    if (moment.size() < most_days || !stays.insert(key.first).second) continue;
    std::ranges::sort(moment, {}, [](const Explanation* explanation) { return explanation->cell.outcome_day; });
    candidates.push_back(moment);
  }
  std::ranges::stable_sort(candidates, std::greater(), mean_risk);
  if (candidates.size() <= kPatients) return candidates;
  std::vector<Moment> chosen;
  chosen.reserve(kPatients);
  for (size_t i = 0; i < kPatients; ++i) chosen.push_back(candidates[i * (candidates.size() - 1) / (kPatients - 1)]);
  return chosen;
}

Figure course_figure(const Findings& findings, int32_t stay_number, const std::string& name) {
  const StayFindings& stay = findings.stays[stay_number];
  Chart intake{.kind = Chart::Kind::bars,
               .title = "What was given",
               .at = day_axis("Day of ventilation", 1, kDays),
               .value = {"Feed and propofol, kcal a day"},
               .series = {{"", 5}},
               .guides = {{findings.threshold * stay.need_kcal}}};
  for (int day = 0; day < kDays; ++day) {
    const DayFindings& given = stay.days[day];
    if (given.ventilated)
      intake.series[0].marks.push_back({static_cast<double>(day), given.enteral_kcal + given.propofol_kcal});
  }
  Chart risks{.title = "What was predicted",
              .at = {"Time of prediction, days of ventilation", 0, kDays - 1},
              .value = {"Risk of being underfed, %", 0, 1, true}};
  for (int day = kFirstOutcomeDay; day <= kDays; ++day)
    risks.series.push_back({fmt::format("For day {}", day), day - kFirstOutcomeDay});
  for (size_t i = 0; i < findings.cells.size(); ++i) {
    const Cell& cell = findings.cells[i];
    if (cell.stay != stay_number) continue;
    risks.series[cell.outcome_day - kFirstOutcomeDay].marks.push_back(
        {(cell.step + 1) * findings.step_hours / 24, findings.models.front().risks[i]});
  }
  for (Series& series : risks.series) std::ranges::sort(series.marks, {}, &Mark::at);
  std::erase_if(risks.series, [](const Series& series) { return series.marks.empty(); });
  return {name + "-course",
          "Calories and the transformer’s risks. A day under the dotted line is underfed.",
          {intake, risks}};
}

Figure reasons_figure(const Findings& findings, const Moment& moment, const std::string& name) {
  const std::vector<std::string>& variables = findings.shap.variables;
  std::vector<double> sizes(variables.size());
  Chart chart{.kind = Chart::Kind::heatmap,
              .at = {"Day predicted, and its risk"},
              .value = {.label = "SHAP value, percentage points of risk", .percent = true},
              .decimals = 1,
              .diverging = true};
  for (const Explanation* explanation : moment) {
    for (size_t v = 0; v < sizes.size(); ++v) sizes[v] += std::abs(explanation->values[v]);
    chart.at.categories.push_back(
        fmt::format("Day {}: {}", explanation->cell.outcome_day, formatted(explanation->risk, kPercent)));
  }
  std::vector<size_t> order(variables.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t v) { return sizes[v]; });
  order.resize(std::min(order.size(), kReasons));
  for (const size_t v : order) {
    Series& row = chart.series.emplace_back(Series{variables[v]});
    for (const Explanation* explanation : moment)
      row.marks.push_back({static_cast<double>(row.marks.size()), explanation->values[v]});
  }
  return {
      name + "-reasons",
      fmt::format("The strongest reasons for the risks given at hour {:g}. A positive value (orange) raised the risk, "
                  "and a negative one (blue) lowered it.",
                  (moment.front()->cell.step + 1) * findings.step_hours),
      {chart}};
}

}  // namespace

Page draw_patients(const Findings& findings, const Node& results) {
  Page page = confidential_page(results);
  page.paragraph(meaning_of_risk(results));
  const std::vector<Moment> moments = choose_moments(findings);
  page.paragraph(moments.empty() ? "No prediction was explained in this run, so no patient is shown."
                                 : "These patients are spread from the highest explained risk to the lowest. The "
                                   "command “titrate explain” gives the reasons for any other.");
  for (size_t i = 0; i < moments.size(); ++i) {
    const int32_t stay_number = moments[i].front()->cell.stay;
    const StayFindings& stay = findings.stays[stay_number];
    const std::string name = fmt::format("patient-{}", i + 1);
    page.subsection("Stay " + stay.stay_id);
    page.paragraph(fill("{} site. Age {}, {}; {} kg, BMI {} kg/m². Need: {} kcal a day.",
                        {stay.part == Part::external ? "External" : "Development",
                         {stay.age, kWhole},
                         std::isnan(stay.female) ? "sex not recorded" : (stay.female == 1 ? "female" : "male"),
                         {stay.weight_kg, {1}},
                         {stay.bmi, {1}},
                         {stay.need_kcal, kWhole}}));
    page.add(course_figure(findings, stay_number, name));
    page.add(reasons_figure(findings, moments[i], name));
  }
  return page;
}

}  // namespace titrate::nutrition
