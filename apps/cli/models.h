#pragma once

// What the commands that fit or use a model have in common.

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "apps/cli/command.h"
#include "base/files.h"
#include "data/table.h"
#include "model/model.h"
#include "model/record_model.h"

namespace titrate::cli {

// The device is opened on first use, and once.
model::Context context_of(const SharedFlags& shared);

// Null on the ranks that do not write.
std::unique_ptr<Output> open_output(const SharedFlags& shared, Output::Kind kind, std::filesystem::path path,
                                    OutputRules rules);

// Each command that takes a MODEL has this flag, since a bare XGBoost file does not name its label.
Flag label_flag(std::string& label);

// --at and --stay.
Flag hours_flag(model::Bedside& bedside);
Flag stay_flag(model::Bedside& bedside);

// A study's model, which takes a record, or null for one that takes a table. Throws InputError if `input` is the other
// of the two, or if a table comes with a moment or a stay.
const model::RecordModel* as_record_model(const model::Model& fitted, const model::Bedside& input);

// The flags of every `train` command, and its frame: check the output, read the table, fit, save.
class Training {
 public:
  using Fit = std::function<std::unique_ptr<model::Model>(const data::Table&, const model::Context&)>;

  // `table_name` is "TABLE" or "TRAJECTORIES". The kind's own flags come between the table and the common ones.
  std::vector<Flag> flags(std::string table_name, std::vector<Flag> own);

  bool paper() const { return preset_ == "paper"; }

  // `other_inputs` are kept from --force, like the table.
  void run(const SharedFlags& shared, data::TableRequest request, const Fit& fit,
           std::vector<std::filesystem::path> other_inputs = {}) const;

 private:
  std::filesystem::path table_;
  std::filesystem::path out_;
  std::vector<std::string> ignored_;
  std::string preset_ = "default";
};

}  // namespace titrate::cli
