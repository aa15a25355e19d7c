#include "data/toy_tables.h"
#include "tests/cli/program.h"

namespace titrate::cli {
namespace {

class Flags : public ProgramTest {
 protected:
  Flags() { data::write_toy_risk_table(path("t.csv"), 40, 1); }

  const std::string train_ = "train transformer t.csv --label died --out m ";
};

TEST_F(Flags, EveryCommandsHelpHasAnExampleAndTheSharedFlags) {
  EXPECT_TRUE(succeed("--help").contains("predict"));
  EXPECT_TRUE(succeed("--version").starts_with("titrate 0."));
  for (const std::string command :
       {"demo", "predict", "evaluate", "train transformer", "train cql", "train sarsa", "train fqe"}) {
    const std::string help = succeed(command + " --help");
    EXPECT_TRUE(help.contains("Example:\n  titrate " + command)) << help;
    for (const char* flag : {"--seed", "--threads", "--device", "--config", "--force"}) {
      EXPECT_TRUE(help.contains(flag)) << help;
    }
  }
}

TEST_F(Flags, AMisspeltWordGetsTheNearestName) {
  expect_refusal("predcit m t.csv", {"'predcit'", "did you mean predict?"});
  expect_refusal("train transfomer t.csv", {"did you mean transformer?"});
  expect_refusal(train_ + "--epohcs 3", {"--epohcs", "did you mean --epochs?"});
  expect_refusal(train_ + "--learning_rate=0.1", {"did you mean --learning-rate?"});
  expect_refusal("train transformer --lable died t.csv --out m", {"did you mean --label?"});
  expect_refusal(train_ + "--device cdua", {"--device", "did you mean cuda?"});
}

TEST_F(Flags, MissingAndSurplusWordsAreNamed) {
  expect_refusal("", {"a command is needed"});
  expect_refusal("train", {"a command is needed", "titrate train --help"});
  expect_refusal("train transformer t.csv --out m", {"--label is required"});
  expect_refusal("predict m --out p.csv", {"TABLE is required"});
  expect_refusal(train_ + "u.csv", {"'u.csv' is one argument too many"});
  expect_refusal(train_ + "--epochs", {"--epochs"});
  expect_refusal(train_ + "--epochs 1 --epochs 2", {"--epochs"});
}

TEST_F(Flags, ValuesAreChecked) {
  expect_refusal(train_ + "--epochs 0", {"--epochs: must be at least 1, not 0"});
  expect_refusal(train_ + "--epochs 2.5", {"--epochs", "whole number"});
  expect_refusal(train_ + "--validation 1", {"--validation: must be below 1"});
  expect_refusal(train_ + "--learning-rate nan", {"--learning-rate", "not a number"});
  expect_refusal(train_ + "--learning-rate 0,1", {"--learning-rate", "not a number"});
  expect_refusal(train_ + "--seed -1", {"--seed: must be at least 0"});
  expect_refusal(train_ + "--threads 0", {"--threads"});
  expect_refusal("train transformer t.csv --label died, --out m", {"--label", "empty"});
}

TEST_F(Flags, AConfigFileSetsFlagsAndTheCommandLineWins) {
  write("c.toml", "label = ['died']\nout = 'm'\nepochs = 7\nlearning_rate = 2e-3\nvalidation = 0\nquiet = true\n");
  EXPECT_EQ(run("train transformer t.csv --config c.toml --epochs 010").err, "");
  const model::Json manifest = model::Json::parse(read("m/model.json"), "model.json");
  const model::Field settings = model::Field(manifest, "model.json")["settings"];
  EXPECT_EQ(settings["epochs"].number(), 10);
  EXPECT_EQ(settings["learning_rate"].number(), 0.002);
  EXPECT_EQ(settings["validation"].number(), 0);
}

TEST_F(Flags, AFaultInAConfigFileIsPlaced) {
  const auto expect_fault = [&](const char* text, const std::string& phrase) {
    write("c.toml", text);
    expect_refusal(train_ + "--config c.toml", {"c.toml, line 2", phrase});
  };
  expect_fault("\nepocs = 3\n", "did you mean epochs?");
  expect_fault("\nepochs = 'many'\n", "whole number");
  expect_fault("\nepochs = = 3\n", "column 10");
  expect_fault("\nforce = 1\n", "true or false");
  expect_fault("learning-rate = 1\nlearning_rate = 2\n", "twice");
  expect_fault("\nlabel = 'caf\xe9'\n", "save the file as UTF-8");
  std::string deep_key;
  for (int level = 0; level < 200'000; ++level) deep_key += "a.";
  write("c.toml", deep_key + "a = 1\n");
  expect_refusal(train_ + "--config c.toml", {"c.toml", "limit of 5000"});
  expect_refusal(train_ + "--config none.toml", {"none.toml", "No such file"});
}

TEST_F(Flags, NothingIsReplacedWithoutForceAndAnInputNever) {
  succeed(train_ + "--epochs 1");
  const std::string first = read("m/weights.safetensors");
  expect_refusal(train_ + "--epochs 1 --seed 1", {"m", "--force"});
  succeed(train_ + "--epochs 1 --seed 1 --force");
  EXPECT_NE(read("m/weights.safetensors"), first);
  expect_refusal("predict m t.csv --out t.csv --force", {"t.csv", "input"});
  expect_refusal("predict m t.csv --out m/model.json --force", {"input"});
}

TEST_F(Flags, AFullStandardOutputIsAFailure) {
  succeed(train_ + "--epochs 1");
  const Outcome outcome = run("evaluate m t.csv >/dev/full");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(outcome.err.contains("standard output"));
}

TEST_F(Flags, CudaWithoutAGpuIsRefused) {
  if (std::filesystem::exists("/dev/nvidiactl")) GTEST_SKIP() << "this machine has a GPU";
  expect_refusal(train_ + "--device cuda", {"no GPU"});
}

}  // namespace
}  // namespace titrate::cli
