#include "apps/nutrition/page.h"

#include "apps/nutrition/page/sections.h"
#include "apps/report/common_tables.h"

namespace titrate::nutrition {
namespace {

using namespace report;

void add_published(const Node& results, Page& page) {
  page.section("Beside the published study");
  page.paragraph(
      "Here a prediction reads only the past. The authors’ public demonstration has no attention mask, so its "
      "early predictions can read later days.");
  page.add(published_table(results,
                           "The published figures of NutriSighT beside this run’s (95% interval, or quartiles for a "
                           "median). It was developed on AmsterdamUMCdb and validated on MIMIC-IV. Its figures are for "
                           "comparison, and are not targets."));
}

void add_methods(const Node& results, Page& page) {
  page.section("How this was made");
  page.list(
      {fill("Preset: {}. {}",
            {Text(results["preset"]), results["preset"].text() == "paper"
                                          ? "It follows the published protocol of NutriSighT, for replication."
                                          : "It departs from the published protocol of NutriSighT where that would "
                                            "mislead a clinician."}),
       ("Day 1 starts at ICU admission or intubation, whichever is later. A day has a label only if the patient was "
        "alive, in the ICU and ventilated through all of it."),
       ("The transformer reads the whole course so far, and the boosted trees and LASSO are its rivals. The rule “like "
        "the last 24 h” sees only the share of the need met in that time, and the BMI rule only the BMI band and the "
        "need."),
       fill("Intervals hold 95%, and come from {} bootstrap draws of whole patients. They show the chance in who was "
            "scored, not in training.",
            {{results["bootstrap_draws"], kWhole}}),
       fill("This page holds no single patient’s values. What would rest on fewer than {} patients is left out.",
            {{results["smallest_group"], kWhole}})});
  page.add(provenance_table(results));
}

}  // namespace

Page draw_report(const Node& results) {
  Page page("Who will be underfed on days 3 to 7 of ventilation?", simulation_label(results));
  const bool trained = !models_of(results).empty();
  warn_of_simulation(results, page);
  add_summary(results, page);
  add_cohort(results, page);
  add_feeding(results, page);
  if (trained) {
    add_discrimination(results, page);
    add_calibration(results, page);
    add_alerts(results, page);
    add_subgroups(results, page);
    add_importance(results, page);
  }
  if (results.has("published")) add_published(results, page);
  add_methods(results, page);
  if (trained) add_daily_tables(results, page);
  return page;
}

}  // namespace titrate::nutrition
