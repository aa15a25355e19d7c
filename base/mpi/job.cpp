#include "base/mpi/job.h"

#include <dlfcn.h>

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "base/error.h"
#include "base/modules.h"

namespace titrate::mpi {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// As Open MPI, MPICH and Slurm tell it. Slurm's variable is set by srun, and not in a batch script itself.
int launched_processes() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string_view text = environment(name);
    int count = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), count).ec == std::errc()) return count;
  }
  return 1;
}

}  // namespace

std::unique_ptr<Job> join_job() {
  const int launched = launched_processes();
  if (launched <= 1 || environment("TITRATE_MPI") == "off") return nullptr;
  // Global, because MPI's own plug-ins look for its symbols. It is never closed.
  void* module = dlopen(module_path("libtitrate_mpi.so").c_str(), RTLD_LAZY | RTLD_GLOBAL);
  void* entry = module == nullptr ? nullptr : dlsym(module, "titrate_start_mpi");
  if (entry == nullptr) {
    throw Error(
        "{} ranks were launched, but the MPI module did not load ({}); it is built where MPI is found. "
        "With TITRATE_MPI=off, each process runs alone",
        launched, dlerror());
  }
  std::unique_ptr<Job> job(reinterpret_cast<decltype(&titrate_start_mpi)>(entry)(TITRATE_VERSION));
  if (job == nullptr) throw Error("the MPI module is not of this titrate, {}", TITRATE_VERSION);
  if (job->ranks().count() != launched) {
    throw Error("{} ranks were launched, but MPI finds {}; use the launcher of the MPI that titrate was built with",
                launched, job->ranks().count());
  }
  return job;
}

}  // namespace titrate::mpi
