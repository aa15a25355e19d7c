#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <new>

#include "apps/cli/command.h"
#include "apps/cli/command_line.h"
#include "apps/cli/config.h"
#include "apps/cli/launch.h"
#include "apps/cli/resume.h"
#include "base/error.h"
#include "base/files.h"
#include "base/long_work.h"
#include "base/parallel.h"

namespace titrate::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;
constexpr int kStopped = 128 + SIGTERM;
constexpr int kMostThreads = 1024;

std::vector<std::unique_ptr<Command>> make_commands() {
  std::vector<std::unique_ptr<Command>> commands;
#define TITRATE_COMMAND(make) commands.push_back(make());
#include "apps/cli/commands.inc"
#undef TITRATE_COMMAND
  return commands;
}

std::vector<Flag> describe(SharedFlags& shared) {
  return {
      option("--seed", "N", shared.seed, "Gives the same result at any thread count"),
      option("--threads", "N", shared.threads, "Threads to use (default: one a core)", between(1, kMostThreads)),
      choice("--device", shared.device, {"auto", "cpu", "cuda"}, "Where networks run"),
      toggle("--tf32", shared.tf32, "On a GPU, trade precision for speed in matrix products"),
      option("--config", "FILE.toml", shared.config, "Read flags from a file; the command line wins"),
      toggle("--force", shared.force, "Replace an earlier output"),
      toggle("--quiet", shared.quiet, "Print no progress"),
  };
}

void assign(std::span<const GivenFlag> flags) {
  for (const GivenFlag& given : flags) {
    try {
      given.flag->assign(given.value);
    } catch (const InputError& error) {
      throw InputError("{}: {}", given.place, error.what());
    }
  }
}

// Returns all that the command line and the config file gave.
std::vector<GivenFlag> assign_all(const Usage& usage, std::span<const Flag> shared_flags, const SharedFlags& shared,
                                  std::vector<GivenFlag> given) {
  const auto is_given = [&](const Flag* flag) { return std::ranges::count(given, flag, &GivenFlag::flag) > 0; };
  assign(given);
  if (!shared.config.empty()) {
    std::vector<const Flag*> options;
    for (const std::span<const Flag> flags : {std::span(usage.flags), shared_flags}) {
      for (const Flag& flag : flags) {
        if (!flag.is_argument() && flag.name != "--config") options.push_back(&flag);
      }
    }
    std::vector<GivenFlag> configured = read_config(shared.config, options);
    std::erase_if(configured, [&](const GivenFlag& entry) { return is_given(entry.flag); });
    assign(configured);
    given.insert(given.end(), configured.begin(), configured.end());
  }
  for (const Flag& flag : usage.flags) {
    if (flag.is_required && !is_given(&flag)) {
      throw InputError("{} is required; see 'titrate {} --help'", flag.name, usage.name);
    }
  }
  return given;
}

void run_at_scale(Command& command, const Usage& usage, std::span<const GivenFlag> given, const ResumeFlags& resume,
                  const Ranks& ranks, SharedFlags& shared) {
  if (usage.scale == Scale::one_rank) {
    if (ranks.first()) command.run(shared);
    return;
  }
  shared.quiet = shared.quiet || !ranks.first();
  shared.stage =
      Stage(ranks, usage.scale == Scale::resumable ? open_checkpoint(usage, given, shared, resume, ranks) : nullptr);
  command.run(shared);
  if (shared.stage.checkpoint() && ranks.first()) shared.stage.checkpoint()->remove();
}

void run(int count, const char* const* words, const Ranks& ranks, SharedFlags& shared) {
  const std::vector<std::unique_ptr<Command>> commands = make_commands();
  std::vector<Usage> usages;
  usages.reserve(commands.size());
  ResumeFlags resume;
  for (const auto& command : commands) {
    Usage& usage = usages.emplace_back(command->usage());
    if (usage.scale == Scale::resumable) usage.flags.append_range(resume.describe());
  }
  const std::vector<Flag> shared_flags = describe(shared);

  if (const std::optional<CommandLine> line = parse_command_line(count, words, usages, shared_flags)) {
    const Usage& usage = usages[line->command];
    const std::vector<GivenFlag> given = assign_all(usage, shared_flags, shared, line->given);
    if (shared.threads) set_thread_count(*shared.threads);
    run_at_scale(*commands[line->command], usage, given, resume, ranks, shared);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error("cannot write to standard output: {}", std::strerror(errno));
  }
}

}  // namespace
}  // namespace titrate::cli

int main(int count, char** words) {
  using namespace titrate;
  using namespace titrate::cli;
  Launch launch;
  SharedFlags shared;
  try {
    remove_drafts_on_signals();
    launch.join();
    run(count, words, launch.ranks(), shared);
    return 0;
  } catch (const Stopped&) {
    return launch.fail("stopped by SIGTERM; the same command with --resume goes on from here", kStopped);
  } catch (const InputError& error) {
    return launch.fail(error.what(), kBadInput);
  } catch (const DeviceError& error) {
    return launch.fail(error.what(), shared.device == "cuda" ? kBadInput : kFailure);
  } catch (const std::bad_alloc&) {
    return launch.fail("out of memory", kFailure);
  } catch (const std::exception& error) {
    return launch.fail(error.what(), kFailure);
  }
}
