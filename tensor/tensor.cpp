#include "tensor/tensor.h"

#include <algorithm>
#include <utility>

#include "base/archive.h"
#include "tensor/arithmetic.h"
#include "tensor/autograd.h"

namespace titrate::tensor {
namespace {

// A node over another's numbers.
std::shared_ptr<Node> alias(const std::shared_ptr<Node>& owner, Shape shape, float* data) {
  return std::make_shared<Node>(Node{.device = owner->device, .shape = shape, .owner = owner, .data = data});
}

}  // namespace

Shape::Shape(std::span<const int64_t> extents) : rank_(static_cast<int>(extents.size())) {
  require(extents.size() <= kMostAxes, "Shape: expected at most {} axes, got {}", kMostAxes, extents.size());
  require(std::ranges::none_of(extents, [](int64_t extent) { return extent < 0; }), "Shape: an extent is negative");
  std::ranges::copy(extents, extents_.end() - rank_);
}

int Shape::place(int axis) const {
  if (axis < -rank_ || axis >= rank_) throw std::invalid_argument(fmt::format("{} has no axis {}", *this, axis));
  return axis < 0 ? kMostAxes + axis : kMostAxes - rank_ + axis;
}

Shape Shape::with(int axis, int64_t extent) const {
  require(extent >= 0, "Shape: an extent is negative");
  Shape shape = *this;
  shape.extents_[place(axis)] = extent;
  return shape;
}

std::string Shape::text() const {
  std::string text;
  for (const int64_t extent : extents()) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

Tensor::Tensor(std::shared_ptr<Node> node, Shape shape)
    : node_(std::move(node)), shape_(shape), strides_{shape.rows() * shape.columns(), shape.columns(), 1} {}

Tensor Tensor::uninitialized(const Device& device, Shape shape) {
  auto node = std::make_shared<Node>(
      Node{.device = device, .shape = shape, .memory = device.allocate(shape.count() * sizeof(float))});
  node->data = static_cast<float*>(node->memory.data());
  return {std::move(node), shape};
}

Tensor Tensor::full(const Device& device, Shape shape, float value) {
  Tensor tensor = uninitialized(device, shape);
  fill(tensor, value);
  return tensor;
}

Tensor Tensor::from(const Device& device, Shape shape, std::span<const float> values) {
  Tensor tensor = uninitialized(device, shape);
  tensor.upload(values);
  return tensor;
}

Tensor Tensor::variable(const Tensor& values, const Tensor& gradient) {
  device_for("variable", values, {&gradient});
  require(values.is_contiguous() && gradient.is_contiguous() && values.shape() == gradient.shape(),
          "variable: expected two contiguous tensors of one shape, got {} and {}", values.shape(), gradient.shape());
  const Shape& shape = values.shape();
  std::shared_ptr<Node> node = alias(values.node_, shape, values.data());
  node->wants_gradient = node->is_variable = true;
  node->gradient.sum = Tensor(alias(gradient.node_, shape, gradient.data()), shape);
  return {std::move(node), shape};
}

const Device& Tensor::device() const {
  require(node_ != nullptr, "Tensor: it is empty");
  return node_->device;
}

bool Tensor::is_contiguous() const {
  return (shape_.columns() <= 1 || strides_[2] == 1) && (shape_.rows() <= 1 || strides_[1] == shape_.columns()) &&
         (shape_.batches() <= 1 || strides_[0] == shape_.rows() * shape_.columns());
}

float* Tensor::data() const { return node_ == nullptr ? nullptr : node_->data + offset_; }

kernels::Strided<const float> Tensor::input() const { return {data(), strides_[1], strides_[2], strides_[0]}; }

std::vector<float> Tensor::values() const {
  std::vector<float> values(count());
  download(values);
  return values;
}

void Tensor::download(std::span<float> values) const {
  require(std::ssize(values) == count(), "download: {} does not fit {} values", shape_, values.size());
  device().download(values.data(), (is_contiguous() ? *this : copy(detached())).data(), values.size_bytes());
}

float Tensor::item() const {
  float value = 0;
  download({&value, 1});
  return value;
}

void Tensor::upload(std::span<const float> values) const {
  require(std::ssize(values) == count(), "upload: {} values do not fit {}", values.size(), shape_);
  require(is_contiguous(), "upload: the tensor is not contiguous");
  device().upload(data(), values.data(), values.size_bytes());
}

Tensor Tensor::reshaped(Shape shape) const {
  require(shape.count() == count(), "reshaped: {} cannot become {}", shape_, shape);
  require(is_contiguous(), "reshaped: the tensor is not contiguous");
  Tensor view(node_, shape);
  view.offset_ = offset_;
  return view;
}

Tensor Tensor::transposed() const {
  Tensor view = *this;
  view.shape_ = shape_.with(-2, shape_.columns()).with(-1, shape_.rows());
  std::swap(view.strides_[1], view.strides_[2]);
  return view;
}

Tensor Tensor::split_heads(int64_t heads) const {
  require(shape_.rank() == 2 && heads > 0 && shape_.columns() % heads == 0,
          "split_heads: {} is not a matrix of {} heads", shape_, heads);
  Tensor view = *this;
  view.shape_ = {heads, shape_.rows(), shape_.columns() / heads};
  view.strides_[0] = view.shape_.columns() * strides_[2];
  return view;
}

Tensor Tensor::slice(int axis, int64_t begin, int64_t end) const {
  require(0 <= begin && begin <= end && end <= shape_[axis], "slice: axis {} of {} does not hold {} to {}", axis,
          shape_, begin, end);
  Tensor view = *this;
  view.shape_ = shape_.with(axis, end - begin);
  view.offset_ += begin * strides_[shape_.place(axis)];
  return view;
}

Tensor Tensor::detached() const {
  Tensor view = *this;
  if (wants_gradient()) view.node_ = alias(node_, node_->shape, node_->data);
  return view;
}

bool Tensor::wants_gradient() const { return node_ != nullptr && node_->wants_gradient; }

void Tensor::backward() const { Autograd::backward(*this); }

Tensor Tensor::gradient() const {
  require(wants_gradient() && node_->is_variable, "gradient: this tensor is not a variable");
  if (!std::exchange(node_->gradient.written, true)) fill(node_->gradient.sum, 0);
  Tensor view = *this;
  view.node_ = node_->gradient.sum.node_;
  return view;
}

void Tensor::clear_gradient() const {
  if (node_ != nullptr) node_->gradient.written = false;
}

void transfer(Archive& archive, const Tensor& tensor) {
  if (!tensor) return;
  std::vector<float> values = tensor.values();
  archive.fixed(std::span(values));
  if (archive.reading()) tensor.upload(values);
}

}  // namespace titrate::tensor
