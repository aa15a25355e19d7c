// Every call into MPI is in this file. None has its result checked, since MPI itself ends the job on any failure.

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <thread>

#include "base/mpi/job.h"

namespace titrate::mpi {
namespace {

using namespace std::chrono_literals;

int counted(size_t size) {
  if (size > std::numeric_limits<int>::max()) throw std::length_error("the ranks cannot pass on 2 GiB or more at once");
  return static_cast<int>(size);
}

class Communicator final : public Ranks::Link {
 public:
  explicit Communicator(MPI_Comm handle) : handle_(handle) {
    MPI_Comm_rank(handle, &rank_);
    MPI_Comm_size(handle, &count_);
  }
  ~Communicator() override {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended == 0 && handle_ != MPI_COMM_WORLD) MPI_Comm_free(&handle_);
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  int rank() const override { return rank_; }
  int count() const override { return count_; }

  void sum(std::span<float> values) override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), counted(values.size()), MPI_FLOAT, MPI_SUM, handle_);
  }

  bool any(bool own) override {
    int found = own ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_LOR, handle_);
    return found != 0;
  }

  std::vector<std::string> exchange(std::string_view own) override {
    const int size = counted(own.size());
    std::vector<int> sizes(count_);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, handle_, &request);
    await(request);
    std::vector<int> starts = {0};
    for (const int one : sizes) starts.push_back(counted(static_cast<size_t>(starts.back()) + one));
    std::string all(starts.back(), '\0');
    MPI_Allgatherv(own.data(), size, MPI_BYTE, all.data(), sizes.data(), starts.data(), MPI_BYTE, handle_);
    std::vector<std::string> parts(count_);
    for (int rank = 0; rank < count_; ++rank) parts[rank] = all.substr(starts[rank], sizes[rank]);
    return parts;
  }

  std::shared_ptr<Link> split(int group) override {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(handle_, group, rank_, &part);
    return std::make_shared<Communicator>(part);
  }

 private:
  // MPI_Wait would spin, and take a core from a rank that still works.
  static void await(MPI_Request& request) {
    const auto patience_ends = std::chrono::steady_clock::now() + 200us;
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
      if (std::chrono::steady_clock::now() > patience_ends) std::this_thread::sleep_for(200us);
    }
  }

  MPI_Comm handle_;
  int rank_ = 0;
  int count_ = 0;
};

class World final : public Job {
 public:
  World() {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
  }
  ~World() override { MPI_Finalize(); }
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  Ranks ranks() const override { return Ranks(std::make_shared<Communicator>(MPI_COMM_WORLD)); }

  Ranks neighbours() const override {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    return Ranks(std::make_shared<Communicator>(host));
  }

  void abort(int status) const override { MPI_Abort(MPI_COMM_WORLD, status); }
};

}  // namespace

extern "C" __attribute__((visibility("default"))) Job* titrate_start_mpi(const char* version) {
  return std::string_view(version) == TITRATE_VERSION ? new World : nullptr;
}

}  // namespace titrate::mpi
