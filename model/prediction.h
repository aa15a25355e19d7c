#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/table.h"
#include "model/model.h"

namespace titrate::model {

// Throws InputError if the model would take the rows of an id for separate patients.
void require_steps(const Model& model, const data::Table& table);

// [rows, outputs] for a table that was read with the model's features. Throws InputError, with its line, for a row
// whose values are so large that the result is not a number.
std::vector<float> predict_table(const Model& model, const data::Table& table);

// A CSV row for each row of the table, in its order: its id and step, a policy's action, the outputs and, if the
// model knows its training range, whether the row lies outside it.
void write_predictions(const Model& model, const data::Table& table, const std::filesystem::path& path);

// A sentence on the rows that lie outside the model's training range; empty if there are none.
std::string describe_rows_outside(const Model& model, const data::Table& table);

}  // namespace titrate::model
