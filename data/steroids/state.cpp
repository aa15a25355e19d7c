#include "data/steroids/state.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/spelling.h"
#include "data/text.h"

namespace titrate::steroids {
namespace {

using data::Event;
using data::StepValue;
using Kind = data::Variable::Kind;
using Names = std::vector<std::string>;

constexpr double kMostMissing = 0.3;
constexpr double kCumulativeHours = 2 * kMostDays * kDayHours;

// The features that are not variables of the record.
constexpr std::array<std::string_view, 8> kOwnFeatures = {
    "sex", "age", "day", "hours_in_icu", "pressor_dose", "pressor_hours", "previous_dose", "cumulative_dose"};

double zero_if_absent(const StepValue& given) {
  return std::isnan(given.value) && !given.unknown_dose ? 0 : given.value;
}

}  // namespace

Names published_state() {
  return {"sex", "age", "weight",     "temperature", "sofa",        "rass", "heart_rate", "resp_rate", "pt",
          "ptt", "bun", "hemoglobin", "spo2",        "base_excess", "sbp",  "iv_fluid",   "glucose"};
}

Names default_candidates() {
  Names names = published_state();
  names.append_range(Names{"dbp", "map", "gcs", "sodium", "potassium", "chloride", "creatinine", "wbc", "platelets",
                           "lactate", "ph", "inr"});
  return names;
}

Names treatment_drivers() {
  return {"pressor_dose", "pressor_hours", "lactate",      "ventilated",    "sofa",
          "glucose",      "day",           "hours_in_icu", "previous_dose", "cumulative_dose"};
}

float StayFeatures::value(std::string_view feature, const Decision& decision) {
  if (feature == "sex") return stay_.female;
  if (feature == "age") return stay_.age;
  if (feature == "weight" && !std::isnan(stay_.weight_kg)) return stay_.weight_kg;
  if (feature == "height" && !std::isnan(stay_.height_cm)) return stay_.height_cm;
  if (feature == "day") return 1 + decision.step * protocol_.step_hours / kDayHours;
  if (feature == "hours_in_icu") return decision.hours;
  if (feature == "previous_dose") return steroids_before(decision.hours, kDayHours);
  if (feature == "cumulative_dose") return steroids_before(decision.hours, kCumulativeHours);
  if (feature == "pressor_dose") return zero_if_absent(pressors_by_hour(decision.window_end, 1).front());
  if (feature == "pressor_hours") {
    const auto runs = [](const StepValue& rate) { return rate.value > 0 || rate.unknown_dose; };
    return std::ranges::count_if(pressors_by_hour(decision.window_end, kDayHours), runs);
  }
  return of_variable(variables_.require(feature), decision);
}

std::vector<float> StayFeatures::values(std::span<const std::string> features, const Decision& decision) {
  std::vector<float> found;
  found.reserve(features.size());
  for (const std::string& feature : features) found.push_back(value(feature, decision));
  return found;
}

double StayFeatures::of_variable(int variable, const Decision& decision) {
  const data::Steps window{decision.window_begin, decision.window_end - decision.window_begin, 1};
  const Kind kind = variables_[variable].kind;
  if (kind != Kind::measurement) return zero_if_absent(columns_.values(variable, window).front());
  const auto [entry, is_new] = events_.try_emplace(variable);
  if (is_new) entry->second = data::derive_events(stay_, variable);
  const double mean = data::summarise(entry->second, kind, window).front().value;
  if (!std::isnan(mean)) return mean;
  const auto latest = std::ranges::find_last_if(
      entry->second, [&](const Event& event) { return event.known() < decision.window_begin; });
  return latest.empty() ? data::kUnknown : latest.front().value;
}

double StayFeatures::steroids_before(double hours, double span) const {
  const StepValue given =
      data::summarise(data::equivalents(stay_, protocol_.drugs()), Kind::amount, {hours - span, span, 1}).front();
  return given.unknown_dose ? data::kUnknown : zero_if_absent(given);
}

std::vector<StepValue> StayFeatures::pressors_by_hour(double end, int hours) {
  return columns_.values(data::built_in("norepi_equiv"), {end - hours, 1, hours});
}

Inputs::Inputs(std::span<const std::string> candidates, data::Variables variables, Protocol protocol)
    : variables_(std::move(variables)), protocol_(std::move(protocol)), candidates_(candidates.size()) {
  protocol_.check();
  for (const std::string& candidate : candidates) {
    std::string name = data::folded(candidate);
    if (!std::ranges::contains(kOwnFeatures, name)) {
      const std::string hint = did_you_mean(name, Names(kOwnFeatures.begin(), kOwnFeatures.end()));
      if (!variables_.find(name) && !hint.empty()) throw InputError("unknown feature {}{}", data::excerpt(name), hint);
      name = variables_[variables_.require(name)].name;
    }
    if (std::ranges::contains(columns_, name)) throw InputError("the feature {} is named twice", data::excerpt(name));
    columns_.push_back(std::move(name));
  }
  for (const std::string& name : protocol_.paper ? Names{"day"} : treatment_drivers()) {
    if (!std::ranges::contains(columns_, name)) columns_.push_back(name);
  }
}

bool Inputs::knows_enough(std::span<const float> states) const {
  size_t missing = 0;
  for (size_t at = 0; at < states.size(); ++at) missing += at % width() < candidates_ && std::isnan(states[at]) ? 1 : 0;
  const size_t rows = states.size() / width();
  return static_cast<double>(missing) <= kMostMissing * static_cast<double>(rows * candidates_) + 1e-9;
}

std::vector<int> Inputs::record_variables() const {
  std::vector<int> needed;
  for (const Names& names : {columns_, published_state(), Names{"sepsis3", "norepi_equiv", "hydrocortisone_equiv"}}) {
    for (const std::string& name : names) {
      if (!std::ranges::contains(kOwnFeatures, name)) needed.push_back(variables_.require(name));
    }
  }
  return data::with_inputs(needed);
}

}  // namespace titrate::steroids
