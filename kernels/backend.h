#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "kernels/jobs.h"
#include "kernels/q_network.h"

namespace titrate {
class Ranks;
}

namespace titrate::kernels {

// Jobs captured once, to be run many times on whatever their buffers then hold.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual void replay() = 0;
};

// The devices of several ranks, joined.
class Peers {
 public:
  virtual ~Peers() = default;
  // Replaces each value by its sum over the devices, in order with the jobs. Not for a recording.
  virtual void sum(float* values, int64_t count) = 0;
};

// Memory and arithmetic on one device, for one calling thread at a time.
//
// Jobs take effect in the order given, but may finish after run() returns. Their pointers are into this back end's
// memory, with no alignment asked beyond their type's; outputs overlap nothing else unless the job says so. A job
// with nothing to do (no rows, say) is allowed. Shapes are checked by the caller. Sums have a fixed order: the same
// job gives the same bytes every time, at any thread count.
class Backend {
 public:
  virtual ~Backend() = default;

  // Such as "CPU (AVX2)" or "NVIDIA H100 80GB HBM3".
  virtual std::string name() const = 0;

  // Aligned to 64 bytes or more. Throws an error with the size needed if the device is full.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  // `from` may be changed as soon as this returns.
  virtual void upload(void* to, const void* from, size_t bytes) = 0;
  // Waits for the jobs before it.
  virtual void download(void* to, const void* from, size_t bytes) = 0;
  // Waits for every job.
  virtual void synchronize() = 0;

  // Whether record() is available, which it is where launching a job costs about as much as doing it.
  virtual bool records() const { return false; }
  // Calls `jobs` and captures what it runs without running it; it may allocate, but not release, upload, download or
  // synchronize. Jobs that share no written memory may replay side by side, so temporaries are best not reused.
  virtual std::unique_ptr<Recording> record(const std::function<void()>& /*jobs*/) { return nullptr; }

  // All ranks call it, on devices of one kind. Null on all of them where their sums must go through the host.
  virtual std::unique_ptr<Peers> join(const Ranks& /*ranks*/) { return nullptr; }

  virtual void run(const Product& job) = 0;
  virtual void run(const Attention& job) = 0;
  virtual void run(const AttentionGradient& job) = 0;
  virtual void run(const LayerNorm& job) = 0;
  virtual void run(const LayerNormGradient& job) = 0;
  virtual void run(const QValues& job) = 0;
  virtual void run(const QLoss& job) = 0;
  virtual void run(const Loss& job) = 0;
  virtual void run(const Adam& job) = 0;
  virtual void run(const Tick& job) = 0;
  virtual void run(const Elementwise& job) = 0;
  virtual void run(const Reduce& job) = 0;
  virtual void run(const AppendOnes& job) = 0;
  virtual void run(const GatherRows& job) = 0;
  virtual void run(const ScatterRows& job) = 0;
};

}  // namespace titrate::kernels
