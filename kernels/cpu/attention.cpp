#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/attention.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "kernels/cpu/kernels-inl.h"
#include "kernels/cpu/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace titrate::kernels::cpu::HWY_NAMESPACE {
namespace {

// Scores are held transposed, [keys, kQueries], for one block of queries at a time. The softmax then runs down
// columns, with no sums across lanes, and memory is linear in the sequence's length.
constexpr int64_t kQueries = 64;

// Keys taken at once in a product over them, so that their values stay in the first cache.
constexpr int64_t kKeyBlock = 96;

// With fewer groups than this, long ones are cut into parts for threads to share.
constexpr int64_t kEnoughTasks = 16;
constexpr int64_t kLeastBlocksInPart = 4;

// The queries of one sequence that share their keys: step by step, and within a step head by head.
struct Group {
  int64_t steps = 0;
  int64_t heads = 0;        // Queries at each step.
  int64_t first_query = 0;  // Counted over [rows, heads].
  int64_t query_step = 0;   // From one query to the next, counted likewise.
  int64_t keys_at = 0;      // In k and v.
  int64_t key_stride = 0;
  int64_t size = 0;  // Of a head.

  Group(const Attention& job, int64_t index) {
    const int64_t start = job.starts[index / job.key_heads];
    steps = job.starts[index / job.key_heads + 1] - start;
    heads = job.heads / job.key_heads;
    first_query = start * job.heads + index % job.key_heads;
    query_step = job.key_heads;
    size = job.head_size;
    keys_at = (start * job.key_heads + index % job.key_heads) * size;
    key_stride = job.key_heads * size;
  }

  int64_t queries() const { return steps * heads; }
  Range block_at(int64_t query) const { return {query, std::min(query + kQueries, queries())}; }
  int64_t index_of(int64_t query) const { return first_query + query * query_step; }
  int64_t at(int64_t query) const { return index_of(query) * size; }
  int64_t query_stride() const { return query_step * size; }
  // Those that the queries before `end` attend to.
  int64_t keys_before(int64_t end) const { return divide_up(end, heads); }
};

// Rows that can be the b of a product.
struct Rows {
  const float* data = nullptr;
  int64_t stride = 0;
};

// Copies the rows to `spare` unless they are dense and of whole vectors already.
Rows whole_vectors(const float* from, int64_t stride, int64_t rows, int64_t size, float* spare) {
  const int64_t padded = round_up(size, kLanes);
  if (stride == size && size == padded) return {from, stride};
  for (int64_t row = 0; row < rows; ++row) {
    for_each_vector(
        size, [=](int64_t i, auto lanes) { store(load(from + row * stride + i, lanes), spare + row * padded + i); });
  }
  return {spare, padded};
}

bool all_finite(const Rows& rows, int64_t count) {
  auto finite = hn::IsFinite(zeros());
  for (int64_t i = 0; i < count * rows.stride; i += kLanes) finite = hn::And(finite, hn::IsFinite(load(rows.data + i)));
  return hn::AllTrue(kFloats, finite);
}

// dots[key][query] = keys[key] . vectors[query]. Whole vectors of queries that come before a key are left unwritten.
void dot_with_keys(const Group& group, Range block, const float* keys, const Rows& vectors, float* transposed,
                   float* dots) {
  transpose(vectors.data, vectors.stride, block.size(), group.size, transposed, kQueries);
  const int64_t key_count = group.keys_before(block.end);
  for (int64_t key = 0; key < key_count;) {
    const int64_t skipped = std::max<int64_t>(key * group.heads - block.begin, 0) / kLanes * kLanes;
    const int64_t end =
        std::min({round_up(group.keys_before(block.begin + skipped + kLanes), kTileRows), key + kKeyBlock, key_count});
    multiply({.rows = end - key,
              .columns = round_up(block.size(), kLanes) - skipped,
              .depth = group.size,
              .a = {keys + key * group.key_stride, group.key_stride},
              .b = transposed + skipped,
              .b_stride = kQueries,
              .c = dots + key * kQueries + skipped,
              .c_stride = kQueries});
    key = end;
  }
}

// out[query] (+)= the sum over keys of weights[key][query] * values[key], taking `together` queries at a time.
void weigh(const Group& group, Range block, const float* weights, const Rows& values, Output out, int64_t together) {
  for (int64_t key = 0; key < group.keys_before(block.end); key += kKeyBlock) {
    for (int64_t query = block.begin; query < block.end; query += together) {
      const int64_t end = std::min(query + together, block.end);
      const int64_t depth = std::min(kKeyBlock, group.keys_before(end) - key);
      if (depth <= 0) continue;
      multiply({.rows = end - query,
                .columns = group.size,
                .depth = depth,
                .a = {weights + key * kQueries + (query - block.begin), 1, kQueries},
                .b = values.data + key * values.stride,
                .b_stride = values.stride,
                .c = out.data + group.at(query),
                .c_stride = group.query_stride(),
                .add = out.add || key > 0});
    }
  }
}

// sums[key] += the sum over the block's queries of weights[key][query] * vectors[query].
void spread_to_keys(const Group& group, Range block, const float* weights, const Rows& vectors, float* sums) {
  const int64_t key_count = group.keys_before(block.end);
  for (int64_t key = 0; key < key_count;) {
    const int64_t skipped = std::max<int64_t>(key * group.heads - block.begin, 0);
    const int64_t rows = std::max(kTileRows, (block.begin / group.heads - key) / kTileRows * kTileRows);
    multiply({.rows = std::min(rows, key_count - key),
              .columns = group.size,
              .depth = block.size() - skipped,
              .a = {weights + key * kQueries + skipped, kQueries},
              .b = vectors.data + skipped * vectors.stride,
              .b_stride = vectors.stride,
              .c = sums + key * group.key_stride,
              .c_stride = group.key_stride,
              .add = true});
    key += rows;
  }
}

// A vector of queries: which keys each sees, and its row of the dropout mask.
class QueryLanes {
 public:
  HWY_INLINE QueryLanes(const Group& group, const DropoutMask& mask, int64_t first, int64_t block_end)
      : mask_(mask),
        first_(first),
        heads_(group.heads),
        count_(std::min(kLanes, block_end - first)),
        keys_(group.keys_before(first + count_)),
        row_keys_(
            subkeys(hn::Set(kWords, mask.key), spread(mask.first_row + group.index_of(first), group.query_step))) {}

  int64_t count() const { return count_; }
  // Those that the last query sees.
  int64_t keys() const { return keys_; }

  // `x`, with `filler` for the queries that come before the key.
  HWY_INLINE Floats visible(int64_t key, Floats x, Floats filler) const {
    const int64_t before = key * heads_ - first_;
    return before <= 0 ? x : pad(filler, x, First{before});
  }

  HWY_INLINE Floats factors(int64_t key) const {
    return mask_.active() ? dropout_factors(mask_, row_keys_, spread(key)) : splat(1);
  }

  // The products read a little past the keys that these queries see.
  HWY_INLINE void clear_rest(float* column, int64_t block_keys) const {
    for (int64_t key = keys_; key < std::min(keys_ + kTileRows, block_keys); ++key)
      store(zeros(), column + key * kQueries);
  }

 private:
  DropoutMask mask_;
  int64_t first_;
  int64_t heads_;
  int64_t count_;
  int64_t keys_;
  Words row_keys_;
};

// Turns a block's dot products into the weights of the values.
void softmax(const Attention& job, const Group& group, Range block, float* dots) {
  const DropoutMask mask(job.dropout);
  const Floats scale = splat(job.scale);
  for (int64_t query = block.begin; query < block.end; query += kLanes) {
    const QueryLanes lanes(group, mask, query, block.end);
    float* column = dots + (query - block.begin);
    const auto score = [&](int64_t key) {
      return lanes.visible(key, load(column + key * kQueries) * scale, splat(-kInfinity));
    };
    Floats greatest = splat(-kInfinity);
    for (int64_t key = 0; key < lanes.keys(); ++key) greatest = hn::Max(greatest, score(key));
    Floats sum = zeros();
    for (int64_t key = 0; key < lanes.keys(); ++key) {
      const Floats weight = softmax_exp(score(key) - greatest);
      sum += weight;
      store(weight, column + key * kQueries);
    }
    const Floats share = splat(1) / sum;
    for (int64_t key = 0; key < lanes.keys(); ++key) {
      store(load(column + key * kQueries) * share * lanes.factors(key), column + key * kQueries);
    }
    lanes.clear_rest(column, group.keys_before(block.end));
    if (job.log_sums == nullptr) continue;
    float log_sums[kLanes];
    store(greatest + hn::Log(kFloats, sum), log_sums);
    for (int64_t i = 0; i < lanes.count(); ++i) job.log_sums[group.index_of(query + i)] = log_sums[i];
  }
}

// Turns `dots` into the weights of the values again, and `d_weights` into the gradient of the dot products.
void softmax_gradient(const Attention& job, const Group& group, Range block, float* dots, float* d_weights) {
  const DropoutMask mask(job.dropout);
  const Floats scale = splat(job.scale);
  for (int64_t query = block.begin; query < block.end; query += kLanes) {
    const QueryLanes lanes(group, mask, query, block.end);
    float* column = dots + (query - block.begin);
    float* d_column = d_weights + (query - block.begin);
    float log_sums[kLanes] = {};
    for (int64_t i = 0; i < lanes.count(); ++i) log_sums[i] = job.log_sums[group.index_of(query + i)];
    const Floats log_sum = load(log_sums);
    Floats mean = zeros();
    for (int64_t key = 0; key < lanes.keys(); ++key) {
      const Floats weight = lanes.visible(key, softmax_exp(load(column + key * kQueries) * scale - log_sum), zeros());
      const Floats factors = lanes.factors(key);
      const Floats d_weight = load(d_column + key * kQueries) * factors;
      mean = hn::MulAdd(weight, d_weight, mean);
      // No weight is negative, so its sign can carry the mask to the next pass.
      store(hn::IfThenElse(factors == zeros(), hn::Neg(weight), weight), column + key * kQueries);
      store(d_weight, d_column + key * kQueries);
    }
    for (int64_t key = 0; key < lanes.keys(); ++key) {
      const Floats weight = load(column + key * kQueries);
      store(hn::Abs(weight) * scale * (load(d_column + key * kQueries) - mean), d_column + key * kQueries);
      store(at_least(zeros(), weight) * splat(mask.scale), column + key * kQueries);
    }
    lanes.clear_rest(column, group.keys_before(block.end));
    lanes.clear_rest(d_column, group.keys_before(block.end));
  }
}

// A part takes every `parts`-th block of queries, which gives each about the same work.
void attend(const Attention& job, const Group& group, int64_t part, int64_t parts, Scratch& scratch) {
  const auto [spare_values, transposed, dots] =
      scratch.arrays(group.steps * round_up(group.size, kLanes), group.size * kQueries, group.steps * kQueries);
  const Rows values = whole_vectors(job.v + group.keys_at, group.key_stride, group.steps, group.size, spare_values);
  // A tile gives later keys a weight of 0, which would not keep an infinite value out of an earlier step.
  const int64_t together = all_finite(values, group.steps) ? kTileRows : 1;
  for (int64_t query = part * kQueries; query < group.queries(); query += parts * kQueries) {
    const Range block = group.block_at(query);
    dot_with_keys(group, block, job.k + group.keys_at, {job.q + group.at(block.begin), group.query_stride()},
                  transposed, dots);
    softmax(job, group, block, dots);
    weigh(group, block, dots, values, {job.out}, together);
  }
}

// Writes the part's rows of d_q, and adds to d_k and d_v.
void attend_backward(const AttentionGradient& job, const Group& group, int64_t part, int64_t parts, float* d_k,
                     float* d_v, Scratch& scratch) {
  const Attention& forward = job.forward;
  const int64_t padded = round_up(group.size, kLanes);
  const auto [spare_keys, spare_q, spare_d_out, transposed, weights, d_dots] =
      scratch.arrays(group.steps * padded, kQueries * padded, kQueries * padded, group.size * kQueries,
                     group.steps * kQueries, group.steps * kQueries);
  const Rows keys = whole_vectors(forward.k + group.keys_at, group.key_stride, group.steps, group.size, spare_keys);
  for (int64_t query = part * kQueries; query < group.queries(); query += parts * kQueries) {
    const Range block = group.block_at(query);
    const Rows q = whole_vectors(forward.q + group.at(query), group.query_stride(), block.size(), group.size, spare_q);
    const Rows d_out =
        whole_vectors(job.d_out + group.at(query), group.query_stride(), block.size(), group.size, spare_d_out);
    dot_with_keys(group, block, forward.k + group.keys_at, q, transposed, weights);
    dot_with_keys(group, block, forward.v + group.keys_at, d_out, transposed, d_dots);
    softmax_gradient(forward, group, block, weights, d_dots);
    weigh(group, block, d_dots, keys, job.d_q, kTileRows);
    spread_to_keys(group, block, d_dots, q, d_k + group.keys_at);
    spread_to_keys(group, block, weights, d_out, d_v + group.keys_at);
  }
}

void clear_keys(const Group& group, float* array) {
  for (int64_t key = 0; key < group.steps; ++key)
    std::fill_n(array + group.keys_at + key * group.key_stride, group.size, 0.0F);
}

// It depends on the shape alone, since the gradient's sums follow it.
int64_t parts_of_group(const Attention& job) {
  const int64_t blocks = divide_up(int64_t{job.longest} * (job.heads / job.key_heads), kQueries);
  return std::max<int64_t>(1, std::min(kEnoughTasks / (job.sequences * job.key_heads), blocks / kLeastBlocksInPart));
}

// Calls body(group, part, scratch) for each part of each group.
template <class Body>
void for_each_part(const Attention& job, int64_t parts, Workspace& workspace, const Body& body) {
  const int64_t tasks = job.sequences * job.key_heads * parts;
  // Sequences of one length go to the threads that hold their rows; others are handed out in small runs.
  const bool even = job.rows == job.sequences * job.longest;
  const int64_t threads =
      threads_for(2 * job.rows * job.heads * (job.longest + 16) * (job.head_size + 16), kFlopsPerThread);
  const int64_t runs = std::min(tasks, even || threads == 1 ? threads : 16 * threads);
  parallel_for(
      runs,
      [&](int64_t index, int thread) {
        const Range own = part_of(tasks, runs, index);
        for (int64_t task = own.begin; task < own.end; ++task) {
          body(Group(job, task / parts), task % parts, workspace.threads[thread]);
        }
      },
      even ? Schedule::blocks : Schedule::on_demand);
}

}  // namespace

void run(const Attention& job, Workspace& workspace) {
  if (job.rows == 0 || job.heads == 0) return;
  const int64_t parts = parts_of_group(job);
  for_each_part(job, parts, workspace,
                [&](const Group& group, int64_t part, Scratch& scratch) { attend(job, group, part, parts, scratch); });
}

void run(const AttentionGradient& job, Workspace& workspace) {
  const Attention& forward = job.forward;
  if (forward.rows == 0 || forward.heads == 0) return;
  const bool one_array = job.d_v.data == job.d_k.data;
  const int64_t parts = parts_of_group(forward);
  // The first part sums into the outputs, and each other part into arrays of its own.
  const int64_t count = forward.rows * forward.key_heads * forward.head_size;
  const int64_t part_size = one_array ? count : 2 * count;
  float* partial = workspace.shared.array((parts - 1) * part_size);
  for_each_part(forward, parts, workspace, [&](const Group& group, int64_t part, Scratch& scratch) {
    const Output d_k = part == 0 ? job.d_k : Output{partial + (part - 1) * part_size};
    const Output d_v = part == 0 ? job.d_v : Output{d_k.data + (part_size - count)};
    if (!d_k.add) clear_keys(group, d_k.data);
    if (!d_v.add && !one_array) clear_keys(group, d_v.data);
    attend_backward(job, group, part, parts, d_k.data, d_v.data, scratch);
  });
  if (parts == 1) return;
  parallel_runs(count, parts, [&](Range own, int /*thread*/) {
    for (int64_t part = 1; part < parts; ++part) {
      const float* sums = partial + (part - 1) * part_size + own.begin;
      copy(sums, own.size(), job.d_k.data + own.begin, true);
      if (!one_array) copy(sums + count, own.size(), job.d_v.data + own.begin, true);
    }
  });
}

}  // namespace titrate::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
