#pragma once

// What is known of a patient at a decision.

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/clinical/derived.h"
#include "data/record.h"
#include "data/steroids/protocol.h"

namespace titrate::steroids {

// The 17 that the paper's LASSO chose.
std::vector<std::string> published_state();
// Those and 12 more, as the paper lists only the ones that it chose.
std::vector<std::string> default_candidates();
// What drives treatment.
std::vector<std::string> treatment_drivers();

struct Decision {
  double hours = 0;  // From ICU admission.
  int step = 0;
  // The state sums up [window_begin, window_end), and nothing that became known later.
  double window_begin = 0;
  double window_end = 0;

  static Decision looking_back(double hours, int step) { return {hours, step, hours - kDayHours, hours}; }
};

// One stay's features. It refers to its arguments, and is for one thread.
class StayFeatures {
 public:
  StayFeatures(const data::Stay& stay, const data::Variables& variables, const Protocol& protocol)
      : stay_(stay), variables_(variables), protocol_(protocol), columns_(stay, variables) {}

  // A measurement is the window's mean, or else the latest before it, or else NaN. Drugs and fluids are 0 if absent.
  float value(std::string_view feature, const Decision& decision);
  std::vector<float> values(std::span<const std::string> features, const Decision& decision);

 private:
  double of_variable(int variable, const Decision& decision);
  double steroids_before(double hours, double span) const;
  std::vector<data::StepValue> pressors_by_hour(double end, int hours);

  const data::Stay& stay_;
  const data::Variables& variables_;
  const Protocol& protocol_;
  data::StayColumns columns_;
  std::map<int, std::vector<data::Event>> events_;
};

// The columns of a state: the candidates, and then the day and, unless the protocol is the paper's, what drives
// treatment.
class Inputs {
 public:
  // Throws InputError for a wrong protocol, or a candidate that is unknown or named twice.
  Inputs(std::span<const std::string> candidates, data::Variables variables, Protocol protocol);
  Inputs() : Inputs(default_candidates(), {}, {}) {}

  const Protocol& protocol() const { return protocol_; }
  const data::Variables& variables() const { return variables_; }
  const std::vector<std::string>& columns() const { return columns_; }
  int width() const { return static_cast<int>(columns_.size()); }
  std::span<const std::string> candidates() const { return std::span(columns_).first(candidates_); }

  // Whether at most 30% of the candidates are missing in `states` [any, width].
  bool knows_enough(std::span<const float> states) const;

  // The variables that the columns, the rewards and the description of the patients are made from.
  std::vector<int> record_variables() const;

 private:
  data::Variables variables_;
  Protocol protocol_;
  std::vector<std::string> columns_;
  size_t candidates_;
};

}  // namespace titrate::steroids
