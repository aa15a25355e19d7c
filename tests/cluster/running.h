#pragma once

// For tests that act on the program while it runs.

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "tests/cli/program.h"

namespace titrate::cli {

// A shell command that has been started, and is killed if it still runs when this is dropped.
class Running {
 public:
  // Its output and errors go to `log`.
  Running(const std::string& command, const std::filesystem::path& folder, const std::filesystem::path& log);
  ~Running();
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  bool has_ended();
  // As a shell gives it. Throws if the command hangs.
  int status();
  void signal(int number);
  // Returns early if the command ends.
  void await_checkpoint(const std::filesystem::path& folder);

 private:
  pid_t process_;
  std::optional<int> status_;
};

class ClusterTest : public ProgramTest {
 protected:
  // With risk.csv and doses.csv in its folder.
  ClusterTest();

  Running start(const std::string& command) const { return {command, path("."), path("../log")}; }
  std::string log() const { return read("../log"); }

  // Each file under `name`, as a hash of its bytes.
  std::map<std::string, size_t> contents(const std::string& name) const;
  // Between the numbers of two CSV files.
  double largest_difference(const std::filesystem::path& first, const std::filesystem::path& second) const;
};

}  // namespace titrate::cli
