#include "base/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace titrate {
namespace {

using Seconds = std::chrono::duration<double>;

std::string spell(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress(std::FILE* stream, std::string job, int64_t total, std::string unit)
    : stream_(stream),
      job_(std::move(job)),
      unit_(std::move(unit)),
      total_(total),
      terminal_(stream != nullptr && isatty(fileno(stream)) != 0),
      started_(std::chrono::steady_clock::now()),
      printed_(started_) {}

Progress::~Progress() {
  if (line_open_) std::fputc('\n', stream_);  // An error's message then starts on a line of its own.
}

void Progress::update(int64_t done, std::string_view note) {
  done_ = done;
  if (stream_ == nullptr || done == skipped_) return;
  const Time now = std::chrono::steady_clock::now();
  if (now - printed_ < Seconds(terminal_ ? 0.2 : 5.0)) return;
  printed_ = now;
  print(spell(static_cast<double>(total_ - done) / rate(now)) + " left", note, false);
}

void Progress::finish(std::string_view note) {
  if (stream_ == nullptr) return;
  printed_ = std::chrono::steady_clock::now();
  print("took " + spell(Seconds(printed_ - started_).count()), note, true);
}

double Progress::rate(Time now) const {
  return static_cast<double>(done_ - skipped_) / std::max(Seconds(now - started_).count(), 1e-9);
}

void Progress::print(std::string_view timing, std::string_view note, bool last) {
  line_open_ = terminal_ && !last;
  const double per_second = rate(printed_);
  const std::string line =
      fmt::format("{}{}: {}/{} {}, {:.{}f}/s, {}{}{}{}", terminal_ ? "\r\033[K" : "", job_, done_, total_, unit_,
                  per_second, per_second < 10 ? 2 : 0, timing, note.empty() ? "" : ", ", note, line_open_ ? "" : "\n");
  std::fputs(line.c_str(), stream_);
  std::fflush(stream_);
}

}  // namespace titrate
