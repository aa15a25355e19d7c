#pragma once

// Random draws as pure functions of their place, so that every back end and every thread count draws the same.

#include <cstdint>

#ifdef __CUDACC__
#define TITRATE_ANYWHERE __host__ __device__ __forceinline__
#else
#define TITRATE_ANYWHERE inline
#endif

namespace titrate::kernels {

// Where a training run stands. It lives in device memory, so that a recorded step sees new values at each replay.
struct Clock {
  uint32_t step = 0;  // Steps finished.
  float learning_rate = 0;
  // Where this device has only a part of the step's batch: the rows before that part, so that each keeps its mask.
  uint32_t first_row = 0;
};

inline constexpr uint32_t kGoldenRatio = 0x9e3779b9;
inline constexpr uint32_t kMixFirst = 0x85ebca6b;
inline constexpr uint32_t kMixSecond = 0xc2b2ae35;

// MurmurHash3's finalizer: each bit of the input flips each bit of the output half the time.
TITRATE_ANYWHERE uint32_t mix(uint32_t x) {
  x = (x ^ (x >> 16)) * kMixFirst;
  x = (x ^ (x >> 13)) * kMixSecond;
  return x ^ (x >> 16);
}

// The key of part `index` of what `key` stands for.
TITRATE_ANYWHERE uint32_t subkey(uint32_t key, uint32_t index) { return mix(key ^ (index * kGoldenRatio)); }

TITRATE_ANYWHERE uint32_t step_key(uint32_t seed, const Clock& clock) {
  return subkey(mix(seed + kGoldenRatio), clock.step);
}

// Zeroes each element with probability `rate` and divides the others by 1 - rate.
struct Dropout {
  float rate = 0;     // In [0, 1). At 0 the clock may be null.
  uint32_t seed = 0;  // Differs between the places where a network drops.
  const Clock* clock = nullptr;
  uint32_t rows_a_row = 1;  // The mask's rows for each row of the batch.
};

// One step's mask. Made where the clock can be read: on the device.
struct DropoutMask {
  uint32_t key = 0;
  uint32_t first_row = 0;
  uint32_t threshold = 0;
  float scale = 1;

  TITRATE_ANYWHERE explicit DropoutMask(const Dropout& dropout) {
    if (dropout.rate == 0) return;
    key = step_key(dropout.seed, *dropout.clock);
    first_row = dropout.clock->first_row * dropout.rows_a_row;
    threshold = static_cast<uint32_t>(dropout.rate * 4294967296.0F);
    scale = 1 / (1 - dropout.rate);
  }

  TITRATE_ANYWHERE bool active() const { return threshold != 0; }
  TITRATE_ANYWHERE uint32_t row_key(int64_t row) const { return subkey(key, first_row + static_cast<uint32_t>(row)); }
  // What an element is multiplied by.
  TITRATE_ANYWHERE float factor(uint32_t key_of_row, int64_t column) const {
    return subkey(key_of_row, static_cast<uint32_t>(column)) >= threshold ? scale : 0.0F;
  }
};

}  // namespace titrate::kernels
