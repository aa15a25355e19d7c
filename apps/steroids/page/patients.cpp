// patients.html: the only page that shows single patients.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/report/common_tables.h"
#include "apps/steroids/page.h"
#include "apps/steroids/page/sections.h"

namespace titrate::steroids {
namespace {

using namespace report;

constexpr size_t kPatients = 6;
constexpr size_t kLeastSteps = 3;

struct Case {
  int32_t stay;
  size_t first_row;  // In the advice.
  double departure;  // The mean of the policy's dose less the clinicians'.
};

// From the stay to which the policy adds most to the one from which it takes most away.
std::vector<Case> choose_cases(const Findings& findings) {
  const Advice& advice = findings.advice.front();
  const Protocol& protocol = findings.inputs.protocol();
  std::vector<Case> cases;
  size_t row = 0;
  for (const int32_t stay : advice.stays) {
    const std::vector<Course::Step>& steps = findings.sites.front().courses[stay].steps;
    Case found{stay, row, 0};
    for (const Course::Step& step : steps) {
      const double dose = protocol.typical_dose(advice.policies[findings.subject()].actions[row++]);
      found.departure += (dose - step.dose) / static_cast<double>(steps.size());
    }
    if (steps.size() >= std::min<size_t>(kLeastSteps, protocol.most_steps())) cases.push_back(found);
  }
  std::ranges::stable_sort(cases, std::greater(), &Case::departure);
  if (cases.size() <= kPatients) return cases;
  std::vector<Case> chosen;
  chosen.reserve(kPatients);
  for (size_t i = 0; i < kPatients; ++i) chosen.push_back(cases[i * (cases.size() - 1) / (kPatients - 1)]);
  return chosen;
}

void add_case(const Findings& findings, const Case& shown, const std::string& name, Page& page) {
  const data::Stay& stay = findings.sites.front().record.stays[shown.stay];
  const Course& course = findings.sites.front().courses[shown.stay];
  const Advice::OfPolicy& policy = findings.advice.front().policies[findings.subject()];
  const Protocol& protocol = findings.inputs.protocol();
  page.subsection("Stay " + stay.id);
  page.paragraph(fill("Age {}. {}", {{stay.age, kWhole}, course.died ? "Died in hospital." : "Left hospital alive."}));

  Chart doses{.at = {"Days from the first decision"},
              .value = {.label = "Dose, mg a day", .low = 0},
              .series = {{"Policy", kPolicyStyle}, {"Clinicians", kClinicianStyle}}};
  Table table{
      name + "-steps",
      "Each decision. The policy’s dose is the top of its band, and its support is how often clinicians gave that "
      "band to like patients.",
      {"ICU hour", "SOFA", "Glucose, mg/dL", "Pressor, µg/kg/min", "Given, mg", "Policy, mg", "Support"}};
  const std::vector<std::string>& columns = findings.inputs.columns();
  const size_t pressor = std::ranges::find(columns, "pressor_dose") - columns.begin();
  for (size_t step = 0; step < course.steps.size(); ++step) {
    const double hours = static_cast<double>(step) * protocol.step_hours;
    const double advised = protocol.typical_dose(policy.actions[shown.first_row + step]);
    doses.series[0].marks.push_back({hours / kDayHours, advised});
    doses.series[1].marks.push_back({hours / kDayHours, course.steps[step].dose});
    table.rows.push_back({{course.first_decision + hours, kWhole},
                          {course.steps[step].sofa, kWhole},
                          {course.steps[step].glucose, kWhole},
                          {pressor < columns.size() ? course.states[step * columns.size() + pressor] : NAN, kScore},
                          {course.steps[step].dose, kWhole},
                          {advised, kWhole},
                          {policy.support[shown.first_row + step], kPercent}});
  }
  page.add(Figure{name + "-course", "The dose given, and the dose recommended at the same state.", {doses}});
  page.add(table);
}

}  // namespace

Page draw_patients(const Findings& findings, const Node& results) {
  Page page = confidential_page(results);
  page.paragraph(
      "The policy never saw these patients in training. They run from the one whose doses it would raise most to the "
      "one whose doses it would lower most; recommendations.csv has all the others. This is for research, and is not a "
      "prescription.");
  int number = 0;
  for (const Case& shown : choose_cases(findings)) add_case(findings, shown, fmt::format("patient-{}", ++number), page);
  return page;
}

}  // namespace titrate::steroids
