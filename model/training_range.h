#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/table.h"
#include "model/json.h"

namespace titrate::model {

// For each feature, the bounds past which a value is far from anything that a model was trained on. They lie a whole
// range beyond the training values, less the most extreme few, and are rounded, so they are no patient's values.
struct TrainingRange {
  // Each [features], with NaN where there is no bound. Empty if the model does not know its training data.
  std::vector<float> lows;
  std::vector<float> highs;

  static TrainingRange of(const data::Table& table);
  static TrainingRange read(const Field& stored, int width);
  Json to_json() const;

  bool is_known() const { return !lows.empty(); }
  // The first feature whose value lies past its bounds. A gap never does.
  std::optional<int> first_outside(std::span<const float> row) const;
};

}  // namespace titrate::model
