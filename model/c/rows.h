#pragma once

#include <cstdint>
#include <vector>

#include "model/c/titrate.h"
#include "model/model.h"

namespace titrate::model {

// A C caller's rows, held to what a table's reader would have made sure of.
class CheckedRows {
 public:
  // Throws std::invalid_argument for sizes that do not fit, and InputError for values. Messages call the rows `name`.
  CheckedRows(const Model& model, const titrate_rows* given, const char* name);

  Rows view() const { return {.values = values_, .width = width_, .starts = starts_, .steps = steps_}; }

 private:
  std::span<const float> values_;
  int width_ = 0;
  std::vector<int64_t> starts_;
  std::span<const int32_t> steps_;
};

}  // namespace titrate::model
