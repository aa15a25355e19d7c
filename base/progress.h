#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace titrate {

// Reports a long job's rate and time left. A terminal gets one line, redrawn; a log gets a line every few seconds.
class Progress {
 public:
  // With a null stream it says nothing. `unit` is a plural, such as "steps".
  Progress(std::FILE* stream, std::string job, int64_t total, std::string unit);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // What an earlier run did, which does not count in the rate.
  void skip(int64_t done) { done_ = skipped_ = done; }

  // Cheap enough to call at every step, from one thread at a time.
  void update(int64_t done, std::string_view note = {});

  // Prints the closing line, also where the job stopped early.
  void finish(std::string_view note = {});

 private:
  using Time = std::chrono::steady_clock::time_point;

  void print(std::string_view timing, std::string_view note, bool last);
  double rate(Time now) const;

  std::FILE* stream_;
  std::string job_;
  std::string unit_;
  int64_t total_;
  int64_t done_ = 0;
  int64_t skipped_ = 0;
  bool terminal_;
  bool line_open_ = false;
  Time started_;
  Time printed_;
};

}  // namespace titrate
