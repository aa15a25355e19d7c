// Bad tables and damaged models: status 2, one message with the place and the cause, and no output.

#include "tests/cli/program.h"

namespace titrate::cli {
namespace {

constexpr std::string_view kTable = "id,step,x,z,y\na,0,1,2,\na,1,3,4,1\nb,0,5,6,0\nc,0,7,8,1\n";
constexpr std::string_view kTrajectories = "id,step,x,z,action,reward\na,0,1,2,0,0\na,1,3,4,2,1\nb,0,5,6,1,-1\n";

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  return std::string(text).replace(text.find(from), from.size(), to);
}

class Refusals : public ProgramTest {
 protected:
  Refusals() {
    write("t.csv", kTable);
    write("r.csv", kTrajectories);
    succeed("train transformer t.csv --label y --epochs 1 --ensemble 1 --out m");
    succeed("train cql r.csv --steps 5 --out q");
  }

  // By every command that reads such a file.
  void expect_table_refused(std::string_view text, std::vector<std::string> phrases) const {
    write("bad.csv", text);
    phrases.emplace_back("bad.csv");
    expect_refusal("train transformer bad.csv --label y --out new", phrases);
    expect_refusal("predict m bad.csv --out new.csv", phrases);
    expect_refusal("evaluate m bad.csv", phrases);
  }

  void expect_edit_refused(const std::string& model, std::string_view from, std::string_view to,
                           const std::string& phrase) const {
    const std::string manifest = read(model + "/model.json");
    write(model + "/model.json", replaced(manifest, from, to));
    expect_refusal("predict " + model + " t.csv --out new.csv", {model + "/", phrase});
    write(model + "/model.json", manifest);
  }
};

TEST_F(Refusals, OfMalformedTables) {
  expect_table_refused(replaced(kTable, "5,6", "5,high"), {"line 4", "z", "high"});
  expect_table_refused(replaced(kTable, "5,6,0", "5"), {"line 4"});
  expect_table_refused(replaced(kTable, "a,1", "a,0"), {"line 3", "step"});
  expect_table_refused("", {"empty"});
  expect_table_refused("id,step,x,z,y\n", {"no rows"});
  expect_refusal("predict m none.csv --out new.csv", {"none.csv", "No such file"});
}

TEST_F(Refusals, OfMissingColumns) {
  write("bad.csv", replaced(kTable, ",z,", ",w,"));
  expect_refusal("predict m bad.csv --out new.csv", {"bad.csv", "z"});
  expect_refusal("train transformer t.csv --label died --out new", {"t.csv", "died"});
  expect_refusal("train cql t.csv --out new", {"t.csv", "action"});
  expect_refusal("evaluate q t.csv", {"t.csv", "action"});
  expect_refusal("train fqe r.csv --policy q --ignore z --out new", {"r.csv", "'z'"});
}

TEST_F(Refusals, OfWhatCannotBeLearnt) {
  write("bad.csv", replaced(kTable, "6,0", "6,1"));
  expect_refusal("train transformer bad.csv --label y --out new", {"bad.csv, column y", "every label is 1"});
  write("bad.csv", replaced(kTable, "6,0", "6,2"));
  expect_refusal("train transformer bad.csv --label y --out new", {"bad.csv", "line 4", "y"});
  expect_refusal("train transformer t.csv --label y --ignore x,z --out new", {"t.csv", "feature"});
  expect_refusal("train cql r.csv --actions 2 --out new", {"r.csv, line 3, column action", "0 to 1"});
  expect_refusal("train fqe r.csv --policy m --out new", {"--policy", "not a policy"});
  write("bad.csv", "id,step,x,action,reward,terminal\na,0,1,0,0,0\nb,0,2,1,0,0\n");
  expect_refusal("train sarsa bad.csv --out new", {"bad.csv", "cut off"});
}

TEST_F(Refusals, OfDamagedWeights) {
  for (const std::string model : {"m", "q"}) {
    const std::string file = model + "/weights.safetensors";
    const std::string predict = "predict " + model + " t.csv --out new.csv";
    std::string weights = read(file);
    weights[weights.size() - 4] ^= 1;
    write(file, weights);
    expect_refusal(predict, {file, "damaged"});
    write(file, weights.substr(0, weights.size() / 2));
    expect_refusal(predict, {file, "damaged"});
    std::filesystem::remove(path(file));
    expect_refusal(predict, {file, "No such file"});
  }
}

TEST_F(Refusals, OfADamagedManifest) {
  expect_edit_refused("m", R"("format_version": 2)", R"("format_version": 3)", "newer titrate");
  expect_edit_refused("m", R"("kind": "transformer")", R"("kind": "forest")", "kind is 'forest'");
  expect_edit_refused("m", R"("centers")", R"("centres")", "members[0].preprocessing.centers is missing");
  expect_edit_refused("m", R"("centers": [)", R"("centers": [1,)", "must hold 2 numbers, not 3");
  expect_edit_refused("m", R"("marked": [)", R"("marked": [2)", "marked[0] must be from 0 to 1");
  expect_edit_refused("m", R"("blocks": )", R"("blocks": 1)", "model.json");
  expect_edit_refused("m", R"("feed_forward": )", R"("feed_forward": 999999)", "model.json");
  expect_edit_refused("m", R"("z")", R"("x")", "features[1] repeats");
  expect_edit_refused("q", "\n  \"gamma\": ", "\n  \"gamma\": -", "gamma must be from 0 to 1");
  expect_edit_refused("q", R"("activation": ")", R"("activation": "x)", "network.activation");
  expect_edit_refused("q", R"("q_2")", R"("q_2", "q_3")", "model.json");
  expect_edit_refused("q", "{", std::string(1000, '['), "nested");
  expect_edit_refused("q", "}\n", "", "not valid JSON");
  write("m/model.json", "[]");
  expect_refusal("evaluate m t.csv", {"m/model.json", "must be an object"});
  expect_refusal("evaluate none t.csv", {"none", "No such file"});
}

TEST_F(Refusals, ADivergedRunSavesNothing) {
  // The paper's preset takes rewards as they are, and the square of this one overflows.
  write("d.csv", "id,step,x,action,reward\na,0,1,0,1e30\nb,0,2,1,0\n");
  const Outcome outcome = run("train cql d.csv --preset paper --validation 0 --steps 200 --out new");
  EXPECT_NE(outcome.status, 0);
  EXPECT_TRUE(outcome.err.contains("diverged")) << outcome.err;
  EXPECT_FALSE(std::filesystem::exists(path("new")));
}

}  // namespace
}  // namespace titrate::cli
