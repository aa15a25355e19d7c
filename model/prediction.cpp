#include "model/prediction.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>

#include "base/error.h"
#include "data/csv_writer.h"
#include "data/text.h"
#include "model/split.h"

namespace titrate::model {
namespace {

constexpr std::string_view kOutsideColumn = "outside_training";

}  // namespace

void require_steps(const Model& model, const data::Table& table) {
  if (model.needs_steps() && table.step.empty() && !table.id.empty() && std::ssize(table.ids) < table.rows) {
    throw InputError("{}: there is no column 'step'; ids repeat, and this model needs the order of their rows",
                     table.file);
  }
}

std::vector<float> predict_table(const Model& model, const data::Table& table) {
  require_steps(model, table);
  if (table.feature_names != model.features()) {
    throw std::invalid_argument("predict_table: the table was not read with the model's features");
  }
  std::vector<float> predictions = model.predict(Rows::of(table));
  const auto broken = std::ranges::find_if(predictions, [](float value) { return !std::isfinite(value); });
  if (broken != predictions.end()) {
    const int64_t row = (broken - predictions.begin()) / std::ssize(model.outputs());
    throw InputError("{}: the model overflows here; a value is far beyond what it was trained on",
                     place_of_row(table, row));
  }
  return predictions;
}

void write_predictions(const Model& model, const data::Table& table, const std::filesystem::path& path) {
  const std::vector<float> predictions = predict_table(model, table);
  const std::vector<int32_t> actions = model.actions(Rows::of(table), predictions);
  const size_t outputs = model.outputs().size();

  std::vector<std::string> header;
  if (!table.id.empty()) header.emplace_back("id");
  if (!table.step.empty()) header.emplace_back("step");
  if (!actions.empty()) header.emplace_back("action");
  header.insert(header.end(), model.outputs().begin(), model.outputs().end());
  const TrainingRange& range = model.description().range;
  if (range.is_known()) header.emplace_back(kOutsideColumn);

  data::CsvWriter writer(path, header);
  writer.write(table.rows, [&](int64_t row, data::CsvRows& rows) {
    if (!table.id.empty()) rows.text(table.ids[table.id[row]]);
    if (!table.step.empty()) rows.integer(table.step[row]);
    if (!actions.empty()) rows.integer(actions[row]);
    rows.numbers(std::span(predictions).subspan(row * outputs, outputs));
    if (range.is_known()) rows.integer(range.first_outside(table.row(row)) ? 1 : 0);
    rows.end_row();
  });
  writer.close();
}

std::string describe_rows_outside(const Model& model, const data::Table& table) {
  const TrainingRange& range = model.description().range;
  const auto is_outside = [&](int64_t row) { return range.first_outside(table.row(row)).has_value(); };
  auto outside = std::views::iota(int64_t{0}, table.rows) | std::views::filter(is_outside);
  if (outside.empty()) return "";
  const int64_t row = outside.front();
  const int feature = *range.first_outside(table.row(row));
  return fmt::format(
      "in {} of {} rows a value is far from the training data, so check the units; '{}' marks them. "
      "The first is {}, column {}: {} is outside {} to {}",
      std::ranges::distance(outside), table.rows, kOutsideColumn, place_of_row(table, row),
      data::excerpt(table.feature_names[feature]), table.row(row)[feature], range.lows[feature], range.highs[feature]);
}

}  // namespace titrate::model
