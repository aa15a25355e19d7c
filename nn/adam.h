#pragma once

#include <cstdint>

#include "kernels/counter_random.h"
#include "nn/parameters.h"
#include "tensor/device.h"
#include "tensor/tensor.h"

namespace titrate::nn {

struct AdamSettings {
  float learning_rate = 1e-3F;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
};

// Adam and AdamW by PyTorch's formulas. Its count of steps and its rate live on the device, so step() can be recorded.
class Adam {
 public:
  // The parameters must outlive it.
  explicit Adam(const Parameters& parameters, const AdamSettings& settings = {});

  // Uploads the rate if it has changed, so it belongs outside a recording.
  void set_learning_rate(float rate);
  // Updates the parameters, clears their gradients and moves the clock on.
  void step();
  // The same from `gradients`, laid out as the parameters, whose own it leaves as they are.
  void apply(const tensor::Tensor& gradients);
  // See kernels::Clock. It uploads, so it belongs outside a recording.
  void set_first_row(uint32_t row);

  // The parameters, the moments and the count of steps.
  friend void transfer(Archive& archive, Adam& adam);

  // For dropout and batches, whose draws differ from step to step.
  const kernels::Clock* clock() const { return clock_.data(); }

 private:
  const Parameters& parameters_;
  AdamSettings settings_;
  tensor::Tensor first_moment_;
  tensor::Tensor second_moment_;
  tensor::Array<kernels::Clock> clock_;
};

}  // namespace titrate::nn
