// Signals and a full disk leave no half result, and harm no earlier one.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <thread>

#include "tests/base/folder_test.h"
#include "tests/cli/program.h"

namespace titrate::cli {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Faults : public ProgramTest {
 protected:
  Faults() {
    succeed("simulate nutrition --stays 3 --out record");
    earlier_ = read("record/events.csv");
  }

  // Returns once the run is writing its draft, which would take it minutes to finish.
  pid_t start_replacing_the_record() const {
    const std::string out = path("record").string();
    const std::array words{TITRATE_PROGRAM, "simulate",  "nutrition", "--stays", "300000",
                           "--out",         out.c_str(), "--force",   "--quiet", static_cast<const char*>(nullptr)};
    // A shell has its background jobs ignore SIGINT, and these tests may be one.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    pid_t process = 0;
    const int failure =
        posix_spawn(&process, words[0], nullptr, &attributes, const_cast<char* const*>(words.data()), environ);
    posix_spawnattr_destroy(&attributes);
    if (failure != 0) throw Error("cannot start {}", words[0]);
    while (!fs::exists(path(".record.titrate-partial/draft/events.csv"))) {
      if (waitpid(process, nullptr, WNOHANG) != 0) throw Error("the run ended before it wrote a draft");
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return process;
  }

  static int signal_that_ends(pid_t process, int signal) {
    kill(process, signal);
    int status = 0;
    waitpid(process, &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  }

  void expect_only_the_earlier_record() const {
    EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(path("")), {}), ElementsAre(path("record")));
    EXPECT_TRUE(read("record/events.csv") == earlier_);
  }

 private:
  std::string earlier_;
};

TEST_F(Faults, ASignalRemovesTheDraft) {
  for (const int signal : {SIGINT, SIGHUP, SIGTERM}) {
    EXPECT_EQ(signal_that_ends(start_replacing_the_record(), signal), signal);
    expect_only_the_earlier_record();
  }
}

TEST_F(Faults, ASecondRunIsRefusedUntilTheFirstIsKilled) {
  const std::string again = "simulate nutrition --stays 3 --out record --force";
  const pid_t first = start_replacing_the_record();
  const Outcome second = run(again);
  EXPECT_EQ(signal_that_ends(first, SIGKILL), SIGKILL);
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("another run"));
  succeed(again);
  expect_only_the_earlier_record();
}

TEST_F(Faults, AFullDiskLeavesNotEvenTheNewFolders) {
  const FullDisk full(2000);
  std::signal(SIGXFSZ, SIG_DFL);  // As under `ulimit -f`.
  for (const char* out : {"record --force", "new/folders/record"}) {
    const Outcome outcome = run(fmt::format("simulate nutrition --stays 9 --out {}", out));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write"));
    expect_only_the_earlier_record();
  }
}

// Where two names cannot be swapped in one step, as on NFS, a run can be killed between two renames.
TEST_F(Faults, AResultThatWasMovedAsideIsPutBack) {
  fs::create_directory(path(".record.titrate-partial"));
  fs::rename(path("record"), path(".record.titrate-partial/replaced"));
  EXPECT_THAT(run("simulate nutrition --stays 9 --out record").err, HasSubstr("already exists"));
  expect_only_the_earlier_record();
}

}  // namespace
}  // namespace titrate::cli
