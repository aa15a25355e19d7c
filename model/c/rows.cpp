#include "model/c/rows.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/error.h"

namespace titrate::model {
namespace {

[[noreturn]] void misuse(const char* name, std::string_view cause) {
  throw std::invalid_argument(fmt::format("{}: {}", name, cause));
}

std::vector<int64_t> starts_of(const titrate_rows& rows, const char* name) {
  if (rows.sequences == 0) return {};
  if (rows.sequences < 0 || rows.sequences > rows.count) misuse(name, "`sequences` must be from 0 to `count`");
  if (rows.lengths == nullptr) misuse(name, "`lengths` is NULL");
  std::vector<int64_t> starts = {0};
  for (const int64_t length : std::span(rows.lengths, rows.sequences)) {
    if (length < 1 || length > rows.count - starts.back()) break;
    starts.push_back(starts.back() + length);
  }
  if (std::ssize(starts) <= rows.sequences || starts.back() != rows.count) {
    misuse(name, "`lengths` must each be 1 or more, and add up to `count`");
  }
  return starts;
}

void check_steps(const Rows& rows, const char* name) {
  for (int64_t sequence = 0; sequence < rows.sequences(); ++sequence) {
    int32_t last = -1;
    for (int64_t row = rows.start(sequence); row < rows.start(sequence + 1); last = rows.steps[row++]) {
      if (rows.steps[row] > last && rows.steps[row] <= data::kMaxStep) continue;
      throw InputError("{}, row {}: the step is {}; a sequence's steps must rise, and lie from 0 to {}", name, row,
                       rows.steps[row], data::kMaxStep);
    }
  }
}

}  // namespace

CheckedRows::CheckedRows(const Model& model, const titrate_rows* given, const char* name)
    : width_(static_cast<int>(model.features().size())) {
  if (given == nullptr) misuse(name, "it is NULL");
  if (given->width != width_) {
    misuse(name, fmt::format("`width` is {}, but the model has {} features", given->width, width_));
  }
  if (given->count < 0 || given->count > data::kMaxRows) {
    misuse(name, fmt::format("`count` must be from 0 to {}", data::kMaxRows));
  }
  if (given->count > 0 && given->values == nullptr) misuse(name, "`values` is NULL");
  if (given->sequences == 0 && given->count > 1 && model.needs_steps()) {
    misuse(name, "this model learnt from sequences, so `sequences` and `lengths` must say which rows belong together");
  }
  values_ = std::span(given->values, given->count * width_);
  starts_ = starts_of(*given, name);

  const auto infinite = std::ranges::find_if(values_, [](float value) { return std::isinf(value); });
  if (infinite != values_.end()) {
    const int64_t at = infinite - values_.begin();
    throw InputError("{}, row {}: '{}' is infinite; a gap is NaN", name, at / width_, model.features()[at % width_]);
  }
  if (given->steps == nullptr) return;
  steps_ = std::span(given->steps, given->count);
  check_steps(view(), name);
}

}  // namespace titrate::model
