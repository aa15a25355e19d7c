#include "apps/cli/models.h"
#include "base/error.h"
#include "model/policy.h"

namespace titrate::cli {
namespace {

constexpr int kMostMembers = 1000;

class TrainPolicy : public Command {
 public:
  TrainPolicy(rl::Method method, Usage about) : about_(std::move(about)) { settings_.method = method; }

  Usage usage() override {
    std::vector<Flag> flags = {
        option("--steps", "N", settings_.steps, "Updates, at most", between(1, 1e9)),
        option("--batch", "N", settings_.batch, "Rows an update", between(1, 1e6)),
        option("--learning-rate", "X", settings_.learning_rate, "Adam's peak rate", above(0)),
        option("--gamma", "X", settings_.gamma, "The discount (default 0.99; for fqe, the policy's)", between(0, 1)),
        option("--alpha", "X", settings_.alpha, "The weight of CQL's penalty on unusual actions; cql alone uses it",
               at_least(0)),
        option("--support", "X", settings_.support,
               "cql keeps to actions that were logged this often in like states (default: 0.05)", between(0, 1)),
        option("--actions", "N", settings_.actions, "How many there are (default: the highest logged, plus 1)",
               between(1, data::kMaxActions)),
        option("--validation", "X", settings_.validation,
               "The share of ids held out to choose the settings or to stop early; with 0, every step runs", kShare),
        option("--ensemble", "N", settings_.members, "Networks to average", between(1, kMostMembers))};
    if (settings_.method == rl::Method::fqe) {
      flags.insert(flags.begin(), option("--policy", "MODEL", policy_, "The policy to value").required());
    }
    return {about_.name, about_.summary,
            about_.example +
                "\n\nEach row has 'id', 'step', 'action' (0, 1, ...) and the 'reward' that followed it.\n"
                "An id's last row ends its episode, unless a column 'terminal' holds 0 there.\n"
                "Every other column is a feature, and may have gaps.",
            training_.flags("TRAJECTORIES", std::move(flags)), Scale::resumable};
  }

  void run(const SharedFlags& shared) override {
    settings_.paper = training_.paper();
    if (settings_.method != rl::Method::cql) settings_.alpha.reset();
    std::vector<std::filesystem::path> other_inputs;
    if (!policy_.empty()) {
      const std::shared_ptr<const model::Model> loaded = model::load_model(policy_, context_of(shared).device);
      settings_.policy = std::dynamic_pointer_cast<const model::PolicyModel>(loaded);
      if (!settings_.policy) {
        throw InputError("--policy: {} is a {} model, not a policy", policy_.string(), loaded->description().kind);
      }
      other_inputs.push_back(policy_);
    }
    const auto fit = [&](const data::Table& table, const model::Context& context) {
      return model::fit_policy(table, settings_, context);
    };
    training_.run(shared, {.trajectories = true}, fit, other_inputs);
  }

 private:
  Usage about_;
  Training training_;
  model::PolicySettings settings_;
  std::filesystem::path policy_;
};

}  // namespace

std::unique_ptr<Command> train_cql_command() {
  return std::make_unique<TrainPolicy>(
      rl::Method::cql, Usage{"train cql", "Learn a policy from logged trajectories by conservative Q-learning",
                             "titrate train cql logged.csv --out policy"});
}

std::unique_ptr<Command> train_sarsa_command() {
  return std::make_unique<TrainPolicy>(rl::Method::sarsa,
                                       Usage{"train sarsa", "Learn the Q values of the logged behaviour",
                                             "titrate train sarsa logged.csv --out clinicians"});
}

std::unique_ptr<Command> train_fqe_command() {
  return std::make_unique<TrainPolicy>(rl::Method::fqe,
                                       Usage{"train fqe", "Learn the Q values of a given policy by fitted Q evaluation",
                                             "titrate train fqe held-out.csv --policy policy --out values"});
}

}  // namespace titrate::cli
