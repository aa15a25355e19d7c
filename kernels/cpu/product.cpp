#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/product.cpp"
#include <hwy/foreach_target.h>

#include <numeric>

#include "kernels/cpu/kernels-inl.h"
#include "kernels/cpu/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace titrate::kernels::cpu::HWY_NAMESPACE {
namespace {

// The part of b that is packed at a time stays in the second cache, while a and c stream past it.
constexpr int64_t kPackedFloats = HWY_TARGET == HWY_AVX3 ? 65536 : 32768;
constexpr int64_t kMostPackedDepth = 768;
constexpr int64_t kNarrow = 4 * kLineFloats;
constexpr int64_t kFewRowsIfNarrow = 16 * kTileRows;

// A product this deep and with so few outputs is summed in parts, which threads can share.
constexpr int64_t kPartDepth = 2048;
constexpr int64_t kMostParts = 64;
constexpr int64_t kMostSplitOutputs = 16384;

struct Region {
  int64_t batch = 0;
  Range rows;
  Range columns;
};

template <Activation kActivation>
HWY_INLINE void finish_as(const Product& job, const Region& region, const float* sums, int64_t sums_stride) {
  const DropoutMask mask(job.dropout);
  const float kept = 1 - job.dropout.rate;
  const int64_t first_column = region.columns.begin;
  const bool add = job.add;
  for (int64_t row = region.rows.begin; row < region.rows.end; ++row, sums += sums_stride) {
    const RowMask row_mask(mask, region.batch * job.rows + row);
    float* c = &job.c.at(region.batch, row, first_column);
    if (job.gate != nullptr) {
      const float* gate = job.gate + (c - job.c.data);
      for_each_vector(region.columns.size(), [=](int64_t i, auto lanes) {
        const Floats slopes = slope(kActivation, load(gate + i, lanes), row_mask.factors(first_column + i), kept);
        store(load(sums + i, lanes) * slopes, c + i, lanes, add);
      });
    } else {
      for_each_vector(region.columns.size(), [=](int64_t i, auto lanes) {
        store(activate(kActivation, load(sums + i, lanes)) * row_mask.factors(first_column + i), c + i, lanes, add);
      });
    }
  }
}

// Takes a region's a b + bias, which may lie in c itself, through the activation or gate and dropout into c.
void finish(const Product& job, const Region& region, const float* sums, int64_t sums_stride) {
  if (job.activation == Activation::relu) return finish_as<Activation::relu>(job, region, sums, sums_stride);
  if (job.activation == Activation::tanh) return finish_as<Activation::tanh>(job, region, sums, sums_stride);
  finish_as<Activation::none>(job, region, sums, sums_stride);
}

// Computes a region whose part of b fits the cache, a range of depth at a time.
void compute_cached(const Product& job, const Region& region, int64_t block_depth, Scratch& scratch) {
  const auto& [batch, rows, columns] = region;
  const bool linear = job.activation == Activation::none && job.dropout.rate == 0;
  const bool aside = job.add && !linear;  // Then c cannot hold the sums.
  const bool relu_alone = job.activation == Activation::relu && job.dropout.rate == 0 && !aside;
  // Few rows would not repay packing, nor would a sequence's where b is narrow, and so nearly as dense as its panels.
  const int64_t few_rows = job.b.row_stride <= kNarrow ? kFewRowsIfNarrow : 2 * kTileRows;
  const bool in_place = rows.size() <= few_rows && job.b.column_stride == 1 && columns.size() % kLanes == 0;
  const auto [packed, spare] = scratch.arrays(in_place ? 0 : Panels{nullptr, block_depth, columns.size()}.size(),
                                              aside ? rows.size() * columns.size() : 0);
  const Strided<float> sums = aside ? Strided<float>{spare, columns.size()}
                                    : Strided<float>{&job.c.at(batch, rows.begin, columns.begin), job.c.row_stride};

  for (int64_t k = 0; k == 0 || k < job.depth; k += block_depth) {
    const Panels panels{packed, std::min(block_depth, job.depth - k), columns.size()};
    const bool last = k + block_depth >= job.depth;
    const float* b = &job.b.at(batch, k, columns.begin);
    if (!in_place) pack({b, job.b.row_stride, job.b.column_stride}, panels);
    const auto panel_at = [&](int64_t column) {
      return Block{.columns = std::min(kPanel, columns.size() - column),
                   .depth = panels.depth,
                   .b = in_place ? b + column : panels.at(column),
                   .b_stride = in_place ? job.b.row_stride : panels.stride()};
    };

    for (int64_t column = 0; job.b_sums.data != nullptr && rows.begin == 0 && column < columns.size();
         column += kPanel) {
      static constexpr float kOne = 1;
      Block block = panel_at(column);
      block.rows = 1;
      block.a = {&kOne, 0, 0};
      block.c = job.b_sums.data + batch * job.columns + columns.begin + column;
      block.add = k > 0 || job.b_sums.add;
      multiply(block);
    }

    for (int64_t row = rows.begin; row < rows.end; row += kStripRows) {
      const Range strip{row, std::min(row + kStripRows, rows.end)};
      for (int64_t column = 0; column < columns.size(); column += kPanel) {
        const int64_t first_column = columns.begin + column;
        Block block = panel_at(column);
        block.rows = strip.size();
        block.a = {&job.a.at(batch, row, k), job.a.row_stride, job.a.column_stride};
        block.c = &sums.at(0, row - rows.begin, column);
        block.c_stride = sums.row_stride;
        block.add = k > 0 || (job.add && !aside);
        if (last && job.bias != nullptr) block.bias = job.bias + batch * job.columns + first_column;
        block.relu = last && relu_alone;
        if (last && job.gate != nullptr && !aside) block.gate = job.gate + (block.c - job.c.data);
        block.distant = true;
        multiply(block);
        if (last && !linear && !relu_alone) {
          finish(job, {batch, strip, {first_column, first_column + block.columns}}, block.c, block.c_stride);
        }
      }
    }
  }
}

void compute(const Product& job, const Region& region, Scratch& scratch) {
  const int64_t depth = std::max<int64_t>(job.depth, 1);
  const int64_t block_depth = divide_up(depth, divide_up(depth, kMostPackedDepth));
  const int64_t block_columns = std::max(kPanel, kPackedFloats / block_depth / kPanel * kPanel);
  for (int64_t column = region.columns.begin; column < region.columns.end;) {
    int64_t end = std::min(column + block_columns, region.columns.end);
    // With few rows, all but a ragged last panel can be read in place.
    if (region.rows.size() <= 2 * kTileRows && end - column > kPanel) end -= (end - column) % kPanel;
    compute_cached(job, {region.batch, region.rows, {column, end}}, block_depth, scratch);
    column = end;
  }
}

void run_in_parts(const Product& job, Workspace& workspace) {
  const int64_t parts = std::min(kMostParts, job.depth / kPartDepth);
  const int64_t part_size = round_up((job.rows + 1) * job.columns, kLineFloats);  // b_sums is the last row.
  float* partial = workspace.shared.array(parts * part_size);
  for (int64_t batch = 0; batch < job.batches; ++batch) {
    parallel_for(parts, [&](int64_t part, int thread) {
      const Range depth = part_of(job.depth, parts, part);
      float* sums = partial + part * part_size;
      const Product piece{.rows = job.rows,
                          .columns = job.columns,
                          .depth = depth.size(),
                          .a = {&job.a.at(batch, 0, depth.begin), job.a.row_stride, job.a.column_stride},
                          .b = {&job.b.at(batch, depth.begin, 0), job.b.row_stride, job.b.column_stride},
                          .c = {sums, job.columns},
                          .bias = part == 0 && job.bias != nullptr ? job.bias + batch * job.columns : nullptr,
                          .b_sums = {job.b_sums.data != nullptr ? sums + job.rows * job.columns : nullptr}};
      compute(piece, {0, {0, job.rows}, {0, job.columns}}, workspace.threads[thread]);
    });
    const int64_t count = (job.rows + (job.b_sums.data != nullptr)) * job.columns;
    for (int64_t part = 1; part < parts; ++part) copy(partial + part * part_size, count, partial, true);
    finish(job, {batch, {0, job.rows}, {0, job.columns}}, partial, job.columns);
    if (job.b_sums.data != nullptr) {
      copy(partial + job.rows * job.columns, job.columns, job.b_sums.data + batch * job.columns, job.b_sums.add);
    }
  }
}

struct Grid {
  int64_t row_parts = 1;
  int64_t column_parts = 1;
};

// The cut of each batch that leaves the busiest thread the least to do. Packing a column of b costs as much as some
// rows of the product; reading a row of a costs more where another thread has just written it, which is the case when
// a chain of layers is cut by columns.
Grid choose_grid(const Product& job, int64_t threads) {
  constexpr int64_t kRowsPerPacking = 12;
  const int64_t columns_per_reading = job.a.column_stride == 1 ? 64 : 12;
  const int64_t parts = job.batches >= 4 * threads ? 1 : threads / std::gcd(threads, job.batches);
  Grid best;
  int64_t least = std::numeric_limits<int64_t>::max();
  for (int64_t row_parts = parts; row_parts >= 1; --row_parts) {
    const int64_t column_parts = parts / row_parts;
    const int64_t rows = round_up(divide_up(job.rows, row_parts), 2);
    const int64_t columns = round_up(divide_up(job.columns, column_parts), kLanes);
    const int64_t cost = rows * columns + kRowsPerPacking * columns + (column_parts > 1) * columns_per_reading * rows;
    if (cost < least) {
      least = cost;
      best = {row_parts, column_parts};
    }
  }
  return best;
}

}  // namespace

void run(const Product& job, Workspace& workspace) {
  if (job.batches == 0 || job.columns == 0) return;
  if (job.depth >= 2 * kPartDepth && job.rows * job.columns <= kMostSplitOutputs) return run_in_parts(job, workspace);

  const int64_t flops = 2 * job.batches * (job.rows + kTileRows) * round_up(job.columns, kLanes) * (job.depth + 8);
  const int64_t threads = threads_for(flops, kFlopsPerThread);
  const Grid grid = choose_grid(job, threads);
  const int64_t parts = grid.row_parts * grid.column_parts;
  parallel_for(threads, [&](int64_t share, int thread) {
    const Range tasks = part_of(job.batches * parts, threads, share);
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
      const int64_t row_part = task % parts / grid.column_parts;
      const Region region{task / parts, part_of(job.rows, grid.row_parts, row_part, 2),
                          part_of(job.columns, grid.column_parts, task % grid.column_parts, kLanes)};
      // With no rows at all, b_sums is still to be written.
      if (region.rows.size() > 0 || (job.rows == 0 && row_part == 0)) compute(job, region, workspace.threads[thread]);
    }
  });
}

}  // namespace titrate::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
