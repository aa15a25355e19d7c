#include "tests/cluster/running.h"

#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <cmath>
#include <csignal>
#include <thread>

#include "base/checkpoint.h"
#include "base/error.h"
#include "data/toy_tables.h"

namespace titrate::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

template <class Condition>
void await(const Condition& condition) {
  const auto limit = std::chrono::steady_clock::now() + 10min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > limit) throw Error("the command hangs");
    std::this_thread::sleep_for(2ms);
  }
}

}  // namespace

Running::Running(const std::string& command, const fs::path& folder, const fs::path& log) {
  const std::string line =
      fmt::format("cd '{}' && exec {} </dev/null >'{}' 2>&1", folder.string(), command, log.string());
  const std::array words{"sh", "-c", line.c_str(), static_cast<const char*>(nullptr)};
  if (posix_spawnp(&process_, "sh", nullptr, nullptr, const_cast<char* const*>(words.data()), environ) != 0) {
    throw Error("cannot start {}", command);
  }
}

Running::~Running() {
  if (has_ended()) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

bool Running::has_ended() {
  if (int found = 0; !status_ && waitpid(process_, &found, WNOHANG) == process_) {
    status_ = WIFEXITED(found) ? WEXITSTATUS(found) : 128 + WTERMSIG(found);
  }
  return status_.has_value();
}

int Running::status() {
  await([&] { return has_ended(); });
  return *status_;
}

void Running::signal(int number) {
  if (!has_ended()) kill(process_, number);
}

void Running::await_checkpoint(const fs::path& folder) {
  const Checkpoint checkpoint({folder});
  await([&] { return has_ended() || checkpoint.exists(); });
}

ClusterTest::ClusterTest() {
  data::write_toy_risk_table(path("risk.csv"), 301, 1);
  data::write_toy_dosing_table(path("doses.csv"), 600, 1);
}

std::map<std::string, size_t> ClusterTest::contents(const std::string& name) const {
  if (!fs::is_directory(path(name))) return {{"", std::hash<std::string>()(read(name))}};
  std::map<std::string, size_t> hashes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path(name))) {
    if (!entry.is_regular_file()) continue;
    hashes[entry.path().lexically_relative(path(name))] = std::hash<std::string>()(read(entry.path()));
  }
  return hashes;
}

double ClusterTest::largest_difference(const fs::path& first, const fs::path& second) const {
  const Cells a = read_cells(first);
  const Cells b = read_cells(second);
  if (a.size() != b.size() || a.size() < 2) return HUGE_VAL;
  double largest = 0;
  for (size_t row = 1; row < a.size(); ++row) {
    for (size_t column = 0; column < a[row].size(); ++column) {
      if (a[row][column] == b[row].at(column)) continue;
      largest = std::max(largest, std::abs(std::stod(a[row][column]) - std::stod(b[row][column])));
    }
  }
  return largest;
}

}  // namespace titrate::cli
