// The study and its policy, through the commands.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <map>

#include "data/record_files.h"
#include "data/sources/duckdb.h"
#include "tests/cli/program.h"

namespace titrate::steroids {
namespace {

using cli::Cells;
using model::Field;
using model::Json;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kQuick = " --steps 200 --validation 0 --refits 20 --shap-patients 0 ";

class Study : public cli::ProgramTest {
 protected:
  Study() { succeed("simulate steroids --stays 300 --out a"); }

  Field study(const std::string& flags, const std::string& out = "run") {
    succeed(fmt::format("steroids --data a --force --out {} {} {}", out, kQuick, flags));
    results_ = Json::parse(read(out + "/results.json"), "results.json");
    return {results_, "results.json"};
  }

  void copy_changed(const std::string& to, const std::function<void(data::Record&)>& change) const {
    data::Record record = data::read_record(path("a"));
    change(record);
    std::filesystem::create_directory(path(to));
    data::write_record(path(to), record);
  }

  static std::vector<std::string> state_of(const Field& results) {
    std::vector<std::string> names;
    for (const Field& column : results["state"]["columns"].items()) {
      if (column["in_state"].truth()) names.push_back(column["name"].text());
    }
    return names;
  }

 private:
  Json results_;
};

TEST_F(Study, HoldsEachPatientOutOnceAndIgnoresTheExternalSiteInEveryChoice) {
  succeed("simulate steroids --stays 60 --site b --out b");
  const Field results = study("--external b --folds 3 --threads 3");
  EXPECT_EQ(results["verdicts"].items()[0]["patients"].number(), results["sites"].items()[0]["included"].number());
  EXPECT_THAT(state_of(results), testing::IsSupersetOf({"pressor_dose", "previous_dose", "sofa", "day"}));
  const std::string with_external = read("run/recommendations.csv");
  study("--folds 3 --threads 1", "alone");
  EXPECT_TRUE(with_external.starts_with(read("alone/recommendations.csv")));
  EXPECT_TRUE(read("run/models/cql/model.json") == read("alone/models/cql/model.json"));
}

TEST_F(Study, AHeldOutPatientsOutcomeDoesNotMoveTheirRecommendations) {
  copy_changed("sited", [](data::Record& record) {
    record.extra_columns = {"ward"};
    for (size_t s = 0; s < record.stays.size(); ++s) record.stays[s].extras = {s % 3 == 0 ? "east" : "west"};
  });
  std::filesystem::remove_all(path("a"));
  std::filesystem::rename(path("sited"), path("a"));
  const std::string flags = "--split-column ward --test-levels east --subgroups ward,age:70,pressor ";
  const Field results = study(flags);
  EXPECT_NEAR(results["verdicts"].items()[0]["patients"].number(), 90, 10);
  std::vector<std::string> levels;
  for (const Field& group : results["subgroups"].items()) {
    for (const Field& level : group["levels"].items()) levels.push_back(level["name"].text());
  }
  EXPECT_THAT(levels, ElementsAre("east", "west", "under 70", "70 or more", "no", "yes"));

  copy_changed("flipped", [](data::Record& record) {
    for (data::Stay& stay : record.stays) {
      if (stay.extras[0] == "east" && stay.died == 0) stay.died = 1;
    }
  });
  succeed("steroids --data flipped --out other " + flags + kQuick);
  EXPECT_TRUE(read("run/recommendations.csv") == read("other/recommendations.csv"));
}

TEST_F(Study, SettingsReachTheResults) {
  std::string split = "stay_id,split\n";
  for (int s = 1; s <= 300; ++s) split += fmt::format("a-stay-{:06},{}\n", s, s <= 100 ? "test" : "train");
  write("split.csv", split);
  const Field results = study(
      "--split-file split.csv --features age,sofa,pressor_dose --fixed-state --dose-edges 100,200 --step 12 --days 2 "
      "--reward shaped");
  EXPECT_THAT(state_of(results), ElementsAre("age", "sofa", "pressor_dose"));
  EXPECT_EQ(results["subject"].text(), "cql_shaped");
  EXPECT_EQ(results["doses"].items().size(), 4);
  const Cells rows = read_cells("run/recommendations.csv");
  for (const auto& row : std::span(rows).subspan(1)) {
    ASSERT_LE(row[0], "a-stay-000100");
    ASSERT_LT(std::stoi(row[3]), 4);
  }
  expect_refusal("rollout run/models/cql", {"24 hours"});
}

TEST_F(Study, ThePapersPresetShipsThePolicyOfItsOneSplit) {
  const Field results = study("--preset paper --fixed-state");
  EXPECT_EQ(state_of(results).size(), 17);
  EXPECT_EQ(results["verdicts"].items()[0]["patients"].number() + results["state"]["training_patients"].number(),
            results["sites"].items()[0]["included"].number());
  EXPECT_EQ(results["provenance"]["settings"]["cql"]["alpha"].number(), 0.5);
  EXPECT_THAT(read("run/report.html"), HasSubstr("cannot be returns"));
}

TEST_F(Study, ItsPolicyTakesARecord) {
  succeed("simulate steroids --stays 400 --site b --out b");
  const Field results = study("--external b --test 0.3");
  const cli::Outcome outcome = run("predict run/models/cql b --at 28 --out doses.csv");
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("not a prescription"), HasSubstr("SIMULATED")));

  std::map<std::string, std::vector<std::string>> advised;
  for (const auto& row : read_cells("doses.csv")) advised[row[0]] = row;
  EXPECT_THAT(std::span(advised["stay_id"]).first(8),
              ElementsAre("stay_id", "hours", "step", "action", "dose_over_mg", "dose_up_to_mg", "support", "q_0"));
  int compared = 0;
  for (const auto& row : read_cells("run/recommendations.csv")) {
    if (row[1] != "external" || row[4] != "28") continue;
    EXPECT_EQ(advised.at(row[0])[3], row[7]);
    EXPECT_NEAR(std::stod(advised[row[0]][6]), std::stod(row[8]), 1e-5);
    EXPECT_GE(std::stod(row[8]), 0.05);
    ++compared;
  }
  EXPECT_GT(compared, 100);

  const std::string stay = std::next(advised.begin())->first;
  succeed(fmt::format("explain run/models/cql b --at 28 --stay {} --samples 200 --out why.csv", stay));
  const Cells why = read_cells("why.csv");
  ASSERT_EQ(why.size(), 11);
  double sum = std::stod(why[1][4]);
  for (const std::string& cell : std::span(why[1]).subspan(6)) sum += std::stod(cell);
  EXPECT_NEAR(sum, std::stod(advised[stay][7]), 1e-4);

  succeed("predict run/models/cql b --out now.csv");
  EXPECT_GT(read_cells("now.csv").size(), 1);
  const Json evaluation = succeed_with_json("evaluate run/models/cql b");
  EXPECT_NEAR(Field(evaluation, "")["logged"]["observed"]["value"].number(),
              results["values"].items()[1]["terminal"]["clinicians"]["observed"]["value"].number(), 1e-9);
  const Json truth = succeed_with_json("rollout run/models/cql --stays 200 --effect 0");
  EXPECT_EQ(Field(truth, "")["difference"]["value"].number(), 0);
}

TEST_F(Study, WrongSettingsAreRefusedByName) {
  const std::string study = "steroids --data a --out run --quiet ";
  expect_refusal(study + "--dose-edges 200,100", {"rising edges"});
  expect_refusal(study + "--features age,presor_dose", {"pressor_dose"});
  expect_refusal(study + "--features age,glucos", {"glucose"});
  expect_refusal(study + "--folds 3 --test 0.2", {"--folds"});
  EXPECT_THAT(run(study + "--subgroups sofa").err, HasSubstr("rising edges"));
  EXPECT_THAT(run(study + "--test 0.9").err, HasSubstr("too small"));
  expect_refusal("simulate nutrition --stays 5 --effect 0 --out x", {"steroids"});
  EXPECT_THAT(succeed("check a"), HasSubstr("Patient flow of the steroid study"));
}

TEST_F(Study, AStateVariableInTheWrongUnitIsRefused) {
  copy_changed("molar", [](data::Record& record) {
    for (data::Stay& stay : record.stays) {
      for (data::Event& event : stay.events) event.value /= event.variable == data::built_in("glucose") ? 18 : 1;
    }
  });
  expect_refusal("steroids --data molar --cohort-only --out run", {"glucose"});
}

TEST_F(Study, TheOpenDemosAreTooSmallToTell) {
  const char* data = std::getenv("TITRATE_DATA");
  if (data == nullptr || !std::filesystem::exists(fmt::format("{}/eicu-crd-demo-2.0.1", data))) {
    GTEST_SKIP() << "TITRATE_DATA holds no open demos";
  }
  if (!data::find_duckdb()) GTEST_SKIP() << "there is no duckdb program; ./run installs it";
  succeed(fmt::format("extract mimic-iv '{}/mimic-iv-demo-2.2' --out mimic", data));
  succeed(fmt::format("extract eicu '{}/eicu-crd-demo-2.0.1' --out eicu", data));
  succeed("steroids --data mimic --external eicu --cohort-only --out cohort");
  EXPECT_GT(read_cells("cohort/trajectories.csv").size(), 50);
  EXPECT_GT(read_cells("cohort/trajectories-external.csv").size(), 200);

  const cli::Outcome small = run("steroids --data mimic --out run");
  EXPECT_EQ(small.status, 2);
  EXPECT_THAT(small.out, HasSubstr("Patient flow"));
  succeed(std::string("steroids --data eicu --external mimic --out run") + kQuick);
  const Json results = Json::parse(read("run/results.json"), "results.json");
  for (const Field& site : Field(results, "")["verdicts"].items()) EXPECT_EQ(site["verdict"].text(), "cannot tell");
}

}  // namespace
}  // namespace titrate::steroids
