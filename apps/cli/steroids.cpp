#include <fmt/core.h>

#include "apps/cli/models.h"
#include "apps/steroids/study.h"
#include "base/files.h"

namespace titrate::cli {
namespace {

class Steroids : public Command {
 public:
  Usage usage() override {
    steroids::Protocol& protocol = settings_.protocol;
    data::SplitRule& split = settings_.split;
    model::PolicySettings& cql = settings_.cql;
    return {
        "steroids",
        "Run the steroid study: which daily glucocorticoid dose in sepsis, and would it help?",
        "titrate steroids --data site-a --external site-b --out run",
        {option("--data", "RECORD", data_, "The site to learn from and test on").required(),
         option("--external", "RECORD", external_, "A second site, which takes no part in any choice"),
         option("--out", "RUN", out_, "The folder to create").required(),
         choice("--preset", preset_, {"default", "paper"}, "With paper, the published protocol"),
         toggle("--cohort-only", cohort_only_, "Stop after cohort.csv and trajectories.csv"),
         option("--step", "HOURS", protocol.step_hours, "The time between decisions", between(1, 168)),
         option("--days", "N", protocol.days, "For how long decisions go on", between(1, steroids::kMostDays)),
         option("--dose-edges", "A,B", protocol.dose_edges,
                "The top of each band, in mg of hydrocortisone a day (default: 50,100,...,400)", at_least(0)),
         choice("--reward", reward_, {"terminal", "shaped"}, "Whose policy the report is about; both are valued"),
         option("--sofa-weight", "X", settings_.reward.sofa_weight, "Of a fall in SOFA, in the shaped reward",
                between(0, 10)),
         option("--glucose-weight", "X", settings_.reward.glucose_weight, "Of a fall in high glucose", between(0, 10)),
         option("--gamma", "X", settings_.gamma, "The discount of a step", {0, 1, true}),
         option("--features", "A,B", settings_.features, "The LASSO's candidates for the state (default: 29)"),
         toggle("--fixed-state", settings_.fixed_state, "No LASSO: the state is --features, or else the paper's 17"),
         option("--declare", "NAME:KIND:UNIT:LOW:HIGH", settings_.declarations, "A hospital's further variables"),
         option("--subgroups", "A,B:EDGE", settings_.subgroups, "Such as sex,sofa:7:11, or columns of stays.csv"),
         option("--folds", "N", settings_.folds, "Of patients, each held out in turn (default: 5)", between(2, 20)),
         option("--test", "X", settings_.test, "Or the share held out in a single split (paper: 0.2)",
                {0, 1, true, true}),
         option("--split-column", "NAME", split.column, "Or a column of stays.csv with train or test"),
         option("--test-levels", "A,B", split.test_levels, "Or the values that mark the test patients in that column"),
         option("--split-file", "FILE.csv", split.file, "Or a table of stay_id and split"),
         option("--alpha", "X", cql.alpha, "CQL's penalty (default: chosen by FQE; paper: 0.5)", at_least(0)),
         option("--steps", "N", cql.steps, "Updates of CQL and of SARSA, at most", between(1, 1e9)),
         option("--validation", "X", cql.validation,
                "The share of training patients that chooses those two; with 0, every step runs", kShare),
         option("--support", "X", cql.support, "The least probability of a dose among like patients (default: 0.05)",
                between(0, 1)),
         option("--refits", "N", settings_.refits, "Of FQE, on bootstrap draws", between(20, 10'000)),
         option("--shap-patients", "N", settings_.shap_patients, "How many to explain", at_least(0)),
         option("--shap-samples", "N", settings_.shap_samples, "The coalitions for each", between(2, 100'000))},
        Scale::resumable};
  }

  void run(const SharedFlags& shared) override {
    const std::unique_ptr<Output> out = open_output(
        shared, Output::Kind::folder, out_, {shared.force, {data_, external_, settings_.split.file, shared.config}});
    std::vector<double>& edges = settings_.protocol.dose_edges;
    if (!edges.empty() && edges.front() == 0) edges.erase(edges.begin());  // No dose is always a band of its own.
    settings_.protocol.paper = preset_ == "paper";
    settings_.reward.shaped = reward_ == "shaped";
    const steroids::Inputs inputs = settings_.inputs();
    std::vector<steroids::Site> sites;
    for (const std::filesystem::path& folder : {data_, external_}) {
      if (!folder.empty()) sites.push_back(steroids::read_site(folder, inputs));
    }
    if (sites.size() > 1) steroids::exclude_copies(sites[1], sites[0]);
    for (const steroids::Site& site : sites) fmt::print("{}", site.describe_flow(settings_.protocol));
    std::fflush(stdout);
    if (!out) {
      if (!cohort_only_) steroids::run_study(sites, settings_, context_of(shared), {});
      return;
    }
    steroids::write_cohort(sites, settings_, out->draft());
    if (!cohort_only_) steroids::run_study(sites, settings_, context_of(shared), out->draft());
    out->commit();
    fmt::print("The {} is in {}\n", cohort_only_ ? "cohort" : "report",
               (out_ / (cohort_only_ ? "cohort.csv" : "report.html")).string());
  }

 private:
  std::filesystem::path data_;
  std::filesystem::path external_;
  std::filesystem::path out_;
  std::string preset_ = "default";
  std::string reward_ = "terminal";
  bool cohort_only_ = false;
  steroids::Settings settings_;
};

}  // namespace

std::unique_ptr<Command> steroids_command() { return std::make_unique<Steroids>(); }

}  // namespace titrate::cli
