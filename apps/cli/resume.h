#pragma once

// How a command line becomes a checkpoint.

#include <memory>
#include <span>
#include <vector>

#include "apps/cli/command_line.h"
#include "base/checkpoint.h"

namespace titrate::cli {

struct ResumeFlags {
  bool resume = false;
  double seconds = 30;

  std::vector<Flag> describe();
};

// The checkpoint beside --out, of the run that these flags describe; from now on SIGTERM asks that run to stop. Null if
// an input is no file, as with a pipe. Throws InputError if there is one already that this run may not take or replace.
std::shared_ptr<Checkpoint> open_checkpoint(const Usage& usage, std::span<const GivenFlag> given,
                                            const SharedFlags& shared, const ResumeFlags& flags, const Ranks& ranks);

}  // namespace titrate::cli
