#pragma once

#include <memory>

#include "base/ranks.h"

namespace titrate::mpi {

// The processes that a launcher has started. Dropping it waits for them all, and ends MPI.
class Job {
 public:
  virtual ~Job() = default;

  virtual Ranks ranks() const = 0;
  // Those that share this process's host.
  virtual Ranks neighbours() const = 0;
  // Ends every process at once.
  virtual void abort(int status) const = 0;
};

// Null, with nothing of MPI loaded, unless mpirun or srun has started several processes and TITRATE_MPI is not "off".
// Throws Error if they cannot be joined.
std::unique_ptr<Job> join_job();

// The module's one export. The caller owns the result, which is null if the versions differ.
extern "C" Job* titrate_start_mpi(const char* version);

}  // namespace titrate::mpi
