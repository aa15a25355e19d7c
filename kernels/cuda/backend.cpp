#include "kernels/cuda/backend.h"

#include <utility>

#include "kernels/cuda/launcher.h"

namespace titrate::kernels::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(std::unique_ptr<Queue> queue) : queue_(std::move(queue)), launcher_(*queue_) {}

  std::string name() const override { return queue_->card().name; }

  void* allocate(size_t bytes) override { return queue_->allocate(bytes); }
  void release(void* memory) noexcept override { queue_->release(memory); }
  void upload(void* to, const void* from, size_t bytes) override { queue_->upload(to, from, bytes); }
  void download(void* to, const void* from, size_t bytes) override { queue_->download(to, from, bytes); }
  void synchronize() override { queue_->synchronize(); }

  bool records() const override { return true; }
  std::unique_ptr<Recording> record(const std::function<void()>& jobs) override {
    const WhileRecording scope(*this);
    return queue_->record(jobs);
  }

  std::unique_ptr<Peers> join(const Ranks& ranks) override { return queue_->join(ranks); }

  void run(const Product& job) override { submit(job); }
  void run(const Attention& job) override { submit(job); }
  void run(const AttentionGradient& job) override { submit(job); }
  void run(const LayerNorm& job) override { submit(job); }
  void run(const LayerNormGradient& job) override { submit(job); }
  void run(const QValues& job) override { submit(job); }
  void run(const QLoss& job) override { submit(job); }
  void run(const Loss& job) override { submit(job); }
  void run(const Adam& job) override { submit(job); }
  void run(const Tick& job) override { submit(job); }
  void run(const Elementwise& job) override { submit(job); }
  void run(const Reduce& job) override { submit(job); }
  void run(const AppendOnes& job) override { submit(job); }
  void run(const GatherRows& job) override { submit(job); }
  void run(const ScatterRows& job) override { submit(job); }

 private:
  struct WhileRecording {
    explicit WhileRecording(CudaBackend& owner) : backend(owner) { backend.recording_ = true; }
    ~WhileRecording() {
      backend.recording_ = false;
      backend.launcher_.end_job(false);
    }
    CudaBackend& backend;
  };

  template <class Job>
  void submit(const Job& job) {
    launch(launcher_, job);
    launcher_.end_job(recording_);
  }

  std::unique_ptr<Queue> queue_;
  Launcher launcher_;
  bool recording_ = false;
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::unique_ptr<Queue> queue) {
  return std::make_unique<CudaBackend>(std::move(queue));
}

}  // namespace titrate::kernels::cuda
