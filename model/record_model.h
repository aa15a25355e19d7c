#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/study/flow.h"
#include "model/explainer.h"
#include "model/model.h"

namespace titrate::model {

// Which patients of a record, and when.
struct Bedside {
  std::filesystem::path record;
  std::optional<double> hours;  // From each stay's ICU admission. If unset: now, for the stays that have not ended.
  std::string stay;             // If empty, all.
};

// A study's model, which makes its own rows from an ICU record.
class RecordModel : public Model {
 public:
  using Model::Model;

  // The columns that stand for one variable, together.
  virtual FeatureGroups variables() const = 0;

  // Both write a CSV file, and return a sentence on whom it covers and what it means.
  virtual std::string write_predictions(const Bedside& bedside, const std::filesystem::path& path) const = 0;
  virtual std::string write_explanations(const Bedside& bedside, Explainer& explainer, const FeatureGroups& groups,
                                         const std::filesystem::path& path, std::FILE* progress) const = 0;

  // The study's cohort and outcomes in another record, without retraining.
  virtual Json evaluate_record(const std::filesystem::path& record, const Context& context) const = 0;
};

// What the studies' models share.

// The stays asked for that had not left the ICU by then, with the events of the `kept` variables.
std::vector<data::Stay> stays_at(const Bedside& bedside, const data::Variables& variables, std::vector<int> kept);

// That there are `what`, such as "risks", for so many stays, and why there are none for the others.
std::string describe_coverage(const Bedside& bedside, std::string_view what, size_t stays, std::string_view meaning,
                              const std::map<std::string_view, int64_t>& left_out);

std::vector<std::string> explanation_header(const FeatureGroups& groups);

// {"flow", "simulated"}
Json describe_record(const data::Record& record, const data::Flow& flow);

}  // namespace titrate::model
