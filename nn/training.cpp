#include "nn/training.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/error.h"
#include "base/long_work.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "nn/limits.h"

namespace titrate::nn {
namespace {

// Keeps the score of the rounds so far.
class Referee {
 public:
  explicit Referee(const TrainingPlan& plan) : stopping_(plan.stopping), peak_(plan.rate.peak) {}

  // Whether this loss is the best so far.
  bool judge(double loss) {
    if (loss < best_) {
      best_ = loss;
      rounds_without_gain_ = 0;
      return true;
    }
    ++rounds_without_gain_;
    if (stopping_.plateau_patience > 0 && rounds_without_gain_ % stopping_.plateau_patience == 0) {
      peak_ = std::min(peak_, std::max(peak_ * stopping_.plateau_factor, stopping_.least_rate));
    }
    return false;
  }

  bool out_of_patience() const { return stopping_.patience > 0 && rounds_without_gain_ >= stopping_.patience; }
  float peak_rate() const { return peak_; }

  friend void transfer(Archive& archive, Referee& referee) {
    archive(referee.peak_, referee.best_, referee.rounds_without_gain_);
  }

 private:
  Stopping stopping_;
  float peak_;
  double best_ = std::numeric_limits<double>::infinity();
  int rounds_without_gain_ = 0;
};

std::string describe(const Round& round) {
  std::string text = fmt::format("loss {:.4g}", round.training_loss);
  if (round.validation_loss) text += fmt::format(", held out {:.4g}", *round.validation_loss);
  return text;
}

}  // namespace

float RateSchedule::at(int64_t step, int64_t steps) const {
  const double climb = std::ceil(static_cast<double>(warm_up) * static_cast<double>(steps));
  const auto done = static_cast<double>(step);
  if (done < climb) return static_cast<float>(peak * (done + 1) / climb);
  const double fall = (1 + std::cos(std::numbers::pi * (done - climb) / (static_cast<double>(steps) - climb))) / 2;
  return static_cast<float>(peak * (final_share + (1 - final_share) * fall));
}

void RateSchedule::check() const {
  check_within("the learning rate", peak, 0, 1000);
  check_within("the share of warm-up", warm_up, 0, 1);
  check_within("the final share of the learning rate", final_share, 0, 1);
}

void Learner::transfer_state(Archive& /*archive*/) {
  throw std::invalid_argument("train: this learner keeps no checkpoint");
}

void transfer(Archive& archive, Round& round) { archive(round.steps, round.training_loss, round.validation_loss); }

void transfer(Archive& archive, History& history) {
  archive(history.rounds, history.kept_round);
  Archive::require(history.kept_round >= 0 && history.kept_round < std::max<int64_t>(std::ssize(history.rounds), 1));
}

History train(Learner& learner, const TrainingPlan& plan, std::FILE* progress) {
  if (plan.steps < 1 || plan.steps_per_round < 1 || plan.steps_per_call < 1) {
    throw std::invalid_argument("train: the plan's numbers of steps must be positive");
  }
  Progress report(progress, plan.name, plan.steps, "steps");
  Referee referee(plan);
  History history;
  int64_t step = 0;
  const auto round_begins = [&] { return std::min(std::ssize(history.rounds) * plan.steps_per_round, plan.steps); };
  ResumableLoop loop(plan.stage, [&](Archive& archive) {
    archive(step, referee, history);
    Archive::require(step >= round_begins() && (!history.rounds.empty() || !referee.out_of_patience()));
    learner.transfer_state(archive);
  });
  report.skip(step);
  std::string note;
  while (round_begins() < plan.steps && !referee.out_of_patience()) {
    const int64_t begin = round_begins();
    const int64_t end = std::min(begin + plan.steps_per_round, plan.steps);
    RateSchedule rate = plan.rate;
    rate.peak = referee.peak_rate();
    keep_threads([&] {
      while (step < end) {
        loop.pause();
        const int64_t steps = std::min(plan.steps_per_call, end - step);
        learner.train(steps, rate.at(step, plan.steps));
        step += steps;
        report.update(step, note);
      }
    });

    const Round round = {end, learner.take_loss_sum() / static_cast<double>(end - begin), learner.validation_loss()};
    if (!std::isfinite(round.training_loss) || !std::isfinite(round.validation_loss.value_or(0))) {
      throw Divergence(plan.name, end);
    }
    const int index = static_cast<int>(history.rounds.size());
    const bool last = end == plan.steps;
    const bool judged = round.validation_loss && (last || index >= plan.stopping.earliest_round);
    if (judged ? referee.judge(*round.validation_loss) : last) {
      learner.keep();
      history.kept_round = index;
    }
    history.rounds.push_back(round);
    note = describe(round);
  }
  loop.finish();
  const Round& kept = history.rounds[history.kept_round];
  report.finish(kept.validation_loss ? fmt::format("best at step {}: {}", kept.steps, describe(kept)) : describe(kept));
  return history;
}

void check_not_diverged(const Weights& weights, const TrainingPlan& plan) {
  for (const auto& [name, weight] : weights) {
    if (!std::ranges::all_of(weight.values, [](float value) { return std::isfinite(value); })) {
      throw Divergence(plan.name, plan.steps);
    }
  }
}

}  // namespace titrate::nn
