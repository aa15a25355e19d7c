#include "tensor/layers.h"

#include <limits>

#include "tensor/arithmetic.h"
#include "tensor/autograd.h"

namespace titrate::tensor {
namespace {

using kernels::Function;

int width_of(const char* op, const Tensor& x) {
  require(x.shape().rank() > 0 && x.shape().columns() > 0 && x.shape().columns() <= std::numeric_limits<int>::max(),
          "{}: cannot take rows of {}", op, x.shape());
  return static_cast<int>(x.shape().columns());
}

int64_t rows_of(const Tensor& x) { return x.shape().batches() * x.shape().rows(); }

// Contiguous, and with a gradient apart from the others', since the outputs of one job must not overlap.
Tensor apart(const Tensor& x, std::initializer_list<const Tensor*> others) {
  for (const Tensor* other : others) {
    if (Autograd::share_gradient(x, *other)) return copy(x);
  }
  return contiguous(x);
}

Tensor loss(kernels::LossKind kind, const Tensor& any_predictions, const Tensor& any_targets,
            const Tensor& any_weights) {
  const Device& device = device_for("loss", any_predictions, {&any_targets, &any_weights});
  const Shape& shape = any_predictions.shape();
  require(any_targets && any_targets.shape() == shape && (!any_weights || any_weights.shape() == shape),
          "loss: targets {} or weights {} do not fit predictions {}", any_targets.shape(), any_weights.shape(), shape);
  const Tensor predictions = contiguous(any_predictions);
  const Tensor targets = contiguous(any_targets.detached());
  const Tensor weights = contiguous(any_weights.detached());
  // Value and gradient are separate jobs, so that on a GPU the backward pass does not wait for the value.
  const auto job = [=] {
    return kernels::Loss{kind, predictions.count(), predictions.data(), targets.data(), weights.data()};
  };
  Tensor result = Tensor::uninitialized(device, {});
  kernels::Loss forward = job();
  forward.loss = result.data();
  device.run(forward);
  Autograd::attach(result, {&predictions}, [=](const Tensor& y) {
    kernels::Loss backward = job();
    backward.d_predictions = Autograd::outgoing(predictions).output();
    if (!Autograd::incoming_is_one(y)) backward.d_loss = Autograd::incoming(y).data();
    y.device().run(backward);
  });
  return result;
}

}  // namespace

Tensor causal_attention(const Tensor& any_q, const Tensor& any_k, const Tensor& any_v, const Segments& segments,
                        const AttentionOptions& options) {
  const Device& device = device_for("attention", any_q, {&any_k, &any_v});
  const Shape& shape = any_q.shape();
  const Shape& key_shape = any_k.shape();
  const int width = width_of("attention", any_q);
  require(shape.rank() == 2 && options.heads > 0 && width % options.heads == 0,
          "attention: queries {} are not a matrix of {} heads", shape, options.heads);
  const int head_size = width / options.heads;
  require(key_shape == any_v.shape() && (key_shape == shape || key_shape == shape.with(-1, head_size)),
          "attention: keys {} and values {} do not fit queries {}", key_shape, any_v.shape(), shape);
  require(!segments.starts.empty(), "attention: the segments have no starts");
  require_valid(options.dropout);

  const bool values_are_keys = any_k.data() == any_v.data() && any_k.is_contiguous() && any_v.is_contiguous() &&
                               Autograd::share_gradient(any_k, any_v);
  const Tensor q = contiguous(any_q);
  const Tensor k = apart(any_k, {&q});
  const Tensor v = values_are_keys ? k : apart(any_v, {&q, &k});
  const bool learns = q.wants_gradient() || k.wants_gradient() || v.wants_gradient();
  const Tensor log_sums = learns ? Tensor::uninitialized(device, {shape.rows(), options.heads}) : Tensor();
  Tensor result = Tensor::uninitialized(device, shape);
  Dropout dropout = options.dropout;
  dropout.rows_a_row = options.heads;
  const kernels::Attention forward = {.sequences = std::ssize(segments.starts) - 1,
                                      .rows = shape.rows(),
                                      .longest = segments.longest,
                                      .heads = options.heads,
                                      .key_heads = key_shape == shape ? options.heads : 1,
                                      .head_size = head_size,
                                      .scale = options.scale,
                                      .starts = segments.starts.data(),
                                      .q = q.data(),
                                      .k = k.data(),
                                      .v = v.data(),
                                      .dropout = dropout,
                                      .out = result.data(),
                                      .log_sums = log_sums.data()};
  device.run(forward);
  Autograd::attach(result, {&q, &k, &v}, [=, kept = log_sums](const Tensor& y) {
    const Target d_q = Autograd::outgoing_or_scratch(q);
    const Target d_k = Autograd::outgoing_or_scratch(k);
    const Target d_v = values_are_keys ? d_k : Autograd::outgoing_or_scratch(v);
    y.device().run(
        kernels::AttentionGradient{forward, Autograd::incoming(y).data(), d_q.output(), d_k.output(), d_v.output()});
  });
  return result;
}

Tensor layer_norm(const Tensor& any_x, const Tensor& any_gain, const Tensor& any_bias, const Tensor& any_branch,
                  const Dropout& dropout, float epsilon) {
  const Device& device = device_for("layer_norm", any_x, {&any_gain, &any_bias, &any_branch});
  const Shape& shape = any_x.shape();
  const int width = width_of("layer_norm", any_x);
  require(any_gain.shape() == Shape{width} && any_bias.shape() == Shape{width},
          "layer_norm: gain {} and bias {} do not fit {}", any_gain.shape(), any_bias.shape(), shape);
  require(!any_branch || any_branch.shape() == shape, "layer_norm: branch {} does not fit {}", any_branch.shape(),
          shape);
  require_valid(dropout);

  const Tensor x = contiguous(any_x);
  const Tensor branch = apart(any_branch, {&x});
  const Tensor gain = apart(any_gain, {&x, &branch});
  const Tensor bias = apart(any_bias, {&x, &branch, &gain});
  const bool learns = x.wants_gradient() || branch.wants_gradient() || gain.wants_gradient() || bias.wants_gradient();
  const Tensor normalized = learns ? Tensor::uninitialized(device, shape) : Tensor();
  const Tensor inverse_deviation = learns ? Tensor::uninitialized(device, {rows_of(x)}) : Tensor();
  Tensor result = Tensor::uninitialized(device, shape);
  const kernels::LayerNorm forward = {.rows = rows_of(x),
                                      .width = width,
                                      .epsilon = epsilon,
                                      .x = x.data(),
                                      .branch = branch.data(),
                                      .dropout = dropout,
                                      .gain = gain.data(),
                                      .bias = bias.data(),
                                      .out = result.data(),
                                      .normalized = normalized.data(),
                                      .inverse_deviation = inverse_deviation.data()};
  device.run(forward);
  Autograd::attach(result, {&x, &branch, &gain, &bias},
                   [=, kept = std::pair(normalized, inverse_deviation)](const Tensor& y) {
                     const Target d_gain = Autograd::outgoing_or_scratch(gain);
                     const Target d_bias = Autograd::outgoing_or_scratch(bias);
                     y.device().run(kernels::LayerNormGradient{.forward = forward,
                                                               .d_out = Autograd::incoming(y).data(),
                                                               .d_x = Autograd::outgoing(x).output(),
                                                               .d_branch = Autograd::outgoing(branch).output(),
                                                               .d_gain = d_gain.output(),
                                                               .d_bias = d_bias.output()});
                   });
  return result;
}

Tensor append_ones(const Tensor& x, int64_t width) {
  if (!x.is_contiguous()) return append_ones(copy(x), width);
  const int x_width = width_of("append_ones", x);
  require(width > x_width, "append_ones: a width of {} leaves no room after {}", width, x.shape());
  Tensor result = Tensor::uninitialized(x.device(), x.shape().with(-1, width));
  x.device().run(kernels::AppendOnes{rows_of(x), x_width, width_of("append_ones", result), x.data(), result.data()});
  Autograd::attach(result, {&x}, [=](const Tensor& y) {
    y.device().run(elementwise(Autograd::outgoing(x), Function::scale, Autograd::incoming(y).slice(-1, 0, x_width)));
  });
  return result;
}

Tensor gather_rows(const Tensor& table, Indices indices, const Tensor& base, float missing) {
  if (!table.is_contiguous() || !base.is_contiguous()) {
    return gather_rows(contiguous(table), indices, contiguous(base), missing);
  }
  const Device& device = base ? device_for("gather_rows", base, {&table}) : table.device();
  const int width = width_of("gather_rows", table);
  const Shape shape = {std::ssize(indices), width};
  require(table.shape().rank() == 2, "gather_rows: the table {} is not a matrix", table.shape());
  require(!base || base.shape() == shape, "gather_rows: expected a base of {}, got {}", shape, base.shape());
  Tensor result = Tensor::uninitialized(device, shape);
  device.run(kernels::GatherRows{shape.rows(), width, table.shape().rows(), table.data(), indices.data(), base.data(),
                                 missing, result.data()});
  Autograd::attach(result, {&base, &table}, [=](const Tensor& y) {
    const Tensor d = Autograd::incoming(y);
    if (base.wants_gradient()) y.device().run(elementwise(Autograd::outgoing(base), Function::scale, d));
    if (!table.wants_gradient()) return;
    y.device().run(kernels::ScatterRows{shape.rows(), width, table.shape().rows(), d.data(), indices.data(),
                                        Autograd::outgoing(table).output()});
  });
  return result;
}

Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets, const Tensor& weights) {
  return loss(kernels::LossKind::cross_entropy, logits, targets, weights);
}

Tensor squared_error(const Tensor& predictions, const Tensor& targets, const Tensor& weights) {
  return loss(kernels::LossKind::squared_error, predictions, targets, weights);
}

}  // namespace titrate::tensor
