// The program is stopped or killed, and goes on from its checkpoint.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "base/checkpoint.h"
#include "base/random.h"
#include "tests/cluster/running.h"

namespace titrate::cli {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* kEndless =
    "train transformer risk.csv --label died --epochs 1000000 --validation 0 --ensemble 1 --out model";

class Resume : public ClusterTest {
 protected:
  Running start_program(const std::string& arguments) const { return start("'" TITRATE_PROGRAM "' " + arguments); }

  void leave_a_checkpoint(int signal) const {
    Running run = start_program(kEndless + std::string(" --checkpoint-every 0"));
    run.await_checkpoint(path("model.checkpoint"));
    run.signal(signal);
    EXPECT_EQ(run.status(), 128 + signal);
  }

  // If a run gets to its end before the kills are used up, it is checked and another begins.
  void expect_same_bytes_after_kills(const std::string& arguments, int kills) const {
    const auto began = std::chrono::steady_clock::now();
    succeed(arguments + " --out unbroken");
    const std::chrono::duration<double> whole = std::chrono::steady_clock::now() - began;
    const std::string again =
        fmt::format("{} --out model --resume --checkpoint-every {}", arguments, whole.count() / 100);
    Random random(1);
    int resumed = 0;
    while (kills > 0) {
      Running run = start_program(fmt::format("{} --threads {}", again, 1 + kills % 3));
      if (kills % 4 == 0) run.await_checkpoint(path("model.checkpoint"));
      std::this_thread::sleep_for(whole * random.uniform(0, 0.2));
      run.signal(SIGKILL);
      ASSERT_THAT(run.status(), testing::AnyOf(0, 128 + SIGKILL)) << log();
      kills -= run.status() == 0 ? 0 : 1;
      resumed += log().contains("resuming") ? 1 : 0;
      if (!fs::exists(path("model"))) continue;
      ASSERT_EQ(contents("model"), contents("unbroken"));
      fs::remove_all(path("model"));
    }
    succeed(again);
    EXPECT_EQ(contents("model"), contents("unbroken"));
    EXPECT_GT(resumed, 0);
    EXPECT_FALSE(fs::exists(path("model.checkpoint")));
  }
};

TEST_F(Resume, TransformersKilledAt20MomentsEndWithTheSameBytes) {
  expect_same_bytes_after_kills("train transformer risk.csv --label died --epochs 12 --ensemble 3", 20);
}

TEST_F(Resume, TreesKilledAt20MomentsEndWithTheSameBytes) {
  expect_same_bytes_after_kills("train trees risk.csv --label died --rounds 1500 --patience 1000 --ensemble 3", 20);
}

TEST_F(Resume, TheNutritionStudyKilledAt20MomentsEndsWithTheSameBytes) {
  succeed("simulate nutrition --stays 300 --out record");
  expect_same_bytes_after_kills(
      "nutrition --data record --step 12 --epochs 3 --ensemble 2 --shap-patients 10 --shap-samples 200", 20);
}

// Its target network is renewed less often than it saves.
TEST_F(Resume, CqlKilledAt20MomentsEndsWithTheSameBytes) {
  expect_same_bytes_after_kills("train cql doses.csv --preset paper --batch 16 --steps 2500", 20);
}

TEST_F(Resume, TheSteroidStudyKilledAt20MomentsEndsWithTheSameBytes) {
  succeed("simulate steroids --stays 300 --out record");
  expect_same_bytes_after_kills(
      "steroids --data record --folds 2 --steps 200 --validation 0 --refits 20 --shap-patients 0", 20);
}

TEST_F(Resume, SigtermLeavesAPrivateCheckpointAndNothingElse) {
  leave_a_checkpoint(SIGTERM);
  EXPECT_THAT(log(), HasSubstr("--resume"));
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(path("."))), 3);
  EXPECT_EQ(fs::status(path("model.checkpoint")).permissions(), fs::perms::owner_all);
  for (const fs::directory_entry& file : fs::directory_iterator(path("model.checkpoint"))) {
    EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }
}

TEST_F(Resume, ACheckpointOfOtherDataOrSettingsIsRefusedAndKept) {
  leave_a_checkpoint(SIGKILL);
  const std::string train = kEndless;
  expect_refusal(train, {"model.checkpoint", "--resume", "--force"});
  expect_refusal(train + " --resume --seed 4", {"other data or settings", "--seed was not given and is now 4"});
  write("more.toml", "batch = 7");
  expect_refusal(train + " --resume --config more.toml", {"--batch"});
  write("risk.csv", read("risk.csv") + "\n");
  expect_refusal(train + " --resume", {"other data or settings", "TABLE was crc32:"});

  succeed("train trees risk.csv --label died --rounds 2 --out model --force");
  EXPECT_FALSE(fs::exists(path("model.checkpoint")));
}

TEST_F(Resume, ADamagedOrNewerCheckpointIsRefusedAsSuch) {
  leave_a_checkpoint(SIGTERM);
  const fs::path file = fs::directory_iterator(path("model.checkpoint"))->path();
  const std::string sound = read(file);
  const auto expect_refusal_of = [&](const std::string& bytes, const std::string& phrase) {
    write(file, bytes);
    expect_refusal(kEndless + std::string(" --resume"), {file.filename(), phrase});
  };
  expect_refusal_of("", "not a checkpoint");
  expect_refusal_of(sound.substr(0, sound.size() / 2), "damaged");
  std::string changed = sound;
  changed[changed.size() / 2] ^= 1;
  expect_refusal_of(changed, "damaged");
  changed = sound;
  changed[sound.find('\n') + 1] = Checkpoint::kFormatVersion + 1;
  expect_refusal_of(changed, "newer titrate");
}

TEST_F(Resume, CheckpointsOfEarlierReleasesGoOn) {
  int checked = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::path(TITRATE_FIXTURES) / "checkpoints")) {
    if (!entry.is_directory()) continue;
    SCOPED_TRACE(entry.path());
    fs::copy(entry.path(), path("."), fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    const std::string command = read("command.txt");
    const Outcome outcome = run(command.substr(0, command.find('\n')) + " --resume --force");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("resuming"));
    succeed("predict model input.csv --out found.csv --force");
    EXPECT_LT(largest_difference("expected.csv", "found.csv"), 1e-3);  // Instruction sets add in different orders.
    ++checked;
  }
  EXPECT_GE(checked, 2);
}

}  // namespace
}  // namespace titrate::cli
