#include "apps/steroids/page.h"

#include "apps/report/common_tables.h"
#include "apps/steroids/page/sections.h"

namespace titrate::steroids {
namespace {

using namespace report;

void add_cohort(const Node& results, Page& page) {
  page.section("The patients");
  Table characteristics = characteristics_table(results);
  characteristics.caption += " Measurements are those of the first state.";
  page.add(characteristics);
  page.add(flow_table(results));
}

void add_published(const Node& results, Page& page) {
  page.section("Beside the published study");
  page.paragraph(
      "The published values cannot be returns: a reward of 1 or −1 at the end allows none above 1, and the published "
      "mortality puts the clinicians’ near 0.23. This program withholds any value that the rewards do not allow.");
  page.add(published_table(results,
                           "The published figures beside this run’s (95% interval, or quartiles for a median). The "
                           "study was developed on MIMIC-IV and validated on eICU. Its figures are not targets."));
}

void add_methods(const Node& results, Page& page) {
  const bool paper = results["preset"].text() == "paper";
  const Node folds = results["folds"];
  page.section("How this was made");
  page.list(
      {fill("Preset: {}. {}",
            {Text(results["preset"]),
             paper ? "It follows the published protocol, for replication."
                   : "It departs from the published protocol where that would mislead a clinician: the cohort and each "
                     "state use only what was known at the decision, and the policy keeps to doses that the data "
                     "support."}),
       fill("A step lasts {} hours, for up to {} days. Its dose is the systemic glucocorticoid given, as mg of "
            "hydrocortisone a day. {}",
            {{results["step_hours"], kWhole},
             {results["days"], kWhole},
             paper ? "" : "Where the stay ended inside a step, the regimen in force is continued to the step’s end."}),
       fill("The last step pays 1 if the patient left hospital alive and −1 if not, also where the stay outlasted the "
            "decisions. The shaped reward also pays for a fall in SOFA and in high glucose. The discount is {}.",
            {Text(results["gamma"])}),
       folds.number().value > 1
           ? fill("The patients were divided into {} folds. Each fold is valued under a policy that was learned from "
                  "the "
                  "others, and the folds are pooled. The policy in models/ was learned from all of them, and met the "
                  "external site unchanged.",
                  {{folds, kWhole}})
           : Text("The development site’s values and doses are those of its test patients, who took no part in "
                  "training."),
       fill("Intervals hold 95%, and come from {} refits on bootstrap draws of whole patients. They show the chance in "
            "who was valued, not in training. The clinicians’ probabilities were not logged, and are estimated by a "
            "network.",
            {{results["refits"], kWhole}}),
       fill("This page holds no single patient’s values. What would rest on fewer than {} patients is left out.",
            {{results["smallest_group"], kWhole}})});
  page.add(provenance_table(results));
}

}  // namespace

std::vector<AtSite> by_site(const Node& results, const Node& list) {
  std::vector<AtSite> sites;
  for (const Node& item : list.items()) {
    const auto number = static_cast<int>(sites.size());
    sites.push_back({site_title(results["sites"].items()[number]), kFirstSiteStyle + number, item});
  }
  return sites;
}

Page draw_report(const Node& results) {
  Page page("Which daily steroid dose in sepsis?", simulation_label(results));
  warn_of_simulation(results, page);
  add_verdict(results, page);
  add_cohort(results, page);
  add_state(results, page);
  add_values(results, page);
  add_subgroups(results, page);
  add_returns(results, page);
  add_doses(results, page);
  add_importance(results, page);
  if (results.has("published")) add_published(results, page);
  add_methods(results, page);
  return page;
}

}  // namespace titrate::steroids
