// What the policy would give, beside what the clinicians gave, and why.

#include <array>

#include "apps/steroids/page/sections.h"

namespace titrate::steroids {
namespace {

using namespace report;

constexpr size_t kCharted = 15;
constexpr const char* kDoseLabel = "Dose, mg a day";

struct Doser {
  const char* key;
  const char* title;
  int style;
};

constexpr std::array<Doser, 2> kDosers = {
    {{"clinicians", "Clinicians", kClinicianStyle}, {"policy", "Policy", kPolicyStyle}}};

Axis dose_axis(const Node& results) {
  Axis axis{kDoseLabel};
  for (const Node& dose : results["doses"].items()) axis.categories.push_back(dose.text());
  return axis;
}

Axis day_axis(const Node& results) {
  Axis axis{"Day of decision"};
  for (int day = 1; day <= results["days"].number().value; ++day) axis.categories.push_back(std::to_string(day));
  return axis;
}

// A chart a site, with a series for the clinicians and one for the policy. marks_of(node) gives a series's marks.
template <class Marks>
Figure compare(const Node& results, Figure figure, const Chart& blank, const Marks& marks_of) {
  for (const AtSite& site : by_site(results, results["dosing"])) {
    Chart& chart = figure.charts.emplace_back(blank);
    chart.title = site.title;
    for (const auto& [key, title, style] : kDosers) chart.series.push_back({title, style, marks_of(site.results[key])});
  }
  return figure;
}

template <class MarkAt>
std::vector<Mark> marks_along(const Node& list, const MarkAt& mark_at) {
  std::vector<Mark> marks;
  for (const Node& item : list.items()) marks.push_back(mark_at(static_cast<double>(marks.size()), item));
  return marks;
}

Figure heatmaps(const Node& results) {
  Figure figure{.name = "dose-by-day", .caption = "Each dose’s share of the day’s steps.", .columns = 2};
  const Axis doses = dose_axis(results);
  for (const AtSite& site : by_site(results, results["dosing"])) {
    for (const auto& [key, title, style] : kDosers) {
      Chart chart{.kind = Chart::Kind::heatmap,
                  .title = site.title + ": " + title,
                  .at = day_axis(results),
                  .value = {.label = "Share of steps, %", .low = 0, .percent = true},
                  .rows_label = kDoseLabel,
                  .decimals = 0};
      for (size_t dose = doses.categories.size(); dose-- > 0;) {
        const auto share = [&](double at, const Node& day) { return Mark{at, day["shares"].items()[dose].number()}; };
        chart.series.push_back({doses.categories[dose], 0, marks_along(site.results[key]["days"], share)});
      }
      figure.charts.push_back(std::move(chart));
    }
  }
  return figure;
}

Table treated_table(const Node& results) {
  Table table{.name = "treated",
              .caption = "The share of each day’s steps with any steroid (95% interval).",
              .header = {"Site", "Day", "Patients", "Clinicians", "Policy"},
              .grouped = true};
  for (const AtSite& site : by_site(results, results["dosing"])) {
    const std::vector<Node> advised = site.results["policy"]["days"].items();
    const std::vector<Node> given = site.results["clinicians"]["days"].items();
    for (size_t day = 0; day < given.size(); ++day) {
      table.rows.push_back({site.title,
                            {given[day]["day"], kWhole},
                            {given[day]["patients"], kWhole},
                            estimate(given[day]["treated"], kPercent),
                            estimate(advised[day]["treated"], kPercent)});
    }
  }
  return table;
}

}  // namespace

void add_doses(const Node& results, Page& page) {
  page.section("The doses");
  page.paragraph(
      "The policy is asked at each state that the clinicians’ patients really reached. Had it treated them from the "
      "start, they would have reached other states.");
  const auto percent = [](const char* label) { return Axis{.label = label, .low = 0, .percent = true}; };
  page.add(compare(
      results, {"doses", "Doses over all steps, as mg of hydrocortisone a day."},
      {.kind = Chart::Kind::bars, .at = dose_axis(results), .value = percent("Share of steps, %"), .sideways = true},
      [](const Node& of) {
        return marks_along(of["shares"], [](double at, const Node& share) { return Mark{at, share.number()}; });
      }));
  page.add(heatmaps(results));
  page.add(compare(results, {"treated-by-day", "Steps with any steroid, with 95% intervals."},
                   {.at = day_axis(results), .value = percent("Treated, %")}, [](const Node& of) {
                     return marks_along(of["days"],
                                        [](double at, const Node& day) { return estimate_at(at, day["treated"]); });
                   }));
  page.add(treated_table(results));
  page.add(compare(results, {"first-dose", "The day of the first dose, among the patients who get any."},
                   {.kind = Chart::Kind::bars, .at = day_axis(results), .value = percent("Share of those dosed, %")},
                   [](const Node& of) {
                     return marks_along(
                         of["days"], [](double at, const Node& day) { return Mark{at, day["first_dosed"].number()}; });
                   }));
}

void add_importance(const Node& results, Page& page) {
  page.section("What drives the doses");
  const Node shap = results["shap"];
  if (shap.is_null()) return page.paragraph("No dose was explained in this run.");
  page.paragraph(fill(
      "A SHAP value is how far one variable moved a dose, up or down: the policy’s, or the mean dose that a clone of "
      "the clinicians predicts. It shows what a model leans on, not what makes steroids work. These values explain "
      "one step each of {} patients, with a budget of {} samples, against {} typical states.",
      {{shap["patients"], kWhole}, {shap["samples"], kWhole}, {shap["background"], kWhole}}));
  Table table{
      "shap", "Mean absolute SHAP value, in mg a day (95% interval).", {"Variable", "Policy", "Clinicians’ clone"}};
  Chart bars{.kind = Chart::Kind::bars,
             .value = {.label = "Mean absolute SHAP value, mg a day", .low = 0},
             .series = {{"Policy", kPolicyStyle}, {"Clinicians’ clone", kClinicianStyle}},
             .sideways = true};
  for (const Node& variable : shap["variables"].items()) {
    table.rows.push_back(
        {Text(variable["name"]), estimate(variable["recommended"], {1}), estimate(variable["cloned"], {1})});
    if (bars.at.categories.size() == kCharted) continue;
    bars.series[0].marks.push_back(estimate_at(std::ssize(bars.at.categories), variable["recommended"]));
    bars.series[1].marks.push_back(estimate_at(std::ssize(bars.at.categories), variable["cloned"]));
    bars.at.categories.push_back(variable["name"].text());
  }
  page.add(Figure{"shap", "The variables that move the policy’s dose most, with 95% intervals.", {bars}});
  page.add(table);
}

}  // namespace titrate::steroids
