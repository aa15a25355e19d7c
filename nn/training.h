#pragma once

// The training loop of every network.

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/stage.h"
#include "nn/weights.h"

namespace titrate::nn {

// The learning rate, from step to step.
struct RateSchedule {
  float peak = 1e-3F;
  float warm_up = 0;      // The share of all steps over which the rate climbs from 0 to its peak.
  float final_share = 1;  // After that it falls along half a cosine, to this share of the peak.

  float at(int64_t step, int64_t steps) const;
  // Throws InputError for a setting outside its range.
  void check() const;
};

// What follows from the validation loss, which is measured after each round (an epoch, or a run of steps).
struct Stopping {
  int patience = 8;          // Stop after this many rounds without a new best; with 0, never.
  int earliest_round = 0;    // Rounds before this one, counted from 0, are not judged.
  int plateau_patience = 0;  // Multiply the rate by plateau_factor after this many; with 0, never.
  float plateau_factor = 0.1F;
  float least_rate = 1e-8F;  // Plateaus take the peak rate no lower.
};

struct TrainingPlan {
  std::string name = "training";  // For progress and errors.
  int64_t steps = 0;
  int64_t steps_per_round = 1;  // The last round may be shorter.
  // How many steps share a learning rate and a call of Learner::train, within a round.
  int64_t steps_per_call = 1;
  RateSchedule rate;
  Stopping stopping;
  Stage stage;  // Each of its ranks must find the same losses.
};

// What the loop asks of a network with its data and optimiser.
class Learner {
 public:
  virtual ~Learner() = default;
  // Need not wait for the device.
  virtual void train(int64_t steps, float learning_rate) = 0;
  // The sum of the losses of the steps since it was last called, which is once a round.
  virtual double take_loss_sum() = 0;
  // None where nothing is held out.
  virtual std::optional<double> validation_loss() = 0;
  // Notes the present weights as the ones to return.
  virtual void keep() = 0;
  // All that training changes. Only a stage with a checkpoint needs it.
  virtual void transfer_state(Archive& archive);
};

struct Round {
  int64_t steps = 0;  // Finished by its end.
  double training_loss = 0;
  std::optional<double> validation_loss;
};

struct History {
  std::vector<Round> rounds;
  int kept_round = 0;  // The best by validation loss; without one, the last.
};

void transfer(Archive& archive, Round& round);
void transfer(Archive& archive, History& history);

class Divergence : public Error {
 public:
  Divergence(const std::string& name, int64_t step)
      : Error("{} diverged by step {}: its numbers are no longer finite; try a lower learning rate", name, step) {}
};

// Without a validation loss, exactly plan.steps run. Throws Divergence if a loss is not finite. `progress` may be null.
History train(Learner& learner, const TrainingPlan& plan, std::FILE* progress);

// Throws Divergence if a weight is not finite. No loss shows what the last update did.
void check_not_diverged(const Weights& weights, const TrainingPlan& plan);

}  // namespace titrate::nn
