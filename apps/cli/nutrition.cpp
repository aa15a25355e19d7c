#include <fmt/core.h>

#include "apps/cli/models.h"
#include "apps/nutrition/results.h"
#include "apps/nutrition/study.h"
#include "base/files.h"

namespace titrate::cli {
namespace {

class Nutrition : public Command {
 public:
  Usage usage() override {
    nutrition::Protocol& protocol = settings_.protocol;
    data::SplitRule& split = settings_.split;
    return {
        "nutrition",
        "Run the nutrition study: who will be underfed on days 3 to 7 of ventilation?",
        "titrate nutrition --data site-a --external site-b --out run",
        {option("--data", "RECORD", data_, "The site to train and test on").required(),
         option("--external", "RECORD", external_, "A second site, which takes no part in any choice"),
         option("--out", "RUN", out_, "The folder to create").required(),
         choice("--preset", preset_, {"default", "paper"}, "With paper, the published protocol"),
         toggle("--cohort-only", cohort_only_, "Stop after cohort.csv and labels.csv"),
         option("--need", "A,B,C", protocol.kcal_per_kg,
                "Daily kcal/kg in each BMI band, or one for all (default: 25,11,22)", between(1, 100)),
         option("--bmi-edges", "A,B", protocol.bmi_edges, "The ends of the middle band (default: 30,50)", above(0)),
         option("--threshold", "X", protocol.threshold, "A day is underfed under this share of the need", {0, 1, true}),
         option("--step", "HOURS", protocol.step_hours, "The length of a step, which must divide a day",
                between(1, 24)),
         option("--features", "A,B", settings_.features, "What the models see (default: the preset's)"),
         option("--declare", "NAME:KIND:UNIT:LOW:HIGH", settings_.declarations, "A hospital's further variables"),
         option("--subgroups", "A,B:EDGE", settings_.subgroups,
                "Also columns of stays.csv (default: sex,age:50:65:80,bmi:25:30)"),
         option("--validation", "X", split.validation, "The share of patients that stops the training",
                {0, 1, true, true}),
         option("--test", "X", split.test, "The share of patients held out for testing", kShare),
         option("--split-column", "NAME", split.column, "A column of stays.csv with train, validation or test"),
         option("--test-levels", "A,B", split.test_levels, "Or the values that mark the test patients in that column"),
         option("--split-file", "FILE.csv", split.file, "A table of stay_id and split"),
         option("--epochs", "N", settings_.transformer.epochs, "The most passes of the transformer", at_least(1)),
         option("--learning-rate", "X", settings_.transformer.learning_rate, "Its peak rate", above(0)),
         option("--ensemble", "N", settings_.transformer.members, "How many transformers to average", between(1, 100)),
         option("--shap-patients", "N", settings_.shap_patients, "How many to explain on each prediction day",
                at_least(0)),
         option("--shap-samples", "N", settings_.shap_samples, "The coalitions for each", between(2, 100'000))},
        Scale::resumable};
  }

  void run(const SharedFlags& shared) override {
    const std::unique_ptr<Output> out = open_output(
        shared, Output::Kind::folder, out_, {shared.force, {data_, external_, settings_.split.file, shared.config}});
    settings_.protocol.paper = preset_ == "paper";
    settings_.split.check();
    const nutrition::Inputs inputs = settings_.inputs();
    std::vector<nutrition::Site> sites;
    for (const std::filesystem::path& folder : {data_, external_}) {
      if (folder.empty()) continue;
      sites.push_back(nutrition::read_site(folder, inputs.variables(), settings_.protocol));
    }
    if (sites.size() > 1) nutrition::exclude_copies(sites[1], sites[0]);
    for (const nutrition::Site& site : sites) fmt::print("{}", site.describe_flow());
    std::fflush(stdout);
    if (!out) {
      if (!cohort_only_) nutrition::run_study(sites, settings_, context_of(shared), {});
      return;
    }
    nutrition::write_cohort(sites, out->draft());
    if (!cohort_only_) {
      nutrition::write_report(nutrition::run_study(sites, settings_, context_of(shared), out->draft()), out->draft());
    }
    out->commit();
    fmt::print("The {} is in {}\n", cohort_only_ ? "cohort" : "report",
               (out_ / (cohort_only_ ? "cohort.csv" : "report.html")).string());
  }

 private:
  std::filesystem::path data_;
  std::filesystem::path external_;
  std::filesystem::path out_;
  std::string preset_ = "default";
  bool cohort_only_ = false;
  nutrition::Settings settings_;
};

}  // namespace

std::unique_ptr<Command> nutrition_command() { return std::make_unique<Nutrition>(); }

}  // namespace titrate::cli
