// train, predict and evaluate from end to end, for the models that hold a network.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/random.h"
#include "data/toy_tables.h"
#include "model/policy.h"
#include "model/prediction.h"
#include "model/transformer.h"
#include "nn/weights.h"
#include "tests/cli/program.h"

namespace titrate::cli {
namespace {

std::string to_text(const Cells& cells) {
  std::string text;
  for (const std::vector<std::string>& row : cells) {
    for (const std::string& cell : row) text += cell + ",";
    text.back() = '\n';
  }
  return text;
}

double number_at(const model::Json& findings, const std::vector<std::string>& keys) {
  model::Field field(findings, "evaluate");
  for (const std::string& key : keys) field = field[key];
  return field.number();
}

class Networks : public ProgramTest {
 protected:
  Networks() {
    data::write_toy_risk_table(path("risk.csv"), 150, 1);
    data::write_toy_dosing_table(path("dosing.csv"), 200, 1);
  }

  int64_t count_weights(const std::string& model) const {
    int64_t count = 0;
    for (const auto& [name, weight] : nn::from_safetensors(read(model + "/weights.safetensors"), model)) {
      count += weight.shape.count();
    }
    return count;
  }
};

TEST_F(Networks, OneSeedGivesTheSameBytesWithOneTwoAndFiveThreads) {
  succeed("train cql dosing.csv --steps 20 --out policy");
  for (const auto& [kind, table, flags] : std::initializer_list<std::array<const char*, 3>>{
           {"transformer", "risk.csv", "--label died --epochs 2"},
           {"transformer", "risk.csv", "--label died --epochs 2 --ensemble 2"},
           {"transformer", "risk.csv", "--label died --epochs 1 --preset paper"},
           {"cql", "dosing.csv", "--steps 60 --ensemble 3"},
           {"cql", "dosing.csv", "--steps 30 --preset paper"},
           {"sarsa", "dosing.csv", "--steps 60"},
           {"fqe", "dosing.csv", "--steps 60 --policy policy"}}) {
    std::set<std::string> results;
    for (const int threads : {1, 2, 5}) {
      succeed(fmt::format("train {} {} {} --seed 3 --threads {} --out m --force", kind, table, flags, threads));
      succeed(fmt::format("predict m {} --threads {} --out p.csv --force", table, threads));
      results.insert(read("m/weights.safetensors") + read("m/model.json") + read("p.csv"));
    }
    EXPECT_EQ(results.size(), 1) << kind << " " << flags;
  }
}

TEST_F(Networks, ASavedModelPredictsTheSameInANewProcess) {
  const data::Table risk = data::read_table(path("risk.csv"), {.labels = {"died"}});
  const data::Table dosing = data::read_table(path("dosing.csv"), {.trajectories = true});
  const auto expect_same = [&](const model::Model& fitted, const data::Table& table, const std::string& name) {
    std::filesystem::create_directory(path(name));
    model::save_model(fitted, path(name));
    model::write_predictions(fitted, table, path(name + "-here.csv"));
    succeed(fmt::format("predict {0} '{1}' --device cpu --out {0}-there.csv", name, table.file));
    EXPECT_TRUE(read(name + "-here.csv") == read(name + "-there.csv")) << name;
  };
  expect_same(*model::fit_transformer(risk, {.epochs = 2}, {}), risk, "default");
  expect_same(*model::fit_transformer(risk, {.paper = true, .epochs = 1}, {}), risk, "paper");
  const std::shared_ptr<const model::Model> cql = model::fit_policy(dosing, {.paper = true, .steps = 30}, {});
  expect_same(*cql, dosing, "cql");
  const auto policy = std::dynamic_pointer_cast<const model::PolicyModel>(cql);
  expect_same(*model::fit_policy(dosing, {.method = rl::Method::fqe, .steps = 30, .policy = policy}, {}), dosing,
              "fqe");
}

TEST_F(Networks, LaterStepsNeverMoveAnEarlierPrediction) {
  const Cells table = read_cells("risk.csv");
  Cells changed = table;
  Cells shortened = {table[0]};
  for (size_t row = 1; row < table.size(); ++row) {
    if (std::stoi(table[row][1]) < 4) {
      shortened.push_back(table[row]);
    } else {
      changed[row] = {table[row][0], table[row][1], "1", "", "300", "25", ""};
    }
  }
  write("changed.csv", to_text(changed));
  write("shortened.csv", to_text(shortened));
  for (const std::string preset : {"default", "paper"}) {
    succeed("train transformer risk.csv --label died --epochs 1 --out m --force --preset " + preset);
    const auto predict = [&](const std::string& name, bool early) {
      succeed("predict m " + name + " --out p.csv --force");
      Cells risks = read_cells("p.csv");
      std::erase_if(risks, [&](const auto& row) { return row[1] == "step" || (std::stoi(row[1]) < 4) != early; });
      return to_text(risks);
    };
    EXPECT_TRUE(predict("changed.csv", true) == predict("risk.csv", true)) << preset;
    EXPECT_TRUE(predict("shortened.csv", true) == predict("risk.csv", true)) << preset;
    EXPECT_FALSE(predict("changed.csv", false) == predict("risk.csv", false)) << preset;
  }
}

TEST_F(Networks, TheOrderOfRowsAndColumnsChangesNothingButTheOutputsOrder) {
  Cells table = read_cells("risk.csv");
  std::reverse(table.begin() + 1, table.end());
  for (std::vector<std::string>& row : table) std::ranges::reverse(row);
  write("reversed.csv", to_text(table));
  succeed("train transformer risk.csv --label died --epochs 1 --out a");
  succeed("train transformer reversed.csv --label died --epochs 1 --out b");
  EXPECT_TRUE(read("a/weights.safetensors") == read("b/weights.safetensors"));
  succeed("predict a risk.csv --out a.csv");
  succeed("predict a reversed.csv --out b.csv");
  Cells risks = read_cells("b.csv");
  EXPECT_EQ(risks[0], (std::vector<std::string>{"id", "step", "died", "outside_training"}));
  std::reverse(risks.begin() + 1, risks.end());
  EXPECT_TRUE(risks == read_cells("a.csv"));
  EXPECT_EQ(succeed("evaluate a risk.csv"), succeed("evaluate a reversed.csv"));
}

TEST_F(Networks, ThePaperPresetBuildsThePublishedNetworksAtTheTablesWidth) {
  succeed("train transformer risk.csv --label died --epochs 1 --preset paper --out m");
  const auto dense = [](int64_t inputs, int64_t outputs) { return (inputs + 1) * outputs; };
  const int64_t block = 3 * dense(4, 2048) + dense(2048, 4) + dense(4, 744) + dense(744, 4) + 4 * 4;
  EXPECT_EQ(count_weights("m"), 16 * 4 + 4 * block + dense(4, 312) + dense(312, 64) + dense(64, 48) + dense(48, 1));
  EXPECT_TRUE(run("predict m risk.csv --out p.csv").err.contains("uncorrected"));
  succeed("train cql dosing.csv --steps 1 --actions 10 --preset paper --out q");
  EXPECT_EQ(count_weights("q"), dense(3, 256) + dense(256, 256) + dense(256, 10));
}

TEST_F(Networks, DefaultsLearnAFlatTableWithTwoLabelsInAnyUnits) {
  const auto write_table = [&](const char* name, uint64_t seed) {
    Random random(seed);
    std::string text = "big,small,never,product,rare\n";
    for (int row = 0; row < 600; ++row) {
      const double a = random.normal();
      const double b = random.normal();
      text += fmt::format("{},{},,{:d},{:d}\n", 1e6 + 1e4 * a, 1e-5 * b, a * b > 0, random.uniform() < 0.1);
    }
    write(name, text);
  };
  write_table("train.csv", 1);
  write_table("test.csv", 2);
  succeed("train transformer train.csv --label product,rare --ensemble 1 --out m");
  const model::Json findings = succeed_with_json("evaluate m test.csv");
  EXPECT_GT(number_at(findings, {"labels", "product", "auroc", "value"}), 0.97);
  EXPECT_LT(number_at(findings, {"labels", "rare", "brier", "value"}), 0.11);  // Always saying 0.1 scores 0.09.
  EXPECT_EQ(number_at(findings, {"scored"}), 1200);
}

TEST_F(Networks, FqeAsksThePolicyAboutTheNextState) {
  // State 0 leads to state 1, where action 1 pays 1 and action 0 pays -1. Action 1 at state 0 costs 0.5.
  std::string text = "id,step,state,action,reward\n";
  for (int id = 0; id < 200; ++id) {
    const int first = id % 2;
    const int second = id / 2 % 2;
    text += fmt::format("{0},0,0,{1},{2}\n{0},1,1,{3},{4}\n", id, first, -0.5 * first, second, 2 * second - 1);
  }
  write("chain.csv", text);
  succeed("train cql chain.csv --steps 1000 --gamma 0.9 --out policy");
  const model::Json findings = succeed_with_json("evaluate policy chain.csv");
  EXPECT_NEAR(number_at(findings, {"policy", "fqe", "value"}), 0.9, 0.02);
  EXPECT_NEAR(number_at(findings, {"logged", "observed", "value"}), -0.25, 1e-6);
  EXPECT_NEAR(number_at(findings, {"logged", "fqe", "value"}), -0.25, 0.03);
  EXPECT_NEAR(number_at(findings, {"difference", "value"}), 1.15, 0.04);
  EXPECT_EQ(number_at(findings, {"policy", "agreement"}), 0.5);

  succeed("train fqe chain.csv --policy policy --out values");
  succeed("predict values chain.csv --out q.csv");
  const Cells values = read_cells("q.csv");
  EXPECT_EQ(values[0], (std::vector<std::string>{"id", "step", "action", "q_0", "q_1", "outside_training"}));
  EXPECT_EQ(values[1][2] + values[2][2], "01");
  EXPECT_NEAR(std::stod(values[1][3]), 0.9, 0.02);
  EXPECT_NEAR(std::stod(values[1][4]), 0.4, 0.02);

  write("untried.csv", "id,step,state,action,reward\na,0,0,0,0\na,1,1,0,-1\n");
  const model::Json untried = succeed_with_json("evaluate policy untried.csv");
  EXPECT_TRUE(model::Field(untried, "evaluate")["policy"]["fqe"]["value"].is_null());
}

TEST_F(Networks, TheDemoRunsBothStudiesAndSaysThatTheyAreSimulated) {
  EXPECT_TRUE(succeed("demo --out demo").contains("SIMULATED DATA"));
  EXPECT_TRUE(read("demo/nutrition/report.html").contains("Simulated data"));
  EXPECT_TRUE(read("demo/steroids/report.html").contains("Simulated data"));
}

TEST_F(Networks, ADefaultPolicyBeatsTheCliniciansAndItsEstimateIsNearTheTruth) {
  data::write_toy_dosing_table(path("train.csv"), 4000, 2);
  data::write_toy_dosing_table(path("test.csv"), 8000, 3);
  succeed("train cql train.csv --out policy");
  const auto fitted = model::load_model(path("policy"));
  const auto policy = [&](std::span<const float> states) {
    return fitted->actions({states, 3}, fitted->predict({states, 3}));
  };
  const double truth = data::toy_dosing_value(policy, 0.99, 50000, 99);
  const model::Json findings = succeed_with_json("evaluate policy test.csv");
  EXPECT_NEAR(number_at(findings, {"policy", "fqe", "value"}), truth, 0.08);
  EXPECT_GT(truth, data::toy_dosing_value({}, 0.99, 50000, 99) + 0.1);
}

}  // namespace
}  // namespace titrate::cli
