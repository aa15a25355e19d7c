#pragma once

#include <memory>
#include <vector>

#include "base/ranks.h"
#include "tensor/tensor.h"

namespace titrate::tensor {

// Adds a tensor up over ranks that each have a device: from GPU to GPU where each rank has one to itself, and otherwise
// through the host. All ranks construct it, and call it, together.
class RankSum {
 public:
  RankSum(const Device& device, Ranks ranks);

  // In place, on a contiguous tensor, and outside a recording.
  void operator()(const Tensor& values);

 private:
  Ranks ranks_;
  std::unique_ptr<kernels::Peers> peers_;
  std::vector<float> on_host_;
};

}  // namespace titrate::tensor
