// What a clinician wants to know, in plain words.

#include "apps/steroids/page/sections.h"

namespace titrate::steroids {
namespace {

using namespace report;

Text answer(const Node& found) {
  const Node gain = found["survival_points"];
  const std::string verdict = found["verdict"].text();
  Text text;
  if (verdict == "gain") text = Text::strong("The policy would probably have saved lives.");
  if (verdict == "loss") text = Text::strong("The policy would probably have cost lives.");
  if (verdict == "cannot tell") text = fill("{}: {}.", {Text::strong("These data cannot tell"), Text(found["reason"])});
  if (found["smallest_detectable_points"].is_null()) return text;
  return text += fill(
             " Its estimated gain in survival is {} points (95% interval {} to {}; {} patients). The smallest "
             "difference that these data could reliably show is {} points.",
             {{gain["value"], kPoints},
              {gain["low"], kPoints},
              {gain["high"], kPoints},
              {found["patients"], kWhole},
              {found["smallest_detectable_points"], kPoints}});
}

}  // namespace

void add_verdict(const Node& results, Page& page) {
  page.section("In brief");
  page.subsection("Would more patients have left hospital alive under the learned policy than under their clinicians?");
  std::vector<Text> answers;
  for (const AtSite& site : by_site(results, results["verdicts"])) {
    answers.push_back(fill("{}: {}", {site.title, answer(site.results)}));
  }
  page.list(answers);
  page.paragraph(
      fill("The policy chooses a septic patient’s daily glucocorticoid dose. It was learned from past patients by "
           "conservative Q-learning (CQL){}, and is judged on patients who took no part in that. A point is one more "
           "survivor in a hundred patients. {}",
           {results["subject"].text() == "cql" ? "" : " with the shaped reward",
            results["sites"].items().size() > 1 ? "" : "It has not been tested at any other site."}));
  if (results["preset"].text() == "paper") {
    page.warning(
        "This run follows the published protocol. Its cohort is chosen by what happened later, its states overlap "
        "their "
        "doses, and a stay’s last dose shows when it ended. Each of these can make an inert drug look useful or "
        "harmful, so do not read this verdict as evidence about steroids.");
  }

  page.subsection("What does this assume?");
  Text seen;
  for (const Node& column : results["state"]["columns"].items()) {
    (seen += seen.plain().empty() ? "" : ", ") += Text(column["name"]);
  }
  page.paragraph(
      fill("{} That is, {}. If clinicians also acted on something that was not charted, such as how frail a patient "
           "looked, every estimate here can be wrong, and no check in this report would show it. The estimates adjust "
           "for these alone: {}.",
           {Text::strong("No hidden confounding."), Text(results["assumption"]), seen}));
  page.subsection("What does this not show?");
  page.paragraph(
      "No patient was treated by the policy. It may fail where or when practice differs, and survival is not all that "
      "steroids affect. It is for research, and is not a prescription.");
}

}  // namespace titrate::steroids
