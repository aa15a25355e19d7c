#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tensor/device.h"

namespace titrate {
class Archive;
}

namespace titrate::tensor {

// Up to three extents, which line up from the right: a matrix is one batch, a vector one row, and {} one number.
class Shape {
 public:
  static constexpr int kMostAxes = 3;

  Shape() = default;
  Shape(std::initializer_list<int64_t> extents) : Shape(std::span(extents.begin(), extents.size())) {}
  explicit Shape(std::span<const int64_t> extents);

  int rank() const { return rank_; }
  int64_t batches() const { return extents_[0]; }
  int64_t rows() const { return extents_[1]; }
  int64_t columns() const { return extents_[2]; }
  int64_t count() const { return batches() * rows() * columns(); }

  // A negative axis counts from the last.
  int64_t operator[](int axis) const { return extents_[place(axis)]; }
  Shape with(int axis, int64_t extent) const;
  // Which of batches (0), rows (1) and columns (2) an axis is.
  int place(int axis) const;

  std::span<const int64_t> extents() const { return std::span(extents_).last(rank_); }
  std::string text() const;
  bool operator==(const Shape&) const = default;

 private:
  std::array<int64_t, kMostAxes> extents_ = {1, 1, 1};
  int rank_ = 0;
};

struct Node;

// A view of single-precision numbers on a device. Copies and views share the numbers and their gradient.
//
// An op's result lies on the device of its first argument, and remembers how it was made if any argument wants a
// gradient. Misuse, such as shapes that do not fit, throws std::invalid_argument.
class Tensor {
 public:
  // No tensor, for arguments that are optional.
  Tensor() = default;

  static Tensor uninitialized(const Device& device, Shape shape);
  static Tensor full(const Device& device, Shape shape, float value);
  static Tensor from(const Device& device, Shape shape, std::span<const float> values);
  // A tensor whose gradient is wanted, over the memory of two contiguous tensors of one shape.
  static Tensor variable(const Tensor& values, const Tensor& gradient);
  static Tensor variable(const Tensor& values) {
    return variable(values, uninitialized(values.device(), values.shape()));
  }

  explicit operator bool() const { return node_ != nullptr; }
  const Device& device() const;
  const Shape& shape() const { return shape_; }
  int64_t count() const { return shape_.count(); }
  bool is_contiguous() const;

  // In row-major order. These wait for the device.
  std::vector<float> values() const;
  void download(std::span<float> values) const;
  float item() const;
  void upload(std::span<const float> values) const;

  // Views, which run no kernel.
  Tensor reshaped(Shape shape) const;                        // Of a contiguous tensor.
  Tensor transposed() const;                                 // Swaps rows and columns.
  Tensor split_heads(int64_t heads) const;                   // [rows, heads * size] as [heads, rows, size].
  Tensor slice(int axis, int64_t begin, int64_t end) const;  // Keeps the axis.
  Tensor detached() const;                                   // No gradient flows through it.

  bool wants_gradient() const;
  // Adds the gradient of this one number to each variable that it came from, and frees what was kept for that.
  void backward() const;
  // Of a variable. One that has had no gradient since it was made or cleared gives zeros.
  Tensor gradient() const;
  // Runs no kernel: the next gradient is assigned, not added.
  void clear_gradient() const;

  // For ops and jobs: addresses on the device.
  float* data() const;
  kernels::Strided<float> strided() const { return {data(), strides_[1], strides_[2], strides_[0]}; }
  kernels::Strided<const float> input() const;

 private:
  friend struct Autograd;

  Tensor(std::shared_ptr<Node> node, Shape shape);

  std::shared_ptr<Node> node_;
  Shape shape_;
  std::array<int64_t, Shape::kMostAxes> strides_ = {};
  int64_t offset_ = 0;
};

// The numbers alone: they are read into a tensor of the same size. No tensor transfers nothing.
void transfer(Archive& archive, const Tensor& tensor);

}  // namespace titrate::tensor
