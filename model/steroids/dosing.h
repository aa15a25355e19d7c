#pragma once

#include <memory>

#include "data/steroids/simulator.h"
#include "model/model.h"

namespace titrate::steroids {

// A fitted policy as the simulator asks it: the study's own, or one that `train cql` learned from the study's
// trajectories with the usual doses. Throws InputError for any other model.
Dosing dosing_of(std::shared_ptr<const model::Model> fitted);

}  // namespace titrate::steroids
