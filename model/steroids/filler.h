#pragma once

#include <span>
#include <vector>

#include "data/table.h"
#include "model/json.h"
#include "stats/chained_imputer.h"
#include "stats/scaler.h"

namespace titrate::steroids {

// Fills a state's gaps from the rest of that state, by chained equations. It holds no patient's row.
class Filler {
 public:
  explicit Filler(const data::Table& training);
  Filler(const model::Field& stored, int width);
  model::Json to_json() const;

  // A copy of `states` [any, width] without gaps, in the same units.
  std::vector<float> fill(std::span<const float> states) const;

 private:
  std::vector<float> scaled(std::span<const float> states) const;

  stats::Scaler scaler_;
  stats::ChainedImputer imputer_;
};

}  // namespace titrate::steroids
