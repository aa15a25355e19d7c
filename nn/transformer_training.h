#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>

#include "nn/sequences.h"
#include "nn/training.h"
#include "nn/transformer.h"
#include "nn/weights.h"
#include "tensor/device.h"

namespace titrate::nn {

struct TransformerTraining {
  int epochs = 30;
  int batch = 32;  // Sequences a step.
  RateSchedule rate = {.peak = 1e-3F, .warm_up = 0.05F, .final_share = 0.05F};
  Stopping stopping;
  float dropout = 0.2F;     // On attention weights, each sublayer's output and each hidden layer of the head.
  float input_dropout = 0;  // On the features.
  float decay = 0.01F;      // AdamW's, on matrices and on the biases of queries, keys and values.
  // The loss gains this times the sum of the squared weights of those layers, biases aside.
  float feed_forward_l2 = 0;
  float head_l2 = 0;
  // Weighs each output's classes inversely to their frequency. The outputs then overstate the risk of rare events.
  bool balance_classes = false;
  // If positive, a running average of the weights over about this many steps is validated and returned.
  int averaged_steps = 0;
  Folding folding = Folding::cheapest;
  uint64_t seed = 0;
  std::string name = "transformer";  // For progress and errors.
  // Its ranks each take a part of every batch, and all have the same data and settings.
  Stage stage;

  // The settings of the NutriSighT study.
  static TransformerTraining published();

  // Throws InputError for a setting outside its range.
  void check() const;
};

struct TrainedTransformer {
  Weights weights;
  History history;
};

// Minimises the cross-entropy over labelled outputs, from initial_weights(shape, settings.seed). If `validation` has a
// label, it stops early and returns the best weights. Throws InputError if `training` has none. `progress` may be null.
TrainedTransformer train_transformer(const tensor::Device& device, const TransformerShape& shape,
                                     const TransformerTraining& settings, const Sequences& training,
                                     const Sequences& validation, std::FILE* progress = nullptr);

// The steps of train_transformer, one at a time. It keeps a copy of the sequences on the device.
class TransformerTrainer {
 public:
  TransformerTrainer(const tensor::Device& device, const TransformerShape& shape, const TransformerTraining& settings,
                     const Weights& weights, const Sequences& training);
  ~TransformerTrainer();

  // One update on at most settings.batch different sequences. It does not wait for the device.
  void step(std::span<const int32_t> sequences, float learning_rate);

  // The sum of the losses, without L2, of the steps since it was last called.
  double take_loss_sum();
  // Averaged, if the settings ask for that.
  Weights weights() const;
  // Of the last step's loss, without L2.
  Weights gradients() const;

  friend void transfer(Archive& archive, TransformerTrainer& trainer);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace titrate::nn
