#pragma once

// A command is one file that defines a Command and a function to make it, and one line in commands.inc.

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/flag.h"
#include "base/stage.h"

namespace titrate::cli {

// What every command takes. The thread count is in force by the time a command runs.
struct SharedFlags {
  uint64_t seed = 0;
  std::optional<int> threads;
  std::string device = "auto";
  bool tf32 = false;
  std::filesystem::path config;
  bool force = false;
  bool quiet = false;
  Stage stage;  // As the command's scale allows.

  // Of several ranks only the first writes, and the others are quiet.
  bool writes() const { return stage.ranks().first(); }

  // Where progress and notices go; null with --quiet.
  std::FILE* progress() const { return quiet ? nullptr : stderr; }
};

enum class Scale {
  one_rank,   // The first rank runs it alone.
  all_ranks,  // Every rank runs it.
  resumable,  // It also keeps a checkpoint beside its --out.
};

struct Usage {
  std::string name;  // "predict", or "train trees".
  std::string summary;
  std::string example;  // A whole command line, and any lines that explain it.
  std::vector<Flag> flags;
  Scale scale = Scale::one_rank;
};

class Command {
 public:
  virtual ~Command() = default;

  // The flags are bound to this object's members, which hold their values when run() is called.
  virtual Usage usage() = 0;

  // Throws an InputError for exit status 2, and anything else for 1.
  virtual void run(const SharedFlags& shared) = 0;
};

#define TITRATE_COMMAND(make) std::unique_ptr<Command> make();
#include "apps/cli/commands.inc"
#undef TITRATE_COMMAND

}  // namespace titrate::cli
