#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/q_network.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include <array>

#include "kernels/cpu/kernels-inl.h"
#include "kernels/cpu/tiles-inl.h"
#include "kernels/formulas.h"

HWY_BEFORE_NAMESPACE();
namespace titrate::kernels::cpu::HWY_NAMESPACE {
namespace {

// Rows pass through a network in groups, held transposed as [units, kGroup]. The weights are then the operand that is
// read a number at a time, so they are never packed, in either direction, and no width is padded to a vector. A row
// of ones under a layer's inputs makes its biases, which follow its weights in memory, one more row of weights.
constexpr int64_t kGroup = 64;

// A group's states, and then each layer's outputs.
using Outputs = std::array<float*, QShape::kMostLayers + 1>;

int64_t widest(const QShape& shape) { return *std::max_element(shape.widths, shape.widths + shape.layers + 1); }

// Room for any layer's outputs and its ones.
int64_t layer_size(const QShape& shape) { return (widest(shape) + 1) * kGroup; }

// For a pass that keeps nothing.
Outputs alternate(float* even, float* odd) {
  Outputs outputs;
  for (size_t layer = 0; layer < outputs.size(); ++layer) outputs[layer] = layer % 2 == 0 ? even : odd;
  return outputs;
}

// Replaces each vector x of [units, count], found at `index`, by change(x, index).
template <class Change>
HWY_INLINE void change_units(float* units, int64_t unit_count, int64_t count, const Change& change) {
  for (int64_t at = 0; at < unit_count * kGroup; at += kGroup) {
    for (int64_t index = at; index < at + count; index += kLanes)
      store(change(load(units + index), index), units + index);
  }
}

// The product of some rows of `weights` with a group.
Block strip_of(const Strided<const float>& weights, Range units, int64_t depth, const float* in, int64_t count,
               float* out) {
  return {.rows = units.size(),
          .columns = round_up(count, kLanes),
          .depth = depth,
          .a = {&weights.at(0, units.begin, 0), weights.row_stride, weights.column_stride},
          .b = in,
          .b_stride = kGroup,
          .c = out + units.begin * kGroup,
          .c_stride = kGroup};
}

// `states` is [count, inputs]. Returns the last layer's outputs.
const float* forward(const QShape& shape, const float* parameters, const float* states, int64_t count,
                     const Outputs& outputs) {
  transpose(states, shape.inputs(), count, shape.inputs(), outputs[0], kGroup);
  for (int layer = 0; layer < shape.layers; ++layer) {
    const int64_t depth = shape.widths[layer] + 1;
    const int64_t width = shape.widths[layer + 1];
    const Activation activation = layer + 1 < shape.layers ? shape.activation : Activation::none;
    std::fill_n(outputs[layer] + (depth - 1) * kGroup, kGroup, 1.0F);
    for (int64_t unit = 0; unit < width; unit += kStripRows) {
      Block block = strip_of({parameters, 1, width}, {unit, std::min(unit + kStripRows, width)}, depth, outputs[layer],
                             count, outputs[layer + 1]);
      block.relu = activation == Activation::relu;
      multiply(block);
      if (activation == Activation::tanh)
        change_units(block.c, block.rows, count, [](Floats x, int64_t) { return tanh(x); });
    }
    parameters += depth * width;
  }
  return outputs[shape.layers];
}

// With so few rows most lanes would idle, so the weights are read as vectors. The sums have the same order.
void forward_few(const QValues& job, int64_t member, Scratch& scratch) {
  const QShape& shape = job.shape;
  const int64_t stride = round_up(widest(shape), kLanes);
  const auto [even, odd, ragged] = scratch.arrays(job.rows * stride, job.rows * stride, widest(shape) * kLanes);
  Strided<const float> in{job.states, shape.inputs()};
  for (int layer = 0; layer < shape.layers; ++layer) {
    const int64_t width = shape.widths[layer + 1];
    // A ragged last vector is read in place, unless the last row's would end past the member.
    const bool within = shape.biases_at(layer) - width + round_up(width, kLanes) <= shape.member_size();
    const int64_t whole = within ? width : width / kLanes * kLanes;
    const bool last = layer + 1 == shape.layers;
    Block block{.rows = job.rows,
                .columns = whole,
                .depth = shape.widths[layer],
                .a = in,
                .b = job.parameters + member * shape.member_size() + shape.weights_at(layer),
                .b_stride = width,
                .c = last ? job.values + member * job.rows * width : (layer % 2 == 0 ? even : odd),
                .c_stride = width};
    block.bias = block.b + block.depth * width;
    float* out = block.c;
    if (whole > 0) multiply(block);
    if (whole < width) {
      pack({block.b + whole, width}, {ragged, block.depth, width - whole});
      block.columns = width - whole;
      block.b = ragged;
      block.b_stride = kLanes;
      block.c += whole;
      block.bias += whole;
      multiply(block);
    }
    if (last) break;
    for_each_vector(job.rows * width, [&](int64_t i, auto lanes) {
      store(activate(shape.activation, load(out + i, lanes)), out + i, lanes);
    });
    in = {out, width};
  }
}

// What a group leaves for the gradient of the weights.
class Trace {
 public:
  static int64_t size(const QShape& shape) {
    int64_t total = kLineFloats;
    for (int layer = 0; layer <= shape.layers; ++layer) total += size_of_layer(shape, layer);
    return total;
  }

  Trace(const QShape& shape, float* memory, int64_t count) : losses_(memory), count_(count) {
    memory += kLineFloats;
    for (int layer = 0; layer <= shape.layers; ++layer) {
      outputs_[layer] = memory;
      d_sums_[layer] = {memory + (shape.widths[layer] + 1) * kGroup, count, shape.widths[layer]};
      memory += size_of_layer(shape, layer);
    }
  }

  int64_t count() const { return count_; }
  float* losses() const { return losses_; }  // The group's two sums.
  const Outputs& outputs() const { return outputs_; }
  // [count, width]: the gradient of outputs()[layer] before its activation.
  const Panels& d_sums(int layer) const { return d_sums_[layer]; }

 private:
  static int64_t size_of_layer(const QShape& shape, int layer) {
    const int64_t width = shape.widths[layer];
    return (width + 1) * kGroup + (layer == 0 ? 0 : Panels{nullptr, kGroup, width}.size());
  }

  float* losses_;
  int64_t count_;
  Outputs outputs_{};
  std::array<Panels, QShape::kMostLayers + 1> d_sums_{};
};

// One thread's work on one member, for up to kMostSlots places of its batch.
class Learner {
 public:
  static constexpr int64_t kMostSlots = 4 * kGroup;

  Learner(const QLoss& job, int member, float* memory)
      : job_(job),
        shape_(job.shape),
        data_(job.transitions),
        member_(member),
        parameters_(job.parameters + member * shape_.member_size()),
        states_(memory),
        spare_(alternate(memory + layer_size(shape_), memory + 2 * layer_size(shape_))) {}

  static int64_t size(const QShape& shape) { return 3 * layer_size(shape); }

  // Draws the rows at these places, and works out their targets.
  void draw(Range slots) {
    first_slot_ = slots.begin;
    for (int64_t i = 0; i < slots.size(); ++i)
      rows_[i] = job_.batches.draw(member_, static_cast<int>(slots.begin + i), data_.rows);
    if (job_.bellman_weight == 0) return;
    std::array<int32_t, kMostSlots> places;  // Of the rows whose episodes go on.
    std::array<int32_t, kMostSlots> next_rows;
    int64_t count = 0;
    for (int i = 0; i < slots.size(); ++i) {
      targets_[i] = data_.rewards[rows_[i]];
      places[count] = i;
      next_rows[count] = data_.next[rows_[i]];
      count += next_rows[count] >= 0;
    }
    for (int64_t i = 0; i < count; i += kGroup) add_next_values(&places[i], &next_rows[i], std::min(kGroup, count - i));
  }

  // Takes the group that starts at `slot` forward and back.
  void trace(int64_t slot, const Trace& trace) {
    const int64_t place = slot - first_slot_;
    gather_states(&rows_[place], trace.count());
    const float* values = forward(shape_, parameters_, states_, trace.count(), trace.outputs());
    differentiate_loss(values, place, trace, spare_[shape_.layers]);
    for (int layer = shape_.layers; layer > 0; --layer) {
      pack({spare_[layer], 1, kGroup}, trace.d_sums(layer));
      if (layer > 1) backward(layer - 1, trace);
    }
  }

 private:
  void gather_states(const int32_t* rows, int64_t count) {
    const int64_t width = shape_.inputs();
    for (int64_t i = 0; i < count; ++i) copy(data_.states + rows[i] * width, width, states_ + i * width);
  }

  int best_action(const float* values, int64_t row) const {
    const uint8_t* allowed = data_.allowed != nullptr ? data_.allowed + row * shape_.actions() : nullptr;
    int best = 0;
    while (allowed != nullptr && allowed[best] == 0 && best + 1 < shape_.actions()) ++best;
    float greatest = values[best * kGroup];
    for (int action = best + 1; action < shape_.actions(); ++action) {
      const float value = allowed == nullptr || allowed[action] != 0 ? values[action * kGroup] : -kInfinity;
      best += (action - best) * (value > greatest);  // A branch here would be mispredicted.
      greatest = std::max(greatest, value);
    }
    return best;
  }

  void add_next_values(const int32_t* places, const int32_t* rows, int64_t count) {
    const bool kept = job_.target_values != nullptr;
    if (data_.policy == nullptr || !kept) gather_states(rows, count);
    std::array<int32_t, kGroup> actions;
    const float* own = data_.policy == nullptr ? forward(shape_, parameters_, states_, count, spare_) : nullptr;
    for (int64_t i = 0; i < count; ++i)
      actions[i] = own != nullptr ? best_action(own + i, rows[i]) : data_.policy[rows[i]];
    const float* values =
        kept ? job_.target_values + member_ * data_.rows * shape_.actions()
             : forward(shape_, job_.target_parameters + member_ * shape_.member_size(), states_, count, spare_);
    for (int64_t i = 0; i < count; ++i) {
      targets_[places[i]] +=
          job_.discount * values[kept ? int64_t{rows[i]} * shape_.actions() + actions[i] : actions[i] * kGroup + i];
    }
  }

  void differentiate_loss(const float* values, int64_t place, const Trace& trace, float* d_values) const {
    const float share = 1.0F / job_.batches.size;
    const float alpha = job_.alphas != nullptr ? job_.alphas[member_] : 0;
    const int64_t end = shape_.actions() * kGroup;
    float log_sums[kGroup];
    for (int64_t i = 0; i < trace.count(); i += kLanes) {
      Floats greatest = load(values + i);
      for (int64_t at = i; at < end; at += kGroup) greatest = hn::Max(greatest, load(values + at));
      Floats sum = zeros();
      for (int64_t at = i; at < end; at += kGroup) {
        store(softmax_exp(load(values + at) - greatest), d_values + at);
        sum += load(d_values + at);
      }
      const Floats scale = splat(share * alpha) / sum;
      for (int64_t at = i; at < end; at += kGroup) store(load(d_values + at) * scale, d_values + at);
      store(greatest + hn::Log(kFloats, sum), log_sums + i);
    }
    float bellman = 0;
    float conservative = 0;
    for (int64_t i = 0; i < trace.count(); ++i) {
      const int64_t at = data_.actions[rows_[place + i]] * kGroup + i;
      const float error = job_.bellman_weight != 0 ? values[at] - targets_[place + i] : 0;
      bellman += error * error;
      conservative += log_sums[i] - values[at];
      d_values[at] += share * (2 * job_.bellman_weight * error - alpha);
    }
    trace.losses()[0] = bellman;
    trace.losses()[1] = conservative;
  }

  // From the gradient of the sums that `layer` gives to that of the sums before its inputs.
  void backward(int layer, const Trace& trace) const {
    const int64_t width = shape_.widths[layer];
    const int64_t depth = shape_.widths[layer + 1];
    const Strided<const float> weights{parameters_ + shape_.weights_at(layer), depth};
    const Activation activation = shape_.activation;
    for (int64_t unit = 0; unit < width; unit += kStripRows) {
      const Block block = strip_of(weights, {unit, std::min(unit + kStripRows, width)}, depth, spare_[layer + 1],
                                   trace.count(), spare_[layer]);
      multiply(block);
      const float* outputs = trace.outputs()[layer] + unit * kGroup;
      change_units(block.c, block.rows, trace.count(),
                   [=](Floats x, int64_t index) { return x * slope(activation, load(outputs + index), splat(1), 1); });
    }
  }

  const QLoss& job_;
  const QShape& shape_;
  const Transitions& data_;
  int member_;
  const float* parameters_;
  float* states_;  // [kGroup, inputs]
  Outputs spare_;
  int64_t first_slot_ = 0;
  std::array<int32_t, kMostSlots> rows_;
  std::array<float, kMostSlots> targets_;
};

// Adds a group's share to one of `parts` parts of a member's gradient, or assigns it. The parts are runs of memory,
// so the thread that writes a weight's gradient is mostly the one that updates it next.
void add_gradient(const QShape& shape, const Trace& trace, Output gradient, int64_t parts, int64_t part) {
  const Range own = part_of(shape.weights_at(shape.layers), parts, part);
  for (int layer = 0; layer < shape.layers; ++layer) {
    const int64_t at = shape.weights_at(layer);
    const Panels& d_sums = trace.d_sums(layer + 1);
    const auto unit_at = [&](int64_t offset) {
      return std::min<int64_t>(divide_up(std::max<int64_t>(offset - at, 0), d_sums.columns), shape.widths[layer] + 1);
    };
    const Range units{unit_at(own.begin), unit_at(own.end)};
    for (int64_t column = 0; column < d_sums.columns; column += kPanel) {
      multiply({.rows = units.size(),
                .columns = std::min(kPanel, d_sums.columns - column),
                .depth = trace.count(),
                .a = {trace.outputs()[layer] + units.begin * kGroup, kGroup},
                .b = d_sums.at(column),
                .b_stride = d_sums.stride(),
                .c = gradient.data + at + units.begin * d_sums.columns + column,
                .c_stride = d_sums.columns,
                .add = gradient.add});
    }
  }
}

// A member's losses, summed group by group.
struct Totals {
  double sums[2] = {};

  void add(const Trace& trace) {
    for (int term = 0; term < 2; ++term) sums[term] += trace.losses()[term];
  }

  // Also clears what no group has written of the gradient.
  void finish(const QLoss& job, int member) const {
    float* gradient = job.gradient + member * job.shape.member_size();
    const int64_t written = job.batches.size == 0 ? 0 : job.shape.weights_at(job.shape.layers);
    std::fill(gradient + written, gradient + job.shape.member_size(), 0.0F);
    for (int term = 0; job.losses.data != nullptr && term < 2; ++term) {
      write(job.losses, 2 * member + term, static_cast<float>(sums[term] / std::max(job.batches.size, 1)));
    }
  }
};

void learn_alone(const QLoss& job, int member, Scratch& scratch) {
  const auto [own, traced] = scratch.arrays(Learner::size(job.shape), Trace::size(job.shape));
  Learner learner(job, member, own);
  Totals totals;
  const int64_t size = job.batches.size;
  for (int64_t slot = 0; slot < size; slot += kGroup) {
    if (slot % Learner::kMostSlots == 0) learner.draw({slot, std::min(slot + Learner::kMostSlots, size)});
    const Trace trace(job.shape, traced, std::min(kGroup, size - slot));
    learner.trace(slot, trace);
    add_gradient(job.shape, trace, {job.gradient + member * job.shape.member_size(), slot > 0}, 1, 0);
    totals.add(trace);
  }
  totals.finish(job, member);
}

// The same sums in the same order, on many threads: they share out the groups, and then the gradient.
void learn_together(const QLoss& job, int member, int64_t threads, Workspace& workspace) {
  const int64_t size = job.batches.size;
  const int64_t trace_size = Trace::size(job.shape);
  const int64_t round_size = std::min(threads * 2 * kGroup, round_up(size, kGroup));
  float* traced = workspace.shared.array(round_size / kGroup * trace_size);
  Totals totals;
  for (int64_t begin = 0; begin < size; begin += round_size) {
    const int64_t end = std::min(begin + round_size, size);
    const auto trace_at = [&](int64_t slot) {
      return Trace(job.shape, traced + (slot - begin) / kGroup * trace_size, std::min(kGroup, end - slot));
    };
    parallel_for(threads, [&](int64_t part, int thread) {
      const Range slots = part_of(end - begin, threads, part, kGroup);
      Learner learner(job, member, workspace.threads[thread].array(Learner::size(job.shape)));
      learner.draw({begin + slots.begin, begin + slots.end});
      for (int64_t slot = begin + slots.begin; slot < begin + slots.end; slot += kGroup)
        learner.trace(slot, trace_at(slot));
    });
    parallel_for(threads, [&](int64_t part, int /*thread*/) {
      for (int64_t slot = begin; slot < end; slot += kGroup) {
        add_gradient(job.shape, trace_at(slot), {job.gradient + member * job.shape.member_size(), slot > 0}, threads,
                     part);
      }
    });
    for (int64_t slot = begin; slot < end; slot += kGroup) totals.add(trace_at(slot));
  }
  totals.finish(job, member);
}

}  // namespace

void run(const QValues& job, Workspace& workspace) {
  const QShape& shape = job.shape;
  const int64_t groups = divide_up(job.rows, kGroup);
  const int64_t flops = 2 * shape.members * round_up(job.rows, kLanes) * shape.member_size();
  const int64_t threads = std::min(shape.members * groups, threads_for(flops, kFlopsPerThread));
  parallel_for(threads, [&](int64_t part, int thread) {
    Scratch& scratch = workspace.threads[thread];
    const Range tasks = part_of(shape.members * groups, threads, part);
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
      const int64_t member = task / groups;
      if (job.rows < kLanes) {
        forward_few(job, member, scratch);
        continue;
      }
      const int64_t row = task % groups * kGroup;
      const int64_t count = std::min(kGroup, job.rows - row);
      const auto [even, odd] = scratch.arrays(layer_size(shape), layer_size(shape));
      const float* values = forward(shape, job.parameters + member * shape.member_size(),
                                    job.states + row * shape.inputs(), count, alternate(even, odd));
      float* out = job.values + (member * job.rows + row) * shape.actions();
      const int64_t actions = shape.actions();
      for (int64_t i = 0; i < count; ++i) {
        for (int64_t action = 0; action < actions; ++action) out[i * actions + action] = values[action * kGroup + i];
      }
    }
  });
}

void run(const QLoss& job, Workspace& workspace) {
  const int members = job.shape.members;
  const int64_t member_flops = 6 * int64_t{job.batches.size} * job.shape.member_size();
  const int64_t threads = threads_for(members * member_flops, kFlopsPerThread);
  // A thread takes whole members. Those left over are shared, if that is sooner done than one more round.
  const int64_t sharing = threads_for(member_flops, 2 * kFlopsPerThread);
  const int64_t left_over = members % threads;
  const int64_t alone =
      left_over < std::min(sharing, divide_up(job.batches.size, kGroup)) ? members - left_over : members;
  const int64_t parts = std::min(alone, threads);
  parallel_for(parts, [&](int64_t part, int thread) {
    const Range own = part_of(alone, parts, part);
    for (int64_t member = own.begin; member < own.end; ++member)
      learn_alone(job, static_cast<int>(member), workspace.threads[thread]);
  });
  for (int64_t member = alone; member < members; ++member)
    learn_together(job, static_cast<int>(member), sharing, workspace);
}

}  // namespace titrate::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
