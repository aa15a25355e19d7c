// The queue of a real GPU, and the module's entry point. Every call into the CUDA runtime and cuBLAS is in this file.

#include "kernels/cuda/queue.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <optional>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "base/error.h"
#include "kernels/cuda/backend.h"
#include "kernels/cuda/gpu/peers.h"
#include "kernels/cuda/module.h"

namespace titrate::kernels::cuda {
namespace {

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) throw DeviceError("CUDA could not {}: {}", action, cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw DeviceError("cuBLAS could not {}: {}", action, cublasGetStatusString(status));
  }
}

template <auto destroy>
struct Destroyer {
  void operator()(auto* handle) const { destroy(handle); }
};
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

class Graph final : public Recording {
 public:
  Graph(cudaGraph_t graph, cudaStream_t stream) : stream_(stream) {
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph, 0), "instantiate a graph");
    executable_.reset(executable);
  }

  void replay() override { check(cudaGraphLaunch(executable_.get(), stream_), "launch a graph"); }

 private:
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
  cudaStream_t stream_;
};

class GpuQueue final : public Queue {
 public:
  explicit GpuQueue(bool tf32) : tf32_(tf32) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0), "find a GPU");
    if (properties.major < 8) {
      throw DeviceError("{} has compute capability {}.{}, and the kernels need 8.0 or later", properties.name,
                        properties.major, properties.minor);
    }
    card_ = {properties.name, properties.multiProcessorCount,
             static_cast<int64_t>(properties.sharedMemPerBlockOptin / sizeof(float))};
    // Below these, one fused kernel does less than cuBLAS and a second pass for the bias and activation.
    card_.cublas_multiplications = int64_t{card_.multiprocessors} << (tf32 ? 20 : 21);
    card_.cublas_depth = tf32 ? 1 : 512;
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "open the GPU");
    stream_.reset(stream);
    start_cublas();
  }

  const Card& card() const override { return card_; }

  void* allocate(size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, std::max<size_t>(bytes, 1));
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // The device stays usable.
      size_t free = 0;
      size_t total = 0;
      check(cudaMemGetInfo(&free, &total), "measure free memory");
      constexpr size_t kMebibyte = 1 << 20;
      throw DeviceError("out of GPU memory: {} MiB more are needed, and {} has {} of {} MiB free",
                        (bytes - 1) / kMebibyte + 1, card_.name, free / kMebibyte, total / kMebibyte);
    }
    check(status, "allocate memory");
    return memory;
  }

  void release(void* memory) noexcept override {
    cudaStreamSynchronize(stream_.get());
    cudaFree(memory);
  }

  // From pageable memory, the call returns once the bytes are staged.
  void upload(void* to, const void* from, size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_.get()), "copy to the GPU");
  }

  void download(void* to, const void* from, size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream_.get()), "copy from the GPU");
    synchronize();
  }

  void synchronize() override { check(cudaStreamSynchronize(stream_.get()), "finish its work"); }

  std::unique_ptr<Recording> record(const std::function<void()>& launches) override {
    // Relaxed mode allows cudaMalloc during capture.
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeRelaxed), "begin a capture");
    capture_.emplace();
    cudaGraph_t graph = nullptr;
    try {
      launches();
      std::vector<cudaGraphNode_t> all;
      for (const auto& nodes : capture_->last_nodes) all.insert(all.end(), nodes.begin(), nodes.end());
      continue_from(all);  // A capture must end with its branches joined.
    } catch (...) {
      capture_.reset();
      if (cudaStreamEndCapture(stream_.get(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    capture_.reset();
    check(cudaStreamEndCapture(stream_.get(), &graph), "end a capture");
    const Owned<cudaGraph_t, cudaGraphDestroy> owner(graph);
    return std::make_unique<Graph>(graph, stream_.get());
  }

  std::unique_ptr<Peers> join(const Ranks& ranks) override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0), "find a GPU");
    return join_by_nccl(ranks, {properties.uuid.bytes, sizeof properties.uuid.bytes}, stream_.get());
  }

  void launch(Kernel kernel, const Grid& grid, const void* arguments, size_t /*argument_bytes*/,
              const Footprint& footprint) override {
    const bool starts_early = prepare(kernel);
    enqueue(footprint, false, [&](bool after_cublas) {
      cudaLaunchAttribute early{};
      early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
      early.val.programmaticStreamSerializationAllowed = 1;
      cudaLaunchConfig_t config{};
      config.gridDim.x = grid.blocks;
      config.blockDim.x = grid.threads;
      config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
      config.dynamicSmemBytes = grid.shared_floats * sizeof(float);
      config.stream = stream_.get();
      config.attrs = &early;
      config.numAttrs = starts_early && !after_cublas ? 1 : 0;
      void* parameter = const_cast<void*>(arguments);
      check(cudaLaunchKernelExC(&config, kernel, &parameter), "launch a kernel");
    });
  }

  void gemm(const Gemm& gemm, const Footprint& footprint) override {
    const auto operation = [](const GemmOperand& operand) { return operand.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const float alpha = 1;
    enqueue(Footprint(footprint).writes(static_cast<char*>(workspace_.get()), kWorkspaceBytes), true, [&](bool) {
      check(cublasSgemmStridedBatched_64(cublas_.get(), operation(gemm.a), operation(gemm.b), gemm.m, gemm.n, gemm.k,
                                         &alpha, gemm.a.data, gemm.a.leading, gemm.a.batch_stride, gemm.b.data,
                                         gemm.b.leading, gemm.b.batch_stride, &gemm.beta, gemm.c, gemm.c_leading,
                                         gemm.c_batch_stride, gemm.batches),
            "multiply matrices");
    });
  }

 private:
  static constexpr size_t kWorkspaceBytes = 32 << 20;  // What cuBLAS's manual advises for Hopper.

  struct Capture {
    Precedence precedence;
    std::vector<std::vector<cudaGraphNode_t>> last_nodes;  // Of each launch; cuBLAS may add several nodes.
    std::vector<bool> by_cublas;
  };

  // Returns whether the kernel may start early, which it may only if it was compiled with the wait in await_inputs().
  bool prepare(Kernel kernel) {
    if (const auto found = starts_early_.find(kernel); found != starts_early_.end()) return found->second;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(card_.shared_floats * sizeof(float))),
          "give a kernel its shared memory");
    return starts_early_[kernel] = attributes.ptxVersion >= 90;
  }

  // Not left to the first product, since that may come during a capture.
  void start_cublas() {
    workspace_.reset(allocate(kWorkspaceBytes));
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), "start");
    cublas_.reset(handle);
    check(cublasSetStream(handle, stream_.get()), "take a stream");
    // After the stream, which resets it. With a workspace of ours, cuBLAS adds no allocation to a graph.
    check(cublasSetWorkspace(handle, workspace_.get(), kWorkspaceBytes), "take a workspace");
    check(cublasSetMathMode(handle, tf32_ ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH), "set a precision");
  }

  void continue_from(std::vector<cudaGraphNode_t>& nodes) {
    check(cudaStreamUpdateCaptureDependencies(stream_.get(), nodes.data(), nullptr, nodes.size(),
                                              cudaStreamSetCaptureDependencies),
          "order a graph");
  }

  // In a capture, hangs the work on just the launches that it conflicts with. `work` is told whether one of them is
  // cuBLAS's, whose last node need not be a kernel: only a kernel can have a successor that starts early.
  void enqueue(const Footprint& footprint, bool by_cublas, const std::function<void(bool)>& work) {
    if (!capture_) return work(false);
    std::vector<cudaGraphNode_t> parents;
    bool after_cublas = false;
    const auto before = capture_->precedence.add(footprint);
    for (const size_t parent : before) {
      parents.insert(parents.end(), capture_->last_nodes[parent].begin(), capture_->last_nodes[parent].end());
      after_cublas = after_cublas || capture_->by_cublas[parent];
    }
    continue_from(parents);
    work(after_cublas);
    cudaStreamCaptureStatus status{};
    const cudaGraphNode_t* nodes = nullptr;
    const cudaGraphEdgeData* edges = nullptr;
    size_t count = 0;
    check(cudaStreamGetCaptureInfo(stream_.get(), &status, nullptr, nullptr, &nodes, &edges, &count), "read a capture");
    capture_->last_nodes.emplace_back(nodes, nodes + count);
    capture_->by_cublas.push_back(by_cublas);
  }

  Card card_;
  bool tf32_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Owned<void*, cudaFree> workspace_;
  Owned<cublasHandle_t, cublasDestroy> cublas_;
  std::unordered_map<Kernel, bool> starts_early_;
  std::optional<Capture> capture_;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) Backend* titrate_open_gpu(const char* version, bool tf32) {
  if (std::string_view(version) != TITRATE_VERSION) {
    throw DeviceError("the CUDA module is of titrate {}, and the program of {}", TITRATE_VERSION, version);
  }
  return make_backend(std::make_unique<GpuQueue>(tf32)).release();
}

}  // namespace titrate::kernels::cuda
