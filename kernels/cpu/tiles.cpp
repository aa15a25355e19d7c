#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tiles.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include "kernels/cpu/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace titrate::kernels::cpu::HWY_NAMESPACE {
namespace {

#define TITRATE_UNROLLED _Pragma("GCC unroll 16")

template <int Rows, int Vectors, class LastLanes>
HWY_INLINE void write_tile(const Block& block, Floats (&sums)[Rows][Vectors], float* c, LastLanes last) {
  const int64_t c_stride = block.c_stride;
  const auto read = [&](const float* row, int vector) {
    return vector + 1 < Vectors ? load(row + vector * kLanes) : load(row + vector * kLanes, last);
  };
  if (block.bias != nullptr) {
    TITRATE_UNROLLED for (int vector = 0; vector < Vectors; ++vector) {
      const Floats bias = read(block.bias, vector);
      TITRATE_UNROLLED for (int row = 0; row < Rows; ++row) sums[row][vector] += bias;
    }
  }
  if (block.add) {
    TITRATE_UNROLLED for (int row = 0; row < Rows; ++row) {
      TITRATE_UNROLLED for (int vector = 0; vector < Vectors; ++vector) sums[row][vector] +=
          read(c + row * c_stride, vector);
    }
  }
  const bool gated = block.relu && block.gate != nullptr;
  if (gated) {
    const float* gate = block.gate + (c - block.c);
    TITRATE_UNROLLED for (int row = 0; row < Rows; ++row) {
      TITRATE_UNROLLED for (int vector = 0; vector < Vectors; ++vector) {
        sums[row][vector] = hn::IfThenElseZero(read(gate + row * c_stride, vector) > zeros(), sums[row][vector]);
      }
    }
  }
  const Floats low = splat(block.relu && !gated ? 0 : -kInfinity);
  TITRATE_UNROLLED for (int row = 0; row < Rows; ++row) {
    TITRATE_UNROLLED for (int vector = 0; vector + 1 < Vectors; ++vector) {
      store(at_least(low, sums[row][vector]), c + row * c_stride + vector * kLanes);
    }
    store(at_least(low, sums[row][Vectors - 1]), c + row * c_stride + (Vectors - 1) * kLanes, last);
  }
}

template <int Rows, int Vectors>
HWY_INLINE void prefetch_tile(const float* tile, int64_t stride) {
  TITRATE_UNROLLED for (int row = 0; row < Rows; ++row, tile += stride) {
    TITRATE_UNROLLED for (int i = 0; i < Vectors * kLanes; i += kLineFloats) hwy::Prefetch(tile + i);
    hwy::Prefetch(tile + Vectors * kLanes - 1);
  }
}

// Does as many whole tiles as fit from `first_row` on, in a block of one panel, and returns the next row.
template <int Rows, int Vectors>
HWY_FLATTEN HWY_NOINLINE int64_t multiply_tiles(const Block& block, int64_t first_row) {
  const int64_t row_stride = block.a.row_stride;
  const int64_t depth_stride = block.a.column_stride;
  const int64_t b_stride = block.b_stride;
  const int64_t last_count = block.columns - (Vectors - 1) * kLanes;
  for (; first_row + Rows <= block.rows; first_row += Rows) {
    const float* a = block.a.data + first_row * row_stride;
    const float* b = block.b;
    float* c = block.c + first_row * block.c_stride;
    if (block.distant) prefetch_tile<Rows, Vectors>(c, block.c_stride);
    if (block.gate != nullptr) prefetch_tile<Rows, Vectors>(block.gate + (c - block.c), block.c_stride);
    Floats sums[Rows][Vectors];
    TITRATE_UNROLLED for (int row = 0; row < Rows; ++row) {
      TITRATE_UNROLLED for (int vector = 0; vector < Vectors; ++vector) sums[row][vector] = zeros();
    }
    for (int64_t left = block.depth; left > 0; --left, a += depth_stride, b += b_stride) {
      Floats b_row[Vectors];
      TITRATE_UNROLLED for (int vector = 0; vector < Vectors; ++vector) b_row[vector] = load(b + vector * kLanes);
      // Where a is transposed, later tiles read this. A narrower tile has no load to spare for it.
      if (kTileVectors == 4) hwy::Prefetch(a + 2 * kLineFloats);
      TITRATE_UNROLLED for (int row = 0; row < Rows; ++row) {
        const Floats factor = splat(a[row * row_stride]);
        TITRATE_UNROLLED for (int vector = 0; vector < Vectors; ++vector) {
          sums[row][vector] = hn::MulAdd(factor, b_row[vector], sums[row][vector]);
        }
      }
    }
    // Only AVX-512's masks are free.
    if (HWY_TARGET != HWY_AVX3 && (kLanes == 1 || last_count == kLanes)) {
      write_tile(block, sums, c, Whole{});
    } else {
      write_tile(block, sums, c, First{last_count});
    }
  }
  return first_row;
}

template <int Vectors>
void multiply_panel(const Block& block) {
  if constexpr (Vectors > 1) {
    if (block.columns <= (Vectors - 1) * kLanes) return multiply_panel<Vectors - 1>(block);
  }
  int64_t row = 0;
  if (row + kTileRows <= block.rows) row = multiply_tiles<kTileRows, Vectors>(block, row);
  if (row + 4 <= block.rows) row = multiply_tiles<4, Vectors>(block, row);
  if (row + 2 <= block.rows) row = multiply_tiles<2, Vectors>(block, row);
  if (row < block.rows) multiply_tiles<1, Vectors>(block, row);
}

// Parting even lanes from odd ones log2(kLanes) times transposes a square.
HWY_INLINE void transpose_square([[maybe_unused]] Floats (&square)[kLanes]) {
#if HWY_TARGET != HWY_SCALAR
  TITRATE_UNROLLED for (int round = 0; (1 << round) < kLanes; ++round) {
    Floats parted[kLanes];
    TITRATE_UNROLLED for (int i = 0; i < kLanes / 2; ++i) {
      parted[i] = hn::ConcatEven(kFloats, square[2 * i + 1], square[2 * i]);
      parted[i + kLanes / 2] = hn::ConcatOdd(kFloats, square[2 * i + 1], square[2 * i]);
    }
    TITRATE_UNROLLED for (int i = 0; i < kLanes; ++i) square[i] = parted[i];
  }
#endif
}

}  // namespace

void multiply(const Block& block) {
  if (block.columns <= kPanel) return multiply_panel<kTileVectors>(block);
  // A lone row has too few sums in a panel to hide the latency of their additions, so it takes wider tiles.
  constexpr int kRowVectors = 8;
  Block panel = block;
  for (int64_t column = 0; column < block.columns; column += panel.columns) {
    const bool wide = block.rows == 1 && block.columns - column >= kRowVectors * kLanes;
    panel.columns = wide ? kRowVectors * kLanes : std::min(kPanel, block.columns - column);
    panel.b = block.b + column;
    panel.c = block.c + column;
    if (block.gate != nullptr) panel.gate = block.gate + column;
    if (block.bias != nullptr) panel.bias = block.bias + column;
    if (wide) {
      multiply_tiles<1, kRowVectors>(panel, 0);
    } else {
      multiply_panel<kTileVectors>(panel);
    }
  }
}

void transpose(const float* from, int64_t from_stride, int64_t rows, int64_t columns, float* to, int64_t to_stride) {
  for (int64_t row = 0; row < rows; row += kLanes) {
    for_each_vector(columns, [=](int64_t column, auto lanes) {
      Floats square[kLanes];
      TITRATE_UNROLLED for (int i = 0; i < kLanes; ++i) {
        square[i] = row + i < rows ? load(from + (row + i) * from_stride + column, lanes) : zeros();
      }
      transpose_square(square);
      TITRATE_UNROLLED for (int i = 0; i < kLanes; ++i) {
        if (column + i < columns) store(square[i], to + (column + i) * to_stride + row);
      }
    });
  }
}

void pack(const Strided<const float>& from, const Panels& to) {
  const int64_t stride = to.stride();
  if (from.column_stride != 1) {
    for (int64_t column = 0; column < to.columns; column += kPanel) {
      transpose(from.data + column * from.column_stride, from.column_stride, std::min(kPanel, to.columns - column),
                to.depth, to.at(column), stride);
    }
    return;
  }
  const Panels panels = to;
  for (int64_t k = 0; k < panels.depth; ++k) {
    const float* row = from.data + k * from.row_stride;
    for_each_vector(panels.columns, [=](uint64_t column, auto lanes) {
      store(load(row + column, lanes), panels.at(column / kPanel * kPanel) + k * stride + column % kPanel);
    });
  }
}

}  // namespace titrate::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
