// The program under Open MPI, on this machine.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/cluster/running.h"

namespace titrate::cli {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* kEndless =
    "train transformer risk.csv --label died --epochs 1000000 --validation 0 --out model "
    "--checkpoint-every 0.05 --ensemble ";

class OnRanks : public ClusterTest {
 protected:
  void SetUp() override {
    if (!fs::exists(TITRATE_MPIRUN)) GTEST_SKIP() << "Open MPI was not found";
  }

  // The ranks talk through shared memory, and yield their cores to each other.
  static std::string launcher() {
    return TITRATE_MPIRUN
        " --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader "
        "--mca mpi_yield_when_idle 1";
  }

  // Each rank leaves its process id beside the test's folder.
  Running launch(int ranks, const std::string& arguments) const {
    return start(fmt::format(R"({} -n {} sh -c 'echo $$ >../rank-$OMPI_COMM_WORLD_RANK; exec "$0" "$@"' '{}' {})",
                             launcher(), ranks, TITRATE_PROGRAM, arguments));
  }

  void signal_rank(int rank, int signal) const { kill(std::stoi(read(fmt::format("../rank-{}", rank))), signal); }

  void succeed_on(int ranks, const std::string& arguments) const {
    ASSERT_EQ(launch(ranks, arguments).status(), 0) << log();
  }

  void expect_same_output_on(int ranks, const std::string& arguments) const {
    SCOPED_TRACE(arguments);
    succeed(arguments + " --force --out alone");
    succeed_on(ranks, arguments + " --out together");
    EXPECT_EQ(contents("together"), contents("alone"));
    fs::remove_all(path("together"));
  }

  int messages() const {
    int count = 0;
    const std::string text = log();
    for (size_t at = 0; (at = text.find("titrate: ", at)) != std::string::npos; ++at) ++count;
    return count;
  }
};

// 241 ids train in batches of 20, so the last batch has fewer sequences than there are ranks.
TEST_F(OnRanks, DataParallelTrainingGivesOneRanksPredictions) {
  for (const char* preset : {"--epochs 8", "--epochs 1 --preset paper --validation 0.2 --learning-rate 1e-4"}) {
    const std::string train =
        fmt::format("train transformer risk.csv --label died --ensemble 1 --batch 20 {} --force --out ", preset);
    succeed(train + "alone");
    succeed("predict alone risk.csv --force --out alone.csv");
    for (const int ranks : {2, 3}) {
      succeed_on(ranks, train + "together");
      succeed("predict together risk.csv --force --out together.csv");
      EXPECT_LT(largest_difference("alone.csv", "together.csv"), 1e-3) << ranks << " ranks, " << preset;
      EXPECT_NE(contents("together"), contents("alone")) << "sums in another order would round otherwise";
    }
  }
}

TEST_F(OnRanks, TransformersAndTheirRowsAreSharedOutWithIdenticalResults) {
  expect_same_output_on(2, "train transformer risk.csv --label died --epochs 2 --ensemble 3");
  fs::rename(path("alone"), path("model"));
  expect_same_output_on(3, "predict model risk.csv");
  const std::string rows = read("risk.csv");
  write("few.csv", rows.substr(0, rows.find('\n', 3000) + 1));
  expect_same_output_on(3, "explain model few.csv --samples 12");
}

TEST_F(OnRanks, ForestsAndTheirRowsAreSharedOutWithIdenticalResults) {
  expect_same_output_on(3, "train trees risk.csv --label died --rounds 20 --ensemble 2");
  fs::rename(path("alone"), path("model"));
  expect_same_output_on(2, "explain model risk.csv");
}

TEST_F(OnRanks, TheNutritionStudyGivesIdenticalResults) {
  succeed_on(2, "simulate nutrition --stays 300 --out record");
  expect_same_output_on(
      2, "nutrition --data record --step 12 --epochs 1 --ensemble 2 --shap-patients 3 --shap-samples 200");
  fs::rename(path("alone"), path("run"));
  expect_same_output_on(2, "explain run/models/trees record --at 36 --stay " + read_cells("run/predictions.csv")[1][0]);
}

TEST_F(OnRanks, PoliciesAndTheirRefitsGiveIdenticalResults) {
  expect_same_output_on(2, "train cql doses.csv --steps 200");
  const std::string alone = succeed("evaluate alone doses.csv --quiet");
  succeed_on(3, "evaluate alone doses.csv --quiet");
  EXPECT_EQ(log(), alone);
  EXPECT_THAT(alone, HasSubstr("refits"));
}

TEST_F(OnRanks, TheSteroidStudyGivesIdenticalResults) {
  succeed("simulate steroids --stays 300 --out record");
  expect_same_output_on(2, "steroids --data record --folds 2 --steps 200 --validation 0 --refits 21 --shap-patients 0");
}

TEST_F(OnRanks, BadInputGetsOneMessage) {
  EXPECT_EQ(launch(3, "train trees risk.csv --label absent --out model").status(), 2);
  EXPECT_THAT(log(), HasSubstr("absent"));
  EXPECT_EQ(messages(), 1) << log();
}

TEST_F(OnRanks, ARankThatFailsAloneEndsTheJob) {
  std::string rows = read("risk.csv");
  rows[rows.rfind(',') - 1] = 'x';
  write("broken.csv", rows);
  write("other.csv", read("risk.csv").substr(0, rows.find('\n', 9000) + 1));
  for (const auto& [table, message] :
       {std::pair("broken.csv", "rank 1: broken.csv"), {"other.csv", "same flags and files"}}) {
    const std::string train =
        fmt::format("-n 1 '{}' train transformer --label died --ensemble 1 --out model", TITRATE_PROGRAM);
    EXPECT_EQ(start(fmt::format("{0} {1} risk.csv : {1} {2}", launcher(), train, table)).status(), 2);
    EXPECT_THAT(log(), HasSubstr(message));
    EXPECT_FALSE(fs::exists(path("model")));
  }
}

TEST_F(OnRanks, AKilledRankEndsTheJob) {
  for (const int rank : {0, 1}) {
    Running job = launch(2, kEndless + std::to_string(rank + 1));
    job.await_checkpoint(path("model.checkpoint"));
    signal_rank(rank, SIGKILL);
    EXPECT_EQ(job.status(), 128 + SIGKILL);
    EXPECT_THAT(log(), HasSubstr(fmt::format("rank {}", rank)));
    fs::remove_all(path("model.checkpoint"));
  }
}

TEST_F(OnRanks, SigtermToOneRankStopsAllThatTrainWithIt) {
  Running job = launch(2, kEndless + std::string("1"));
  job.await_checkpoint(path("model.checkpoint"));
  signal_rank(1, SIGTERM);
  EXPECT_EQ(job.status(), 128 + SIGTERM);
  EXPECT_THAT(log(), HasSubstr("--resume"));
}

TEST_F(OnRanks, AStoppedJobGoesOnWithTheSameBytes) {
  // One network must be resumed on as many ranks; an ensemble on any number.
  for (const auto& [members, later_ranks] : {std::pair(1, 2), {3, 1}}) {
    const std::string train = fmt::format(
        "train transformer risk.csv --label died --epochs 20 --validation 0 "
        "--force --ensemble {} --out ",
        members);
    succeed_on(2, train + "unbroken");
    Running job = launch(2, train + "model --checkpoint-every 0");
    job.await_checkpoint(path("model.checkpoint"));
    for (const int rank : {0, 1}) signal_rank(rank, SIGTERM);
    EXPECT_EQ(job.status(), 128 + SIGTERM);
    EXPECT_EQ(messages(), 1) << log();
    succeed_on(later_ranks, train + "model --resume");
    EXPECT_THAT(log(), HasSubstr("resuming"));
    EXPECT_EQ(contents("model"), contents("unbroken"));
    EXPECT_FALSE(fs::exists(path("model.checkpoint")));
  }
}

using WithoutMpi = ClusterTest;

TEST_F(WithoutMpi, APlainRunLoadsNothingOfIt) {
  EXPECT_EQ(start("env LD_DEBUG=files '" TITRATE_PROGRAM "' train trees risk.csv --label died --rounds 2 --out model")
                .status(),
            0);
  EXPECT_THAT(log(), HasSubstr("libc.so"));
  EXPECT_THAT(log(), testing::Not(testing::ContainsRegex("libmpi|titrate_mpi")));
}

TEST_F(WithoutMpi, RanksAreRefusedUnlessEachIsToRunAlone) {
  fs::copy_file(TITRATE_PROGRAM, path("titrate"));
  EXPECT_EQ(start("env SLURM_STEP_NUM_TASKS=2 ./titrate --version").status(), 1);
  EXPECT_THAT(log(), HasSubstr("the MPI module did not load"));
  EXPECT_EQ(start("env SLURM_STEP_NUM_TASKS=2 TITRATE_MPI=off ./titrate --version").status(), 0);
}

}  // namespace
}  // namespace titrate::cli
