#include <algorithm>
#include <cmath>

#include "kernels/checks/families.h"

namespace titrate::kernels {
namespace {

enum class Choice { best, allowed, policy };
enum class Target { network, values, none };

struct Spec {
  int members = 1;
  std::vector<int> widths;
  Activation activation = Activation::relu;
  int batch = 0;  // Also the rows of QValues.
  Choice choice = Choice::best;
  Target target = Target::network;
  bool alphas = true;
  bool pool = false;
  bool add = false;
  int64_t rows = 50;
  bool ties = false;  // The last layer is 0, so every action is the best.
};

QShape shape_of(const Spec& spec) {
  QShape shape{.members = spec.members, .layers = static_cast<int>(spec.widths.size()) - 1};
  shape.activation = spec.activation;
  std::ranges::copy(spec.widths, shape.widths);
  return shape;
}

// Rounding can move a unit across ReLU's kink, which changes the gradient by far more than any tolerance. So those
// networks get states and hidden weights on a grid, on which two layers' sums are exact.
std::vector<float> draw_on_grid(const Spec& spec, Arrays& arrays, int64_t count, double deviation, float grid) {
  std::vector<float> values = arrays.draw(count, deviation);
  if (spec.activation == Activation::relu) {
    for (float& value : values) value = std::round(value * grid) / grid;
  }
  return values;
}

const float* make_states(const Spec& spec, Arrays& arrays, int64_t rows) {
  return arrays.input(draw_on_grid(spec, arrays, rows * spec.widths.front(), 1, 16));
}

const float* make_parameters(const Spec& spec, Arrays& arrays, bool ties) {
  const QShape shape = shape_of(spec);
  std::vector<float> parameters(shape.members * shape.member_size());
  for (int member = 0; member < shape.members; ++member) {
    for (int layer = 0; layer < shape.layers - ties; ++layer) {
      const int64_t count = shape.weights_at(layer + 1) - shape.weights_at(layer);
      const double deviation = 1.2 / std::sqrt(shape.widths[layer] + 1.0);
      std::ranges::copy(
          layer + 1 < shape.layers ? draw_on_grid(spec, arrays, count, deviation, 128) : arrays.draw(count, deviation),
          parameters.begin() + member * shape.member_size() + shape.weights_at(layer));
    }
  }
  return arrays.input(parameters);
}

Launch prepare_values(const Spec& spec, Arrays& arrays) {
  return arrays.launcher(QValues{.shape = shape_of(spec),
                                 .parameters = make_parameters(spec, arrays, false),
                                 .rows = spec.batch,
                                 .states = make_states(spec, arrays, spec.batch),
                                 .values = arrays.output("values", spec.members * spec.batch * spec.widths.back())});
}

Transitions make_transitions(const Spec& spec, Arrays& arrays) {
  const int actions = spec.widths.back();
  Transitions data{.rows = spec.rows,
                   .states = make_states(spec, arrays, spec.rows),
                   .actions = arrays.input(arrays.draw_indices(spec.rows, 0, actions))};
  if (spec.target == Target::none) return data;
  data.rewards = arrays.random_input(spec.rows);
  std::vector<int32_t> next = arrays.draw_indices(spec.rows, 0, spec.rows);
  for (int64_t row = 0; row < spec.rows; row += 5) next[row] = -1;
  data.next = arrays.input(next);
  if (spec.choice == Choice::policy) data.policy = arrays.input(arrays.draw_indices(spec.rows, 0, actions));
  if (spec.choice == Choice::allowed) {
    std::vector<uint8_t> allowed(spec.rows * actions);
    for (uint8_t& mark : allowed) mark = arrays.random().below(3) == 0;
    for (int64_t row = 0; row < spec.rows; ++row) allowed[row * actions + arrays.random().below(actions)] = 1;
    data.allowed = arrays.input(allowed);
  }
  return data;
}

Launch prepare_loss(const Spec& spec, Arrays& arrays) {
  const QShape shape = shape_of(spec);
  QLoss job{.shape = shape,
            .parameters = make_parameters(spec, arrays, spec.ties),
            .transitions = make_transitions(spec, arrays),
            .batches = {.size = spec.batch, .seed = 7, .clock = arrays.clock()},
            .discount = 0.9F,
            .bellman_weight = spec.target == Target::none ? 0 : 0.75F,
            .alphas = spec.alphas ? arrays.input(arrays.draw_between(spec.members, 0.1, 2)) : nullptr,
            .gradient = arrays.output("gradient", spec.members * shape.member_size()),
            .losses = arrays.output("losses", 2 * spec.members, spec.add)};
  if (spec.target == Target::network) job.target_parameters = make_parameters(spec, arrays, false);
  if (spec.target == Target::values)
    job.target_values = arrays.random_input(spec.members * spec.rows * shape.actions());
  if (spec.pool) {
    std::vector<int64_t> ranges;
    for (int64_t member = 0; member < spec.members; ++member) {
      ranges.insert(ranges.end(), {member, member + 1 + arrays.random().below(spec.rows)});
    }
    job.batches.pool = arrays.input(arrays.draw_indices(spec.members + spec.rows, 0, spec.rows));
    job.batches.pool_ranges = arrays.input(ranges);
    job.batches.first_member = 5;
  }
  return arrays.launcher(job);
}

// The name, and the cost of one pass forward.
Case describe_network(const Spec& spec) {
  Case description{.name = shape_name({spec.members, spec.batch})};
  for (size_t i = 0; i < spec.widths.size(); ++i) {
    description.name.append(i == 0 ? " " : "-").append(std::to_string(spec.widths[i]));
    if (i > 0) description.flops += 2.0 * spec.members * spec.batch * spec.widths[i - 1] * spec.widths[i];
  }
  description.name += activation_name(spec.activation);
  description.bytes = 4.0 * spec.members * (shape_of(spec).member_size() + spec.batch * spec.widths.back()) +
                      4.0 * spec.batch * spec.widths.front();
  return description;
}

Case describe_values(const Spec& spec) {
  Case description = describe_network(spec);
  description.kernel = "q_values";
  description.prepare = [spec](Arrays& arrays) { return prepare_values(spec, arrays); };
  return description;
}

Case describe_loss(const Spec& spec) {
  Case description = describe_network(spec);
  description.kernel = "q_loss";
  description.name += option_names({{spec.choice == Choice::allowed, "allowed"},
                                    {spec.choice == Choice::policy, "policy"},
                                    {spec.target == Target::values, "kept-targets"},
                                    {spec.target == Target::none, "no-bellman"},
                                    {!spec.alphas, "no-alpha"},
                                    {spec.pool, "pool"},
                                    {spec.add, "add"},
                                    {spec.ties, "ties"}});
  // One pass forward and two back, less the gradient of the states. Four rows in five have a next state.
  const int next_passes =
      spec.target == Target::none ? 0 : (spec.choice != Choice::policy) + (spec.target == Target::network);
  description.flops =
      description.flops * (3 + 0.8 * next_passes) - 2.0 * spec.members * spec.batch * spec.widths[0] * spec.widths[1];
  description.bytes *= 2;
  description.magnitude = 0.1;  // A mean gradient is small.
  description.prepare = [spec](Arrays& arrays) { return prepare_loss(spec, arrays); };
  return description;
}

void add_thorough(std::vector<Case>& list) {
  using enum Activation;
  for (const Spec& spec : std::initializer_list<Spec>{
           {0, {3, 4}, relu, 5},
           {1, {1, 1}, relu, 1},
           {2, {5, 3}, none, 33},
           {1, {4, 1, 1}, tanh, 7},
           {1, {17, 256, 256, 10}, tanh, 9},
           {1, {17, 256, 256, 10}, relu, 8, Choice::allowed, Target::values},
           {2, {47, 64, 64, 25}, relu, 40, Choice::policy, Target::network, false, true},
           {1, {6, 32, 32, 4}, tanh, 256, Choice::best, Target::values},
           {1, {3, 9, 2}, tanh, 1500},
           {3, {9, 33, 17, 100}, tanh, 21, Choice::allowed},
           {2, {130, 65, 3}, none, 18},
           {1, {2, 1100, 2}, tanh, 19},
           {1, {2, QShape::kMostWidth, 3}, tanh, 3},
           {1, {700, 7, 33}, tanh, 17},
           {2, {5, 8, 16, 24, 3}, relu, 16},
           {1, {5, 7, 9, 11, 13, 2}, tanh, 65},
           {2, {3, 12, 20, 5, 48, 16, 6}, tanh, 31},
           {70, {4, 8, 3}, relu, 10, Choice::policy, Target::values, true, true},
       }) {
    list.push_back(describe_values(spec));
    list.push_back(describe_loss(spec));
  }
  list.push_back(describe_values({2, {3, 4, 2}, relu, 0}));
  list.push_back(describe_values({1, {17, 256, 256, 10}, tanh, 1}));
  list.push_back(describe_values({2, {5, 200, 67, 135}, relu, 1}));
  for (const Choice choice : {Choice::best, Choice::allowed, Choice::policy}) {
    for (const Target target : {Target::network, Target::values}) {
      list.push_back(describe_loss({3, {7, 19, 5}, tanh, 37, choice, target}));
      list.push_back(describe_loss({1, {7, 19, 5}, relu, 70, choice, target, false, true, true}));
    }
    list.push_back(describe_loss({.widths = {3, 8, 40}, .batch = 20, .choice = choice, .ties = true}));
  }
  list.push_back(describe_loss({2, {7, 19, 5}, tanh, 37, Choice::best, Target::none}));
  list.push_back(describe_loss({.widths = {7, 19, 5}, .batch = 9, .rows = 1}));  // Every episode ends.
}

void add_timing(std::vector<Case>& list) {
  using enum Activation;
  const std::vector<int> published{17, 256, 256, 10};
  const std::vector<int> small{17, 64, 64, 10};
  constexpr int64_t kRows = 2000;
  for (const int rows : {1, 256, 16384}) list.push_back(describe_values({1, published, tanh, rows}));
  list.push_back(describe_values({200, small, relu, 1024}));
  for (const Spec& spec : std::initializer_list<Spec>{
           {1, published, tanh, 256, Choice::best, Target::values, true, false, false, kRows},
           {1, published, tanh, 256, Choice::best, Target::network, true, false, false, kRows},
           {1, small, relu, 256, Choice::policy, Target::values, false, false, false, kRows},
           {200, small, relu, 256, Choice::policy, Target::network, false, true, false, kRows},
           {200, small, relu, 256, Choice::policy, Target::values, false, true, false, kRows},
           {16, published, relu, 256, Choice::policy, Target::network, false, true, false, kRows},
       }) {
    list.push_back(describe_loss(spec));
  }
}

}  // namespace

void add_q_network_cases(CaseSet set, std::vector<Case>& list) {
  if (set == CaseSet::thorough) return add_thorough(list);
  if (set == CaseSet::timing) return add_timing(list);
  const Spec quick{2, {7, 20, 12, 5}, Activation::tanh, 19};
  list.push_back(describe_values(quick));
  list.push_back(describe_loss(quick));
}

}  // namespace titrate::kernels
