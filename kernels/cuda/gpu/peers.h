#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>

#include "kernels/backend.h"

namespace titrate::kernels::cuda {

// Sums by NCCL, in order with the stream's other work. Null on every rank if one lacks NCCL or two name the same GPU.
std::unique_ptr<Peers> join_by_nccl(const Ranks& ranks, std::string_view gpu_id, cudaStream_t stream);

}  // namespace titrate::kernels::cuda
