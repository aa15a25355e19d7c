// NCCL is loaded only here and only when ranks join, so that a single GPU needs none.

#include "kernels/cuda/gpu/peers.h"

#if __has_include(<nccl.h>)

#include <dlfcn.h>
#include <nccl.h>

#include <algorithm>
#include <exception>
#include <set>

#include "base/error.h"
#include "base/ranks.h"

#define TITRATE_NCCL(function) reinterpret_cast<decltype(&(function))>(find(#function))

namespace titrate::kernels::cuda {
namespace {

class Nccl final : public Peers {
 public:
  Nccl(void* library, const Ranks& ranks, cudaStream_t stream) : library_(library), stream_(stream) {
    ncclUniqueId id{};
    if (ranks.first()) check(TITRATE_NCCL(ncclGetUniqueId)(&id), "start");
    std::ranges::copy(ranks.broadcast({id.internal, sizeof id.internal}), id.internal);
    check(TITRATE_NCCL(ncclCommInitRank)(&communicator_, ranks.count(), id, ranks.rank()), "join the GPUs");
  }

  // After a failure the other ranks may never finish their part, so it must not wait for them.
  ~Nccl() override { (std::uncaught_exceptions() > 0 ? abort_ : destroy_)(communicator_); }
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;

  void sum(float* values, int64_t count) override {
    check(all_reduce_(values, values, count, ncclFloat32, ncclSum, communicator_, stream_), "add up gradients");
  }

 private:
  void* find(const char* name) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) throw DeviceError("NCCL lacks {}", name);
    return function;
  }

  void check(ncclResult_t status, const char* action) const {
    if (status == ncclSuccess) return;
    throw DeviceError("NCCL could not {}: {}", action, TITRATE_NCCL(ncclGetErrorString)(status));
  }

  void* library_;
  cudaStream_t stream_;
  decltype(&ncclAllReduce) all_reduce_ = TITRATE_NCCL(ncclAllReduce);
  decltype(&ncclCommAbort) abort_ = TITRATE_NCCL(ncclCommAbort);
  decltype(&ncclCommDestroy) destroy_ = TITRATE_NCCL(ncclCommDestroy);
  ncclComm_t communicator_ = nullptr;
};

}  // namespace

std::unique_ptr<Peers> join_by_nccl(const Ranks& ranks, std::string_view gpu_id, cudaStream_t stream) {
  const std::vector<std::string> gpus = ranks.exchange(gpu_id);
  if (std::set(gpus.begin(), gpus.end()).size() < gpus.size()) return nullptr;
  void* library = dlopen("libnccl.so.2", RTLD_LAZY);
  if (ranks.any(library == nullptr)) return nullptr;
  return std::make_unique<Nccl>(library, ranks, stream);
}

}  // namespace titrate::kernels::cuda

#else

std::unique_ptr<titrate::kernels::Peers> titrate::kernels::cuda::join_by_nccl(const Ranks&, std::string_view,
                                                                              cudaStream_t) {
  return nullptr;
}

#endif
