#include "model/training_range.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "base/parallel.h"
#include "model/split.h"

namespace titrate::model {
namespace {

constexpr double kLargest = std::numeric_limits<float>::max();
constexpr int kMostSetAside = 4;  // At each end, so that a slip in the training table does not hide every later one.
constexpr int64_t kValuesToSetOneAside = 100;

// A column whose values are all positive and within this ratio is a quantity that does not come near 0, like glucose.
// A range below it is negative, where no wrong unit lands, so its lower bound is a share of its lowest value.
constexpr double kWidestPositiveRatio = 30;
constexpr double kShareOfLowest = 0.25;

// The smallest values seen, in rising order.
struct Smallest {
  std::array<float, kMostSetAside + 1> values;

  Smallest() { values.fill(std::numeric_limits<float>::infinity()); }
  void add(float value) {
    if (!(value < values.back())) return;
    auto* const place = std::ranges::upper_bound(values, value);
    std::shift_right(place, values.end(), 1);
    *place = value;
  }
};

struct Extremes {
  Smallest lowest;
  Smallest highest;  // Negated.
  int64_t count = 0;

  void add(float value) {
    lowest.add(value);
    highest.add(-value);
    count += std::isnan(value) ? 0 : 1;
  }
  void merge(const Extremes& other) {
    for (const float value : other.lowest.values) lowest.add(value);
    for (const float value : other.highest.values) highest.add(value);
    count += other.count;
  }
};

std::vector<Extremes> find_extremes(const data::Table& table) {
  const int64_t parts = thread_count();
  std::vector<std::vector<Extremes>> found(parts);
  parallel_for(parts, [&](int64_t part, int /*thread*/) {
    std::vector<Extremes> columns(table.width());
    for (int64_t row = table.rows * part / parts; row < table.rows * (part + 1) / parts; ++row) {
      const std::span<const float> values = table.row(row);
      for (size_t c = 0; c < values.size(); ++c) columns[c].add(values[c]);
    }
    found[part] = std::move(columns);
  });
  for (int64_t part = 1; part < parts; ++part) {
    for (int64_t c = 0; c < table.width(); ++c) found[0][c].merge(found[part][c]);
  }
  return std::move(found[0]);
}

// Down to a multiple of the power of ten that leaves `scale` two digits.
double rounded_down(double value, double scale) {
  const double unit = std::pow(10, std::floor(std::log10(scale)) - 1);
  return std::clamp(std::floor(value / unit) * unit, -kLargest, kLargest);
}

std::pair<float, float> bounds_of(const Extremes& column) {
  int64_t aside = std::min<int64_t>(column.count / kValuesToSetOneAside, kMostSetAside);
  if (column.lowest.values[aside] == -column.highest.values[aside]) aside = 0;  // A rare flag is no slip.
  const double low = column.lowest.values[aside];
  const double high = -column.highest.values[aside];
  const double range = high - low;
  if (range == 0) return {low + 0.0, low + 0.0};  // Adding 0 makes -0 into 0.
  double lower = rounded_down(low - range, range);
  if (low > 0 && high <= kWidestPositiveRatio * low) lower = std::max(lower, rounded_down(kShareOfLowest * low, low));
  return {lower, -rounded_down(-high - range, range)};
}

}  // namespace

TrainingRange TrainingRange::of(const data::Table& table) {
  const std::vector<Extremes> columns = find_extremes(table);
  TrainingRange range{std::vector<float>(columns.size(), NAN), std::vector<float>(columns.size(), NAN)};
  for (size_t c = 0; c < columns.size(); ++c) {
    if (columns[c].count > 0) std::tie(range.lows[c], range.highs[c]) = bounds_of(columns[c]);
  }
  const std::vector<int32_t> rows(table.order.begin(), table.order.end());
  for (const int c : features_of_few_ids(table, rows)) range.lows[c] = range.highs[c] = NAN;
  return range;
}

TrainingRange TrainingRange::read(const Field& stored, int width) {
  const auto bounds = [&](std::string_view key) {
    std::vector<float> values;
    for (const Field& item : stored[key].items()) {
      values.push_back(item.is_null() ? NAN : static_cast<float>(item.number(-kLargest, kLargest)));
    }
    if (std::ssize(values) != width) stored[key].refuse("must hold one item a feature");
    return values;
  };
  return {bounds("lows"), bounds("highs")};
}

Json TrainingRange::to_json() const { return Json::object({{"lows", lows}, {"highs", highs}}); }

std::optional<int> TrainingRange::first_outside(std::span<const float> row) const {
  for (int c = 0; c < std::ssize(lows); ++c) {
    if (row[c] < lows[c] || row[c] > highs[c]) return c;
  }
  return std::nullopt;
}

}  // namespace titrate::model
