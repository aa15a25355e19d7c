#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "tensor/tensor.h"

namespace titrate::nn {

// An array on the host, in row-major order.
struct Weight {
  tensor::Shape shape;
  std::vector<float> values;

  bool operator==(const Weight&) const = default;
};

using Weights = std::map<std::string, Weight, std::less<>>;

Weight constant_weight(tensor::Shape shape, float value);
Weight normal_weight(tensor::Shape shape, float deviation, Random& random);
// Uniform within sqrt(6 / (rows + columns)) of 0, after Glorot and Bengio.
Weight glorot_weight(tensor::Shape shape, Random& random);

// Throws InputError if `weights` lacks the array or has it in another shape.
const Weight& find_weight(const Weights& weights, std::string_view name, tensor::Shape shape);

void transfer(Archive& archive, Weight& weight);
void transfer(Archive& archive, Weights& weights);

std::string to_safetensors(const Weights& weights);

// Takes finite F32 arrays of up to three axes. Anything else throws an InputError that begins with `source`.
Weights from_safetensors(std::string_view bytes, std::string_view source);

}  // namespace titrate::nn
