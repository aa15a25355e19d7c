#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/steroids/cohort.h"
#include "model/policy_model.h"
#include "model/record_model.h"
#include "model/steroids/filler.h"

namespace titrate::steroids {

model::Json to_json(const Protocol& protocol);
model::Json to_json(const Reward& reward);

// A dosing policy with all that it needs to go from a record to a dose. Its rows are the states of its Inputs, with
// their gaps, and its outputs are the Q values of the doses.
class SteroidModel : public model::RecordModel {
 public:
  struct Parts {
    std::vector<std::string> declarations;  // Of a hospital's further variables.
    Inputs inputs;
    Reward reward;
    Filler filler;
    std::shared_ptr<const model::PolicyModel> policy;  // On some of the columns. It has a clone.
  };

  SteroidModel(model::Description description, Parts parts)
      : RecordModel(std::move(description)), parts_(std::move(parts)) {}

  const Parts& parts() const { return parts_; }
  // The rows as the policy sees them.
  std::vector<float> policy_states(const model::Rows& rows) const;

  std::vector<float> predict(const model::Rows& rows) const override;
  bool has_memory() const override { return false; }
  std::vector<int32_t> actions(const model::Rows& rows, std::span<const float> predictions) const override;
  model::FeatureGroups variables() const override { return model::FeatureGroups(features()); }
  void store(model::ModelWriter& writer) const override;

  // These three are in bedside.cpp.
  std::string write_predictions(const model::Bedside& bedside, const std::filesystem::path& path) const override;
  std::string write_explanations(const model::Bedside& bedside, model::Explainer& explainer,
                                 const model::FeatureGroups& groups, const std::filesystem::path& path,
                                 std::FILE* progress) const override;
  model::Json evaluate_record(const std::filesystem::path& record, const model::Context& context) const override;

 private:
  model::Rows as_rows(std::span<const float> policy_states) const;

  Parts parts_;
};

}  // namespace titrate::steroids
