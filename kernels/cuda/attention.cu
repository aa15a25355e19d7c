// Causal attention, a tile of up to 64 queries against as many keys at a time. The tile shrinks to fit the longest
// sequence, so a short one has all its scores in shared memory at once and no idle rows; a long one goes through its
// key tiles with an online softmax. Heads wider than 64 are taken in chunks, each output chunk by a block of its own.

#include <cmath>

#include "kernels/cuda/launcher.h"
#include "kernels/cuda/tiles.cuh"

namespace titrate::kernels::cuda {
namespace {

constexpr int kChunk = 64;           // The most rows in a tile, and the most columns of a head in shared memory.
constexpr int kStride = kChunk + 4;  // Of every matrix in shared memory.
[[maybe_unused]] constexpr int kMostThreads = 256;
constexpr int kRowThreads = 4;  // That share a row's softmax.

struct Tiling {
  int tile;    // Rows, a multiple of 4.
  int tiles;   // In the longest sequence.
  int chunks;  // In a head.

  Tiling(const Attention& job, const Card& card) : chunks(greatest(divide_up(job.head_size, kChunk), 1)) {
    // The gradient keeps up to six matrices in shared memory, which some cards cannot hold at the full height.
    const int most_rows = filled((card.shared_floats - 2 * kChunk) / (6 * kStride), kChunk) / 4 * 4;
    tiles = greatest(divide_up(job.longest, most_rows), 1);
    tile = round_up(greatest(divide_up(job.longest, tiles), 1), 4);
  }
  int64_t blocks(const Attention& job) const { return job.sequences * job.heads * tiles * chunks; }
  int threads() const { return round_up(tile * kRowThreads, kChunk); }
  TITRATE_ANYWHERE int matrix_floats() const { return tile * kStride; }
};

// What one block works on, and its threads' parts in it.
struct Place {
  const Attention& job;
  int tile;
  int chunk;
  int head;
  int rank;  // From 0 to tiles - 1. Low ranks start first, so they take the tiles with the most work.
  int start;
  int length;

  TITRATE_DEVICE Place(const Attention& attention, const Tiling& tiling, int block)
      : job(attention), tile(tiling.tile) {
    chunk = block % tiling.chunks;
    block /= tiling.chunks;
    head = block % job.heads;
    block /= job.heads;
    const int sequences = static_cast<int>(job.sequences);
    rank = block / sequences;
    start = job.starts[block % sequences];
    length = job.starts[block % sequences + 1] - start;
  }

  TITRATE_DEVICE int columns(int of_chunk) const { return least(job.head_size - of_chunk * kChunk, kChunk); }
  // The number of (step, head) among all rows and heads.
  TITRATE_DEVICE int64_t line(int step) const { return int64_t{start + step} * job.heads + head; }

  // Starts copying a tile's chunk of an array of `heads` heads.
  TITRATE_DEVICE void copy(float* to, const float* array, int heads, int first, int of_chunk) const {
    const int64_t stride = static_cast<int64_t>(heads) * job.head_size;
    const float* from = array + (start + first) * stride + (heads == 1 ? 0 : head) * job.head_size + of_chunk * kChunk;
    copy_window<kChunk>(to, kStride, {from, stride, least(length - first, tile), columns(of_chunk)}, tile,
                        round_up(columns(of_chunk), 4), block_size());
  }

  // In a tile x tile matrix a thread has rows score_row(i) and columns score_column(j), for i and j under 4.
  TITRATE_DEVICE bool has_scores() const { return thread_index() < tile / 4 * (tile / 4); }
  TITRATE_DEVICE int score_row(int i) const { return thread_index() / (tile / 4) + i * (tile / 4); }
  TITRATE_DEVICE int score_column(int j) const { return thread_index() % (tile / 4) + j * (tile / 4); }

  // scores += a b^T
  TITRATE_DEVICE void add_scores(float (&scores)[4][4], const float* a, const float* b, int of_chunk) const {
    if (!has_scores()) return;
    const AlongDepth rows{a + score_row(0) * kStride, tile / 4 * kStride};
    const AlongDepth others{b + score_column(0) * kStride, tile / 4 * kStride};
    const int depth = columns(of_chunk);
    for (int d = 0; d < depth; d += 4) multiply_four(scores, rows, others, d);
  }

  // In a tile x chunk result a thread has four rows from out_row() and four columns from out_column().
  TITRATE_DEVICE int out_row() const { return thread_index_anew() / (kChunk / 4) * 4; }
  TITRATE_DEVICE int out_column() const { return thread_index_anew() % (kChunk / 4) * 4; }
  TITRATE_DEVICE bool has_results() const { return out_row() < tile && out_column() < columns(chunk); }

  // results += weights values. On the diagonal, weights above it are 0 and are passed over.
  TITRATE_DEVICE void add_mix(float (&results)[4][4], const float* weights, const float* values, bool diagonal) const {
    if (!has_results()) return;
    const AlongDepth rows{weights + out_row() * kStride, kStride};
    const AcrossDepth others{values + out_column(), kStride};
    const int depth = diagonal ? out_row() + 4 : tile;
    for (int d = 0; d < depth; d += 4) multiply_four(results, rows, others, d);
  }

  // results += weights^T values
  TITRATE_DEVICE void add_transposed_mix(float (&results)[4][4], const float* weights, const float* values,
                                         bool diagonal) const {
    if (!has_results()) return;
    const AcrossDepth rows{weights + out_row(), kStride};
    const AcrossDepth others{values + out_column(), kStride};
    for (int d = diagonal ? out_row() : 0; d < tile; d += 4) multiply_four(results, rows, others, d);
  }

  // Into an array [rows, heads, head_size].
  TITRATE_DEVICE void write_results(const Output& out, const float (&results)[4][4], int first) const {
    if (!has_results()) return;
    const bool whole = vector_width(out.data, static_cast<int64_t>(job.head_size)) == 4;
    const int count = columns(chunk) - out_column();
    TITRATE_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (first + out_row() + i >= length) break;
      float* to = out.data + line(first + out_row() + i) * job.head_size + chunk * kChunk + out_column();
      Quad values = out.add ? load_part(to, count, whole) : Quad{};
      TITRATE_UNROLL
      for (int j = 0; j < 4; ++j) values.at[j] += results[i][j];
      store_part(to, values, count, whole);
    }
  }
};

TITRATE_DEVICE void await_tiles() {
  commit_copies();
  await_copies<0>();
  barrier();
}

TITRATE_DEVICE float sum_over_row(float value) {
  value += shuffle_xor(value, 1);
  return value + shuffle_xor(value, 2);
}

TITRATE_DEVICE float greatest_over_row(float value) {
  value = fmaxf(value, shuffle_xor(value, 1));
  return fmaxf(value, shuffle_xor(value, 2));
}

TITRATE_DEVICE void scale_rows(float (&results)[4][4], const Place& place, const float* factors) {
  if (!place.has_results()) return;
  TITRATE_UNROLL
  for (int i = 0; i < 4; ++i) {
    TITRATE_UNROLL
    for (float& result : results[i]) result *= factors[place.out_row() + i];
  }
}

// Whether one copy in shared memory serves as both keys and values.
TITRATE_ANYWHERE bool keys_are_values(const Attention& job, const Tiling& tiling) {
  return job.k == job.v && tiling.chunks == 1;
}

struct Forward {
  Attention job;
  Tiling tiling;
};

TITRATE_KERNEL(kMostThreads, 3) attention_kernel(TITRATE_ARGUMENTS Forward forward) {
  await_inputs();
  const auto& [job, tiling] = forward;
  const DropoutMask mask(job.dropout);
  const Place place(job, tiling, block_index());
  const int tile = tiling.tile;
  const int first_query = (tiling.tiles - 1 - place.rank) * tile;
  if (first_query >= place.length) return;

  float* row_factors = shared_memory();
  float* weights = row_factors + kChunk;
  float* queries = weights + tiling.matrix_floats();
  float* keys = queries + tiling.matrix_floats();
  float* values = keys_are_values(job, tiling) ? keys : keys + tiling.matrix_floats();

  const int row = thread_index() / kRowThreads;
  const int part = thread_index() % kRowThreads;
  const uint32_t row_key = mask.row_key(place.line(first_query + row));
  float top = -INFINITY;  // The row's greatest score so far,
  float total = 0;        // and its sum of exp(score - top).
  float results[4][4] = {};
  for (int first_key = 0; first_key <= first_query; first_key += tile) {
    const bool diagonal = first_key == first_query;
    float scores[4][4] = {};
    for (int chunk = 0; chunk < tiling.chunks; ++chunk) {
      if (first_key + chunk > 0) barrier();
      if (first_key == 0 || tiling.chunks > 1) place.copy(queries, job.q, job.heads, first_query, chunk);
      place.copy(keys, job.k, job.key_heads, first_key, chunk);
      if (chunk == 0 && values != keys) place.copy(values, job.v, job.key_heads, first_key, place.chunk);
      await_tiles();
      place.add_scores(scores, queries, keys, chunk);
    }
    if (place.has_scores()) {
      TITRATE_UNROLL
      for (int i = 0; i < 4; ++i) {
        TITRATE_UNROLL
        for (int j = 0; j < 4; ++j) {
          weights[place.score_row(i) * kStride + place.score_column(j)] = job.scale * scores[i][j];
        }
      }
    }
    barrier();

    const int seen = row >= tile ? 0 : diagonal ? row + 1 : tile;
    float* own = weights + least(row, tile - 1) * kStride;
    float new_top = top;
    for (int j = part; j < seen; j += kRowThreads) new_top = fmaxf(new_top, own[j]);
    new_top = greatest_over_row(new_top);
    float sum = 0;
    for (int j = part; j < round_up(seen, 4); j += kRowThreads) {
      const float weight = j < seen ? expf(own[j] - new_top) : 0;
      sum += weight;
      own[j] = mask.active() ? weight * mask.factor(row_key, first_key + j) : weight;
    }
    const float shrink = expf(top - new_top);
    total = total * shrink + sum_over_row(sum);
    top = new_top;
    if (part == 0) row_factors[row] = shrink;
    barrier();

    if (first_key > 0) scale_rows(results, place, row_factors);
    place.add_mix(results, weights, values, diagonal);
  }
  barrier();
  if (part == 0) {
    row_factors[row] = 1 / total;
    if (job.log_sums != nullptr && place.chunk == 0 && row < tile && first_query + row < place.length) {
      job.log_sums[place.line(first_query + row)] = top + logf(total);
    }
  }
  barrier();
  scale_rows(results, place, row_factors);
  place.write_results({job.out}, results, first_query);
}

// With p the softmax, m the dropout factors and g = d_out:
//   d_score = scale * p * (m * (g . v) - g . out),  d_q = d_score k,  d_k = d_score^T q,  d_v = (p * m)^T g.
// Every sum belongs to one block, so there are no atomics: even blocks own a tile of queries, and odd ones a tile of
// keys. Each works out the scores that it needs again.
struct Backward {
  Attention job;
  Tiling tiling;
  const float* d_out;
  Output d_q;
  Output d_k;  // Both for each head: [rows, heads, head_size].
  Output d_v;  // Null where it is to be added to d_k.
};

// Leaves each query's log_sum and g . out in shared memory.
TITRATE_DEVICE void prepare_queries(const Backward& backward, const Place& place, int first_query, float* log_sums,
                                    float* dots) {
  const Attention& job = backward.job;
  const int row = thread_index() / kRowThreads;
  const int part = thread_index() % kRowThreads;
  const bool exists = row < place.tile && first_query + row < place.length;
  const int64_t line = place.line(first_query + row);
  const float log_sum = exists ? job.log_sums[line] : 0;
  const bool whole = vector_width(backward.d_out, job.out, static_cast<int64_t>(job.head_size)) == 4;
  float dot = 0;
  for (int first = 4 * part; exists && first < job.head_size; first += kChunk) {
    TITRATE_UNROLL
    for (int step = 0; step < kChunk; step += 4 * kRowThreads) {
      const int column = first + step;
      if (column >= job.head_size) continue;
      const Quad g = load_part(backward.d_out + line * job.head_size + column, job.head_size - column, whole);
      const Quad out = load_part(job.out + line * job.head_size + column, job.head_size - column, whole);
      TITRATE_UNROLL
      for (int i = 0; i < 4; ++i) dot += g.at[i] * out.at[i];
    }
  }
  dot = sum_over_row(dot);
  if (part == 0) {
    log_sums[row] = log_sum;
    dots[row] = dot;
  }
}

TITRATE_KERNEL(kMostThreads, 2) attention_gradient_kernel(TITRATE_ARGUMENTS Backward backward) {
  await_inputs();
  const Attention& job = backward.job;
  const Tiling& tiling = backward.tiling;
  const DropoutMask mask(job.dropout);
  const bool owns_keys = block_index() % 2 == 1;
  const Place place(job, tiling, block_index() / 2);
  const int tile = tiling.tile;
  const int own = (owns_keys ? place.rank : tiling.tiles - 1 - place.rank) * tile;
  if (own >= place.length) return;

  float* log_sums = shared_memory();
  float* dots = log_sums + kChunk;
  float* weights = dots + kChunk;
  float* d_scores = weights + tiling.matrix_floats();
  float* queries = d_scores + tiling.matrix_floats();
  float* d_outs = queries + tiling.matrix_floats();
  float* keys = d_outs + tiling.matrix_floats();
  float* values = keys_are_values(job, tiling) ? keys : keys + tiling.matrix_floats();

  float d_own[4][4] = {};  // d_q or d_k
  float d_values[4][4] = {};
  const int begin = owns_keys ? own : 0;
  const int end = owns_keys ? place.length : own + 1;
  for (int other = begin; other < end; other += tile) {
    const int first_query = owns_keys ? other : own;
    const int first_key = owns_keys ? own : other;
    float scores[4][4] = {};
    float d_weights[4][4] = {};
    // The block's own chunk comes last, and so is still there for the products below.
    for (int turn = 1; turn <= tiling.chunks; ++turn) {
      const int chunk = (place.chunk + turn) % tiling.chunks;
      const bool all_new = other == begin || tiling.chunks > 1;
      if (other > begin || turn > 1) barrier();
      if (all_new || owns_keys) {
        place.copy(queries, job.q, job.heads, first_query, chunk);
        place.copy(d_outs, backward.d_out, job.heads, first_query, chunk);
      }
      if (all_new || !owns_keys) {
        place.copy(keys, job.k, job.key_heads, first_key, chunk);
        if (values != keys) place.copy(values, job.v, job.key_heads, first_key, chunk);
      }
      if (turn == 1 && (other == begin || owns_keys)) prepare_queries(backward, place, first_query, log_sums, dots);
      await_tiles();
      place.add_scores(scores, queries, keys, chunk);
      place.add_scores(d_weights, d_outs, values, chunk);
    }
    if (place.has_scores()) {
      TITRATE_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int row = place.score_row(i);
        const uint32_t row_key = mask.row_key(place.line(first_query + row));
        TITRATE_UNROLL
        for (int j = 0; j < 4; ++j) {
          const int column = place.score_column(j);
          const bool seen = first_key + column <= first_query + row && first_query + row < place.length;
          const float p = seen ? expf(job.scale * scores[i][j] - log_sums[row]) : 0;
          const float factor = mask.factor(row_key, first_key + column);
          weights[row * kStride + column] = p * factor;
          d_scores[row * kStride + column] = job.scale * p * (factor * d_weights[i][j] - dots[row]);
        }
      }
    }
    barrier();
    if (owns_keys) {
      place.add_transposed_mix(d_own, d_scores, queries, other == own);
      place.add_transposed_mix(d_values, weights, d_outs, other == own);
    } else {
      place.add_mix(d_own, d_scores, keys, other == own);
    }
  }
  if (owns_keys && backward.d_v.data != nullptr) {
    place.write_results(backward.d_v, d_values, own);
  } else {
    TITRATE_UNROLL
    for (int i = 0; i < 16; ++i) d_own[i / 4][i % 4] += d_values[i / 4][i % 4];
  }
  place.write_results(owns_keys ? backward.d_k : backward.d_q, d_own, own);
}

int64_t query_floats(const Attention& job) { return job.rows * job.heads * job.head_size; }

Footprint inputs_of(const Attention& job) {
  const int64_t key_floats = job.rows * job.key_heads * job.head_size;
  return Footprint()
      .reads(job.starts, job.sequences + 1)
      .reads(job.q, query_floats(job))
      .reads(job.k, key_floats)
      .reads(job.v, key_floats)
      .reads(job.dropout);
}

}  // namespace

void launch(Launcher& launcher, const Attention& job) {
  const Tiling tiling(job, launcher.card());
  const int matrices = keys_are_values(job, tiling) ? 3 : 4;
  launcher.launch(attention_kernel, {tiling.blocks(job), tiling.threads(), kChunk + matrices * tiling.matrix_floats()},
                  {job, tiling},
                  inputs_of(job).writes(job.out, query_floats(job)).writes(job.log_sums, job.rows * job.heads));
}

void launch(Launcher& launcher, const AttentionGradient& job) {
  const Attention& forward = job.forward;
  const Tiling tiling(forward, launcher.card());
  const int64_t floats = query_floats(forward);
  const bool shared_keys = forward.key_heads < forward.heads;
  const auto for_each_head = [&](const Output& out) { return shared_keys ? Output{launcher.scratch(floats)} : out; };
  const Output d_k = for_each_head(job.d_k);
  const Output d_v = job.d_v.data == job.d_k.data ? Output{} : for_each_head(job.d_v);
  const int matrices = keys_are_values(forward, tiling) ? 5 : 6;
  launcher.launch(attention_gradient_kernel,
                  {2 * tiling.blocks(forward), tiling.threads(), 2 * kChunk + matrices * tiling.matrix_floats()},
                  {forward, tiling, job.d_out, job.d_q, d_k, d_v},
                  inputs_of(forward)
                      .reads(forward.out, floats)
                      .reads(forward.log_sums, forward.rows * forward.heads)
                      .reads(job.d_out, floats)
                      .writes(job.d_q.data, floats)
                      .writes(d_k.data, floats)
                      .writes(d_v.data, floats));
  if (!shared_keys) return;
  launch(launcher, Reduce{Reduction::sum, forward.rows, forward.heads, forward.head_size, d_k.data, job.d_k});
  if (d_v.data == nullptr) return;
  launch(launcher, Reduce{Reduction::sum, forward.rows, forward.heads, forward.head_size, d_v.data, job.d_v});
}

}  // namespace titrate::kernels::cuda
