#pragma once

// The two forms of long work: a loop that can be resumed, and independent tasks that are shared out. All ranks of a
// stage start each together. An exception other than Stopped leaves the other ranks waiting, so it must end the job.

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/archive.h"
#include "base/stage.h"

namespace titrate {

// The run was asked to stop, and has saved its checkpoint.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("stopped") {}
};

// For work that keeps no state: saves what has finished and throws Stopped, on all ranks, if one was asked to stop.
void stop_if_asked(const Stage& stage);

// A loop whose state is the same on all ranks of its stage.
class ResumableLoop {
 public:
  // `state` transfers all that the loop changes. It is read here if there is a checkpoint to resume.
  ResumableLoop(Stage stage, std::function<void(Archive&)> state);

  // Between steps. Saves when that is due, and throws Stopped on all ranks if one was asked to stop.
  void pause();
  // After the last step, so that a resumed run finds the loop at its end.
  void finish();

 private:
  std::string state_bytes() const;

  Stage stage_;
  std::string key_;
  std::function<void(Archive&)> state_;
  std::chrono::steady_clock::time_point last_save_ = std::chrono::steady_clock::now();
};

struct Sharing {
  // A rank with this many tasks gives each to one thread. With fewer it runs them in turn, on all its threads.
  int64_t least_side_by_side = std::numeric_limits<int64_t>::max();
  // Whether a task can use several ranks. Each then gets as many as all can have.
  bool in_groups = false;
  std::FILE* progress = nullptr;
  std::string name;
  std::string unit;
};

// What a task is given.
struct Turn {
  int64_t task = 0;
  Stage stage;                    // The task's own.
  bool side_by_side = false;      // Whether other threads have tasks too.
  std::FILE* progress = nullptr;  // Null on all threads but one.
};

namespace detail {
std::vector<std::string> share_out(const Stage& stage, int64_t tasks, const Sharing& sharing,
                                   const std::function<std::string(const Turn&)>& body);
}

// Runs each task on one rank, unless the checkpoint holds its result, and gives every rank all the results. They must
// be of a type that an Archive takes.
template <class Body>
auto share_out(const Stage& stage, int64_t tasks, const Sharing& sharing, const Body& body) {
  using Result = std::invoke_result_t<Body, const Turn&>;
  std::vector<Result> results;
  for (std::string& bytes :
       detail::share_out(stage, tasks, sharing, [&](const Turn& turn) { return to_bytes(body(turn)); })) {
    results.push_back(from_bytes<Result>(std::exchange(bytes, {})));
  }
  return results;
}

}  // namespace titrate
