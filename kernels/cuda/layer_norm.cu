// Residual, dropout and layer norm in one pass. A team of threads holds a row in registers, eight floats each, so
// every array is read or written once.

#include <bit>
#include <cmath>

#include "kernels/cuda/common.cuh"
#include "kernels/cuda/launcher.h"

namespace titrate::kernels::cuda {
namespace {

constexpr int kHeld = 8;
constexpr int kMostThreads = 1024;
constexpr int kSumFloats = 2 * kMostThreads / kWarp;

struct Teams {
  int size;
  int count;  // In a block.

  explicit Teams(int width) {
    const int needed = greatest(divide_up(width, kHeld), 1);
    size = needed > kWarp ? round_up(needed, kWarp) : static_cast<int>(std::bit_ceil(static_cast<unsigned>(needed)));
    count = greatest(128 / size, 1);
  }
};

// A thread's share of a row: kHeld / kFloats vectors, a team's width apart.
template <int kFloats>
struct Share {
  int lane;
  int team_size;
  int width;  // 0 for a team that has no row.

  TITRATE_DEVICE int column(int i) const { return (i / kFloats * team_size + lane) * kFloats + i % kFloats; }
  TITRATE_DEVICE bool has(int i) const { return column(i / kFloats * kFloats) < width; }

  TITRATE_DEVICE void read(float (&values)[kHeld], const float* row) const {
    TITRATE_UNROLL
    for (int i = 0; i < kHeld; i += kFloats) {
      const Floats<kFloats> vector = has(i) ? load<kFloats>(row + column(i)) : Floats<kFloats>{};
      TITRATE_UNROLL
      for (int j = 0; j < kFloats; ++j) values[i + j] = vector.at[j];
    }
  }

  TITRATE_DEVICE void write(float* row, const float (&values)[kHeld], bool add = false) const {
    TITRATE_UNROLL
    for (int i = 0; i < kHeld; i += kFloats) {
      if (!has(i)) continue;
      Floats<kFloats> vector = add ? load<kFloats>(row + column(i)) : Floats<kFloats>{};
      TITRATE_UNROLL
      for (int j = 0; j < kFloats; ++j) vector.at[j] = add ? vector.at[j] + values[i + j] : values[i + j];
      store(row + column(i), vector);
    }
  }

  TITRATE_DEVICE void drop(float (&values)[kHeld], const DropoutMask& mask, int64_t row) const {
    if (!mask.active()) return;
    const uint32_t key = mask.row_key(row);
    TITRATE_UNROLL
    for (int i = 0; i < kHeld; ++i) values[i] *= mask.factor(key, column(i));
  }
};

struct Forward {
  LayerNorm job;
  Teams teams;
};

template <int kFloats>
TITRATE_KERNEL(kMostThreads, 1)
layer_norm_kernel(TITRATE_ARGUMENTS Forward forward) {
  await_inputs();
  const auto& [job, teams] = forward;
  const DropoutMask mask(job.dropout);
  const int64_t row = static_cast<int64_t>(block_index()) * teams.count + thread_index() / teams.size;
  const Share<kFloats> share{thread_index() % teams.size, teams.size, row < job.rows ? job.width : 0};
  const int64_t at = row * job.width;

  float values[kHeld];
  share.read(values, job.x + at);
  if (job.branch != nullptr) {
    float branch[kHeld];
    share.read(branch, job.branch + at);
    share.drop(branch, mask, row);
    TITRATE_UNROLL
    for (int i = 0; i < kHeld; ++i) values[i] += branch[i];
  }
  float gain[kHeld];
  float bias[kHeld];
  share.read(gain, job.gain);
  share.read(bias, job.bias);

  float sum[1] = {};
  TITRATE_UNROLL
  for (const float value : values) sum[0] += value;
  sum_over_team(sum, teams.size, shared_memory());
  const float mean = sum[0] / static_cast<float>(job.width);
  float squares[1] = {};
  TITRATE_UNROLL
  for (int i = 0; i < kHeld; ++i) {
    values[i] = share.has(i) ? values[i] - mean : 0;  // Centred first: squares of raw values would cancel.
    squares[0] += values[i] * values[i];
  }
  sum_over_team(squares, teams.size, shared_memory());
  const float inverse_deviation = 1 / sqrtf(squares[0] / static_cast<float>(job.width) + job.epsilon);
  TITRATE_UNROLL
  for (float& value : values) value *= inverse_deviation;
  if (job.normalized != nullptr) {
    share.write(job.normalized + at, values);
    if (share.lane == 0 && row < job.rows) job.inverse_deviation[row] = inverse_deviation;
  }
  TITRATE_UNROLL
  for (int i = 0; i < kHeld; ++i) values[i] = values[i] * gain[i] + bias[i];
  share.write(job.out + at, values);
}

struct Backward {
  LayerNormGradient job;
  Teams teams;
  float* gain_parts;  // [blocks, width]
  float* bias_parts;
};

// Adds up the block's teams, in order, into its row of `parts`.
template <int kFloats>
TITRATE_DEVICE void write_part(float* parts, const float (&sums)[kHeld], const Teams& teams, int width) {
  float* shared = shared_memory() + kSumFloats;
  const Share<kFloats> share{thread_index() % teams.size, teams.size, width};
  barrier();
  share.write(shared + thread_index() / teams.size * width, sums);
  barrier();
  for (int column = thread_index(); column < width; column += block_size()) {
    float total = 0;
    for (int team = 0; team < teams.count; ++team) total += shared[team * width + column];
    parts[static_cast<int64_t>(block_index()) * width + column] = total;
  }
}

// With g = d_out * gain and n the normalized row: d_x = (g - mean(g) - n * mean(g * n)) * inverse_deviation.
template <int kFloats>
TITRATE_KERNEL(kMostThreads, 1)
layer_norm_gradient_kernel(TITRATE_ARGUMENTS Backward backward) {
  await_inputs();
  const LayerNormGradient& job = backward.job;
  const LayerNorm& forward = job.forward;
  const Teams& teams = backward.teams;
  float d_gain[kHeld] = {};
  float d_bias[kHeld] = {};
  const int64_t step = static_cast<int64_t>(block_count()) * teams.count;
  for (int64_t first = static_cast<int64_t>(block_index()) * teams.count; first < forward.rows; first += step) {
    const int64_t row = first + thread_index() / teams.size;
    const Share<kFloats> share{thread_index_anew() % teams.size, teams.size, row < forward.rows ? forward.width : 0};
    const int64_t at = row * forward.width;
    float g[kHeld];
    float normalized[kHeld];
    float gain[kHeld];
    share.read(g, job.d_out + at);
    share.read(normalized, forward.normalized + at);
    share.read(gain, forward.gain);
    const float inverse_deviation = row < forward.rows ? forward.inverse_deviation[row] : 0;
    float sums[2] = {};
    TITRATE_UNROLL
    for (int i = 0; i < kHeld; ++i) {
      d_gain[i] += g[i] * normalized[i];
      d_bias[i] += g[i];
      g[i] *= gain[i];
      sums[0] += g[i];
      sums[1] += g[i] * normalized[i];
    }
    sum_over_team(sums, teams.size, shared_memory());
    const float each = 1 / static_cast<float>(forward.width);
    TITRATE_UNROLL
    for (int i = 0; i < kHeld; ++i) g[i] = (g[i] - (sums[0] + normalized[i] * sums[1]) * each) * inverse_deviation;
    if (job.d_x.data != nullptr) share.write(job.d_x.data + at, g, job.d_x.add);
    if (job.d_branch.data != nullptr) {
      share.drop(g, DropoutMask(forward.dropout), row);  // Made anew: holding it through the loop would spill.
      share.write(job.d_branch.data + at, g, job.d_branch.add);
    }
  }
  write_part<kFloats>(backward.gain_parts, d_gain, teams, forward.width);
  write_part<kFloats>(backward.bias_parts, d_bias, teams, forward.width);
}

}  // namespace

void launch(Launcher& launcher, const LayerNorm& job) {
  const Teams teams(job.width);
  const int64_t floats = job.rows * job.width;
  const int vector =
      vector_width(static_cast<int64_t>(job.width), job.x, job.branch, job.gain, job.bias, job.out, job.normalized);
  launcher.launch(vector == 4   ? layer_norm_kernel<4>
                  : vector == 2 ? layer_norm_kernel<2>
                                : layer_norm_kernel<1>,
                  {divide_up(job.rows, teams.count), teams.size * teams.count, kSumFloats}, {job, teams},
                  Footprint()
                      .reads(job.x, floats)
                      .reads(job.branch, floats)
                      .reads(job.dropout)
                      .reads(job.gain, job.width)
                      .reads(job.bias, job.width)
                      .writes(job.out, floats)
                      .writes(job.normalized, floats)
                      .writes(job.inverse_deviation, job.rows));
}

void launch(Launcher& launcher, const LayerNormGradient& job) {
  const LayerNorm& forward = job.forward;
  const Teams teams(forward.width);
  const int threads = teams.size * teams.count;
  const int64_t floats = forward.rows * forward.width;
  // Enough blocks to keep memory busy, and no more, since each leaves a row of partial sums.
  const int64_t blocks =
      least<int64_t>(divide_up(forward.rows, teams.count), launcher.card().multiprocessors * divide_up(3072, threads));
  float* gain_parts = launcher.scratch(blocks * forward.width);
  float* bias_parts = launcher.scratch(blocks * forward.width);
  const int vector = vector_width(static_cast<int64_t>(forward.width), job.d_out, forward.normalized, forward.gain,
                                  job.d_x.data, job.d_branch.data);
  launcher.launch(vector == 4   ? layer_norm_gradient_kernel<4>
                  : vector == 2 ? layer_norm_gradient_kernel<2>
                                : layer_norm_gradient_kernel<1>,
                  {blocks, threads, kSumFloats + teams.count * forward.width}, {job, teams, gain_parts, bias_parts},
                  Footprint()
                      .reads(job.d_out, floats)
                      .reads(forward.normalized, floats)
                      .reads(forward.inverse_deviation, forward.rows)
                      .reads(forward.gain, forward.width)
                      .reads(forward.dropout)
                      .writes(job.d_x.data, floats)
                      .writes(job.d_branch.data, floats)
                      .writes(gain_parts, blocks * forward.width)
                      .writes(bias_parts, blocks * forward.width));
  launch(launcher, Reduce{Reduction::sum, 1, blocks, forward.width, gain_parts, job.d_gain});
  launch(launcher, Reduce{Reduction::sum, 1, blocks, forward.width, bias_parts, job.d_bias});
}

}  // namespace titrate::kernels::cuda
