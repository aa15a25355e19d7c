#include "nn/adam.h"

#include <array>

#include "base/archive.h"

namespace titrate::nn {

Adam::Adam(const Parameters& parameters, const AdamSettings& settings)
    : parameters_(parameters),
      settings_(settings),
      first_moment_(tensor::Tensor::full(parameters.values().device(), parameters.values().shape(), 0)),
      second_moment_(tensor::Tensor::full(parameters.values().device(), parameters.values().shape(), 0)),
      clock_(parameters.values().device(), std::array{kernels::Clock{.learning_rate = settings.learning_rate}}) {}

void Adam::set_learning_rate(float rate) {
  if (rate == settings_.learning_rate) return;
  parameters_.values().device().upload(&clock_.data()->learning_rate, &rate, sizeof rate);
  settings_.learning_rate = rate;
}

void Adam::set_first_row(uint32_t row) {
  parameters_.values().device().upload(&clock_.data()->first_row, &row, sizeof row);
}

void Adam::step() {
  apply(parameters_.settled_gradients());
  parameters_.clear_gradients();
}

void Adam::apply(const tensor::Tensor& gradients) {
  const tensor::Device& device = parameters_.values().device();
  for (const Parameters::Group& group : parameters_.groups()) {
    device.run(kernels::Adam{.count = group.end - group.begin,
                             .weights = parameters_.values().data() + group.begin,
                             .gradient = gradients.data() + group.begin,
                             .first_moment = first_moment_.data() + group.begin,
                             .second_moment = second_moment_.data() + group.begin,
                             .clock = clock_.data(),
                             .beta1 = settings_.beta1,
                             .beta2 = settings_.beta2,
                             .epsilon = settings_.epsilon,
                             .l2 = 2 * group.penalty.l2,
                             .decay = group.penalty.decay});
  }
  device.run(kernels::Tick{clock_.data()});
}

void transfer(Archive& archive, Adam& adam) {
  std::vector<kernels::Clock> clock = adam.clock_.download();
  archive(adam.parameters_.values(), adam.first_moment_, adam.second_moment_, clock.front().step);
  if (archive.reading()) adam.clock_.upload(clock);
}

}  // namespace titrate::nn
