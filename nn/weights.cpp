#include "nn/weights.h"

#include <cmath>

#include "base/archive.h"
#include "base/error.h"

namespace titrate::nn {

Weight constant_weight(tensor::Shape shape, float value) { return {shape, std::vector<float>(shape.count(), value)}; }

Weight normal_weight(tensor::Shape shape, float deviation, Random& random) {
  Weight weight = constant_weight(shape, 0);
  for (float& value : weight.values) value = static_cast<float>(deviation * random.normal());
  return weight;
}

Weight glorot_weight(tensor::Shape shape, Random& random) {
  const double limit = std::sqrt(6.0 / static_cast<double>(shape.rows() + shape.columns()));
  Weight weight = constant_weight(shape, 0);
  for (float& value : weight.values) value = static_cast<float>(random.uniform(-limit, limit));
  return weight;
}

const Weight& find_weight(const Weights& weights, std::string_view name, tensor::Shape shape) {
  const auto found = weights.find(name);
  if (found == weights.end()) throw InputError("the weights lack '{}'", name);
  const Weight& weight = found->second;
  if (weight.shape != shape || std::ssize(weight.values) != shape.count()) {
    throw InputError("the weight '{}' is {}, where the network needs {}", name, weight.shape.text(), shape.text());
  }
  return weight;
}

void transfer(Archive& archive, Weight& weight) {
  std::vector<int64_t> extents(std::from_range, weight.shape.extents());
  archive(extents, weight.values);
  double count = 1;
  for (const int64_t extent : extents) count *= extent < 0 ? NAN : static_cast<double>(extent);
  Archive::require(extents.size() <= tensor::Shape::kMostAxes && count == static_cast<double>(weight.values.size()));
  weight.shape = tensor::Shape(extents);
}

void transfer(Archive& archive, Weights& weights) {
  std::vector<std::pair<std::string, Weight>> named(std::from_range, weights);
  archive(named);
  if (archive.reading()) weights = Weights(std::from_range, named);
}

}  // namespace titrate::nn
