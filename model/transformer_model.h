#pragma once

#include <vector>

#include "model/model.h"
#include "model/preprocessor.h"
#include "nn/transformer.h"

namespace titrate::model {

// The mean risk of one or more transformers, each with the preprocessing that was fitted on its own training ids.
class TransformerModel : public Model {
 public:
  static constexpr int kMostMembers = 100;

  struct Member {
    Preprocessor preprocessor;
    nn::TransformerShape shape;
    nn::Weights weights;
  };

  TransformerModel(Description description, std::vector<Member> members, const tensor::Device& device);

  std::vector<float> predict(const Rows& rows) const override;
  bool needs_steps() const override { return members_.front().shape.positions > 1; }
  void store(ModelWriter& writer) const override;

  const std::vector<Member>& members() const { return members_; }

 private:
  std::vector<Member> members_;
  std::vector<nn::TransformerPredictor> predictors_;
  bool on_cpu_;
};

}  // namespace titrate::model
