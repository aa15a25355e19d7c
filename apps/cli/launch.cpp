#include "apps/cli/launch.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ranges>
#include <string>
#include <thread>

#include "base/error.h"
#include "base/parallel.h"

namespace titrate::cli {
namespace {

// Before the driver starts, since the back end takes the first GPU that it sees.
void take_one_gpu(int place) {
  constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";
  std::string own = std::to_string(place);
  if (const char* visible = std::getenv(kVisible)) {
    const auto gpus = std::string_view(visible) | std::views::split(',') | std::ranges::to<std::vector<std::string>>();
    own = gpus.empty() ? "" : gpus[place % gpus.size()];
  }
  setenv(kVisible, own.c_str(), /*overwrite=*/1);
}

// The launcher may have bound this rank to fewer.
void take_share_of_cores(int neighbours) {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return;
  const auto share = static_cast<int>(std::thread::hardware_concurrency()) / neighbours;
  set_thread_count(std::clamp(share, 1, thread_count()));
}

}  // namespace

void Launch::join() {
  job_ = mpi::join_job();
  if (!job_) return;
  ranks_ = job_->ranks();
  const Ranks neighbours = job_->neighbours();
  take_one_gpu(neighbours.rank());
  take_share_of_cores(neighbours.count());
  if (!ranks_.first() && std::freopen("/dev/null", "w", stdout) == nullptr) throw Error("cannot open /dev/null");
}

int Launch::fail(const char* message, int status) const {
  if (ranks_.first()) {
    std::fprintf(stderr, "titrate: %s\n", message);
  } else {
    // Most faults meet every rank. The first then reports it, and ends this one meanwhile.
    std::this_thread::sleep_for(std::chrono::seconds(3));
    std::fprintf(stderr, "titrate: rank %d: %s\n", ranks_.rank(), message);
  }
  if (job_) job_->abort(status);
  return status;
}

}  // namespace titrate::cli
