#include "apps/cli/resume.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "base/archive.h"
#include "base/error.h"
#include "data/study/checksum.h"

namespace titrate::cli {
namespace {

namespace fs = std::filesystem;

// The flags that leave a run's result as it is, up to rounding.
constexpr std::array<std::string_view, 9> kIncidental = {
    "--checkpoint-every", "--config", "--device", "--force", "--out", "--quiet", "--resume", "--tf32", "--threads"};

// Of a record and of a model, whose model.json holds the checksums of its other files.
constexpr std::array kFilesOfAFolder = {"stays.csv", "stays.csv.gz", "events.csv", "events.csv.gz", "model.json"};

// Work that cannot save, such as reading a table, has this long to reach some that can.
constexpr unsigned kGraceSeconds = 10;

// Signals belong to the process.
std::atomic<bool> stop_requested = false;
struct sigaction usual_end{};

void request_stop(int /*signal*/) {
  if (!stop_requested.exchange(true)) alarm(kGraceSeconds);
}

void end_as_usual(int /*signal*/) {
  sigaction(SIGTERM, &usual_end, nullptr);
  kill(getpid(), SIGTERM);
}

void stop_on_sigterm() {
  sigaction(SIGTERM, nullptr, &usual_end);
  if (usual_end.sa_handler == SIG_IGN) return;
  std::signal(SIGALRM, end_as_usual);
  std::signal(SIGTERM, request_stop);
}

// Most runs end before their first save, so its checksum waits until then.
struct InputFile {
  std::string name;
  fs::path path;
  fs::file_time_type written = fs::last_write_time(path);

  std::string checksum() const {
    std::error_code gone;
    if (fs::last_write_time(path, gone) != written) return "changed during the run";
    return data::file_checksum(path);
  }
};

}  // namespace

std::vector<Flag> ResumeFlags::describe() {
  return {toggle("--resume", resume, "Go on from the checkpoint beside --out, if there is one"),
          option("--checkpoint-every", "SECONDS", seconds, "The time between checkpoints", at_least(0))};
}

std::shared_ptr<Checkpoint> open_checkpoint(const Usage& usage, std::span<const GivenFlag> given,
                                            const SharedFlags& shared, const ResumeFlags& flags, const Ranks& ranks) {
  Checkpoint::Identity settings = {{"the command", usage.name}};
  std::vector<InputFile> inputs;
  fs::path out;
  std::error_code unreadable;  // The command will say why.
  for (const auto& [flag, value, place] : given) {
    if (flag->name == "--out") out = fs::path(value).lexically_normal();
    if (std::ranges::contains(kIncidental, flag->name) || value == flag->shown_default) continue;
    if (!flag->is_path) {
      settings.emplace_back(flag->name, value);
    } else if (fs::is_regular_file(value, unreadable)) {
      inputs.push_back({flag->name, value});
    } else if (fs::is_directory(value, unreadable)) {
      for (const char* name : kFilesOfAFolder) {
        const fs::path file = fs::path(value) / name;
        if (fs::is_regular_file(file, unreadable)) inputs.push_back({fmt::format("{} of {}", name, flag->name), file});
      }
    } else if (flags.resume && fs::exists(value, unreadable)) {
      throw InputError("--resume: {} is not a file, so a checkpoint could not be matched with it", value);
    } else {
      return nullptr;
    }
  }
  const auto identity = [settings, inputs] {
    Checkpoint::Identity all = settings;
    for (const InputFile& input : inputs) all.emplace_back(input.name, input.checksum());
    return all;
  };
  if (!out.has_filename()) out = out.parent_path();
  auto checkpoint = std::make_shared<Checkpoint>(Checkpoint::Settings{
      out += ".checkpoint", identity, flags.resume, std::chrono::duration<double>(flags.seconds), &stop_requested});

  if (ranks.first() && checkpoint->exists()) {
    if (flags.resume) {
      checkpoint->verify();
      if (!shared.quiet) fmt::print(stderr, "resuming from {}\n", out.string());
    } else if (shared.force) {
      checkpoint->remove();
    } else {
      throw InputError("{}: an unfinished run left it; add --resume to go on, or --force to start again", out.string());
    }
  }
  // Comparing also keeps the other ranks from saving before the first has looked.
  for (const InputFile& input : inputs) settings.emplace_back(input.name, std::to_string(fs::file_size(input.path)));
  if (const std::string own = to_bytes(settings); ranks.any(ranks.broadcast(own) != own)) {
    throw InputError("all ranks must be given the same flags and files");
  }
  stop_on_sigterm();
  return checkpoint;
}

}  // namespace titrate::cli
