// Which variables move the recommended dose, and the clinicians' as their clone predicts it.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/report/aggregates.h"
#include "apps/steroids/results.h"
#include "base/random.h"
#include "model/evaluation.h"
#include "model/kernel_explainer.h"

namespace titrate::steroids {
namespace {

using model::Explainer;
using model::Json;

// The policy's dose and the clone's mean dose, in mg a day.
class Doses : public model::Model {
 public:
  Doses(const model::PolicyModel& policy, const Protocol& protocol)
      : Model({.features = policy.features(),
               .outputs = {"recommended", "cloned"},
               .background = policy.description().background}),
        policy_(policy),
        protocol_(protocol) {}

  std::vector<float> predict(const model::Rows& rows) const override {
    const std::vector<int32_t> actions = policy_.actions(rows, policy_.predict(rows));
    const std::vector<float> shares = policy_.logged_probabilities(rows);
    std::vector<float> doses(2 * actions.size());
    for (size_t row = 0; row < actions.size(); ++row) {
      doses[2 * row] = protocol_.typical_dose(actions[row]);
      for (int action = 0; action < protocol_.actions(); ++action) {
        doses[2 * row + 1] += shares[row * protocol_.actions() + action] * protocol_.typical_dose(action);
      }
    }
    return doses;
  }

  bool has_memory() const override { return false; }
  void store(model::ModelWriter& /*writer*/) const override { throw std::logic_error("Doses is only explained"); }

 private:
  const model::PolicyModel& policy_;
  const Protocol& protocol_;
};

// One step each of some patients.
std::vector<float> draw_states(const Findings& findings, uint64_t seed) {
  const Site& site = findings.sites.front();
  std::vector<int32_t> stays = site.members();
  Random random(seed);
  random.shuffle(std::span(stays));
  stays.resize(std::min<size_t>(stays.size(), findings.settings.shap_patients));
  std::vector<float> states;
  const int width = findings.inputs.width();
  for (const int32_t s : stays) {
    const Course& course = site.courses[s];
    states.append_range(std::span(course.states).subspan(random.below(std::ssize(course.steps)) * width, width));
  }
  return states;
}

}  // namespace

Json summarise_importance(const Findings& findings, uint64_t seed) {
  if (findings.settings.shap_patients == 0) return Json::object({{"shap", Json()}});
  const SteroidModel& fitted = findings.shipped.policies[findings.subject()];
  const Doses doses(*fitted.parts().policy, findings.inputs.protocol());
  const auto width = static_cast<int>(doses.features().size());
  const std::vector<float> states = fitted.policy_states({draw_states(findings, seed), findings.inputs.width()});
  const int64_t samples = std::max<int64_t>(findings.settings.shap_samples, 2 * width);
  const std::vector<float> found =
      doses.explainer({model::FeatureGroups(doses.features()), {}, samples, seed})->explain({states, width});

  const auto patients = static_cast<int32_t>(states.size() / width);
  const auto size_of = [&](int output, int feature) {
    report::Sample sizes;
    for (int32_t patient = 0; patient < patients; ++patient) {
      const int64_t first = (2 * patient + output) * (Explainer::kFirstGroup + width) + Explainer::kFirstGroup;
      sizes.add(patient, std::abs(found[first + feature]));
    }
    return report::estimate_mean(sizes, {.seed = seed});
  };
  std::vector<std::pair<double, Json>> variables;
  for (int feature = 0; feature < width; ++feature) {
    const stats::Estimate recommended = size_of(0, feature);
    variables.emplace_back(std::isnan(recommended.value) ? 0 : recommended.value,
                           Json::object({{"name", doses.features()[feature]},
                                         {"recommended", model::to_json(recommended)},
                                         {"cloned", model::to_json(size_of(1, feature))}}));
  }
  std::ranges::stable_sort(variables, std::greater(), &std::pair<double, Json>::first);
  Json ranked = Json::array();
  for (const auto& [size, variable] : variables) ranked.push(variable);
  return Json::object({{"shap", Json::object({{"patients", patients},
                                              {"samples", samples},
                                              {"background", doses.description().background.starts.size() - 1},
                                              {"variables", ranked}})}});
}

}  // namespace titrate::steroids
