#pragma once

// Who is in the steroid study, and each one's states, doses and rewards.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "data/record.h"
#include "data/steroids/state.h"
#include "data/study/flow.h"

namespace titrate::steroids {

// What Table 1 and the subgroups may use.
std::vector<std::string> baseline_features();

// A stay as the study sees it in hindsight.
struct Course {
  struct Step {
    double dose = 0;
    float sofa = NAN;
    float glucose = NAN;
  };

  std::string_view exclusion;  // Empty if the stay is included; only then is the rest filled in.
  double first_decision = 0;   // Hours from ICU admission.
  bool died = false;
  std::vector<Step> steps;
  std::vector<float> states;    // [steps, Inputs::width()], with NaN for a gap.
  std::vector<float> baseline;  // Of baseline_features(), at the first step.

  bool included() const { return exclusion.empty(); }
};

// The last step pays 1 if the patient left hospital alive and -1 if not, also where the stay went on past the last day.
struct Reward {
  bool shaped = false;  // Then each other step pays for the fall in SOFA and in glucose over 180 mg/dL.
  double sofa_weight = 0.1;
  double glucose_weight = 0.05;

  double at(const Course& course, size_t step) const;
};

// None without Sepsis-3.
std::optional<double> first_decision(const data::Stay& stay, const Protocol& protocol);

// The variables that screen() reads.
std::vector<int> screening_variables();

// All but the states, and the rule that needs them.
Course screen(const data::Stay& stay, const Protocol& protocol);
// The rest, for a course that screen() included.
void add_states(const data::Stay& stay, const Inputs& inputs, Course& course);
// Both.
Course follow(const data::Stay& stay, const Inputs& inputs);

data::Flow flow_of(std::span<const Course> courses, const Protocol& protocol);

// A stay as it looked at some hour, from what was known by then.
struct Moment {
  std::string_view exclusion;  // Empty if the stay can be given a dose; only then is the rest filled in.
  Decision decision;
  std::vector<float> state;
};

Moment moment_at(const data::Stay& stay, double hours, const Inputs& inputs);

// Of a stay that has not ended: just after its last entry.
double present_hours(const data::Stay& stay);

}  // namespace titrate::steroids
