#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/model.h"
#include "model/preprocessor.h"
#include "nn/mlp.h"

namespace titrate::model {

// Q values from one row's features, as the mean of an ensemble. It takes the supported action with the highest,
// unless they are the values of another policy.
class PolicyModel : public Model {
 public:
  struct Parts {
    Preprocessor preprocessor;
    nn::MlpEnsemble networks;
    float gamma = 0.99F;
    std::shared_ptr<const PolicyModel> followed;  // For FQE. Its features are among this model's.
    std::vector<int32_t> divided_actions;         // For FQE, as in rl::FqeOutputs.
    std::vector<int32_t> untried_actions;         // Training had no row with these, so they are never chosen.
    std::optional<nn::MlpEnsemble> clone;         // Of the logged behaviour. Without one, every action is supported.
    float support = 0;                            // The threshold of rl::supported_actions.
  };

  PolicyModel(Description description, Parts parts, const tensor::Device& device);

  std::vector<float> predict(const Rows& rows) const override;
  bool has_memory() const override { return false; }
  std::vector<int32_t> actions(const Rows& rows, std::span<const float> predictions) const override;
  data::TableRequest evaluation_request() const override;
  Json evaluate(const data::Table& table, const Context& context) const override;
  void store(ModelWriter& writer) const override;

  const Parts& parts() const { return parts_; }

  // [rows, actions]: how likely the logged behaviour was to take each. It must have a clone.
  std::vector<float> logged_probabilities(const Rows& rows) const;

  // Its actions at rows whose columns are `names`. Throws InputError if they lack one of its features.
  std::vector<int32_t> actions_among(std::span<const std::string> names, const Rows& rows) const;

 private:
  template <class Compute>
  std::vector<float> by_chunks(const Rows& rows, const Compute& compute) const;

  Parts parts_;
  nn::MlpPredictor predictor_;
  std::optional<nn::MlpPredictor> clone_;
};

// [rows, wanted] of rows whose columns are `names`. Throws InputError if one is missing.
std::vector<float> columns_named(std::span<const std::string> wanted, std::span<const std::string> names,
                                 const Rows& rows);

// q_0, q_1, ...
std::vector<std::string> q_names(int actions);

}  // namespace titrate::model
