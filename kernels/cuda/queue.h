#pragma once

#include <simt.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "kernels/backend.h"
#include "kernels/cuda/footprint.h"

namespace titrate::kernels::cuda {

struct Grid {
  int64_t blocks = 1;
  int threads = 256;
  int64_t shared_floats = 0;
};

struct Card {
  std::string name;
  int multiprocessors = 0;
  int64_t shared_floats = 0;  // The most that a block can have.
  // cuBLAS takes the products that have at least this many multiplications and this depth.
  int64_t cublas_multiplications = 0;
  int64_t cublas_depth = 0;
};

// One operand of cuBLAS's column-major product.
struct GemmOperand {
  const float* data;
  bool transposed;
  int64_t leading;
  int64_t batch_stride;
};

// c = op(a) op(b) + beta c in cuBLAS's terms: c is m x n and column-major, and k is the depth.
struct Gemm {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batches;
  GemmOperand a;
  GemmOperand b;
  float beta;
  float* c;
  int64_t c_leading;
  int64_t c_batch_stride;
};

// The host's half of the thin layer: all that the back end asks of the CUDA runtime and of cuBLAS. Memory and
// recording follow Backend's rules.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual const Card& card() const = 0;
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void upload(void* to, const void* from, size_t bytes) = 0;
  virtual void download(void* to, const void* from, size_t bytes) = 0;
  virtual void synchronize() = 0;
  virtual std::unique_ptr<Recording> record(const std::function<void()>& launches) = 0;
  virtual std::unique_ptr<Peers> join(const Ranks& /*ranks*/) { return nullptr; }

  virtual void launch(Kernel kernel, const Grid& grid, const void* arguments, size_t argument_bytes,
                      const Footprint& footprint) = 0;
  virtual void gemm(const Gemm& gemm, const Footprint& footprint) = 0;
};

}  // namespace titrate::kernels::cuda
