#pragma once

// What the kinds of model that hold a network share.

#include "base/error.h"
#include "model/json.h"
#include "model/split.h"
#include "model/storage.h"
#include "nn/training.h"
#include "nn/weights.h"

namespace titrate::model {

inline constexpr std::string_view kWeightsFile = "weights.safetensors";

void write_weights(ModelWriter& writer, const nn::Weights& weights, std::string_view file = kWeightsFile);
nn::Weights read_weights(const ModelReader& reader, std::string_view file = kWeightsFile);

// Runs `work`, whose complaints name no file, and puts `file` before them.
template <class Work>
auto blaming(const std::string& file, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError("{}: {}", file, error.what());
  }
}

// The sizes of a run's two parts, and its losses round by round.
Json describe_run(const Split& split, const nn::History& history);

}  // namespace titrate::model
