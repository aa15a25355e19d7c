#pragma once

#include <memory>

#include "base/mpi/job.h"

namespace titrate::cli {

// This process's place among those that a launcher has started. Without a launcher it is alone.
class Launch {
 public:
  // Ranks on one host divide its cores and GPUs, and all but the first lose their standard output.
  void join();

  const Ranks& ranks() const { return ranks_; }

  // Prints the message, and ends every other rank. Returns the status.
  int fail(const char* message, int status) const;

 private:
  std::unique_ptr<mpi::Job> job_;
  Ranks ranks_;
};

}  // namespace titrate::cli
