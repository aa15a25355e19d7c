#pragma once

// The simulator's single stay.

#include <cstdint>
#include <vector>

#include "data/steroids/simulator.h"

namespace titrate::steroids {

struct SimulatedStay {
  data::Stay stay;                 // As a reader would give it,
  std::vector<data::Event> slips;  // having dropped these impossible values.
};

// The same patient, whatever the dosing.
SimulatedStay simulate_stay(const World& world, int64_t index, const Dosing& dosing);

}  // namespace titrate::steroids
