#include "data/steroids/cohort.h"

#include <algorithm>

#include "data/clinical/sepsis.h"
#include "data/steroids/doses.h"

namespace titrate::steroids {
namespace {

using data::Stay;

constexpr double kAdultAge = 18;
constexpr double kEarliestDecision = 4;
constexpr double kHighGlucose = 180;

constexpr std::string_view kNotAdult = "age under 18 or not known";
constexpr std::string_view kNoMedications = "no record of medications";
constexpr std::string_view kTooLittleKnown = "over 30% of the state missing";
constexpr std::string_view kNotFirst = "not the patient’s first ICU stay";
constexpr std::string_view kNoSepsis = "Sepsis-3 not met";
constexpr std::string_view kNoOutcome = "still in the ICU, or hospital outcome not known";
constexpr std::string_view kGone = "left the ICU or died before the first decision";
constexpr std::string_view kNeverTreated = "no steroid at any time in hospital";
constexpr std::string_view kTooShort = "fewer than 3 daily observations";
constexpr std::string_view kUnknownDose = "a steroid dose not known";

double end_of(const Stay& stay) { return std::fmin(stay.icu_hours, stay.died == 1 ? stay.death_hours : NAN); }

bool was_ever_treated(const Stay& stay, const Protocol& protocol) {
  return std::ranges::any_of(data::equivalents(stay, protocol.drugs()),
                             [](const data::Event& dose) { return dose.value != 0; });
}

// The change from one step to the next, as a share of `scale` and within -1 and 1; 0 if either is not known.
double fall(double before, double after, double scale) {
  return std::isnan(before - after) ? 0 : std::clamp((before - after) / scale, -1.0, 1.0);
}

}  // namespace

std::vector<std::string> baseline_features() {
  std::vector<std::string> names = published_state();
  names.append_range(std::array{"pressor_dose", "cumulative_dose"});
  return names;
}

double Reward::at(const Course& course, size_t step) const {
  if (step + 1 == course.steps.size()) return course.died ? -1 : 1;
  if (!shaped) return 0;
  const Course::Step& now = course.steps[step];
  const Course::Step& next = course.steps[step + 1];
  const auto excess = [](double glucose) { return glucose < kHighGlucose ? 0 : glucose - kHighGlucose; };
  return sofa_weight * fall(now.sofa, next.sofa, 4) +
         glucose_weight * fall(excess(now.glucose), excess(next.glucose), 100);
}

std::optional<double> first_decision(const Stay& stay, const Protocol& protocol) {
  if (data::suspected_infections(stay).empty()) return std::nullopt;
  const std::optional<data::Sepsis> sepsis = data::find_sepsis(stay, data::Sofa(stay));
  if (!sepsis) return std::nullopt;
  return protocol.paper ? 0 : std::max(sepsis->known_hours(), kEarliestDecision);
}

std::vector<int> screening_variables() {
  return data::with_inputs(std::array{data::built_in("sepsis3"), data::built_in("hydrocortisone_equiv")});
}

Course screen(const Stay& stay, const Protocol& protocol) {
  if (!(stay.age >= kAdultAge)) return {kNotAdult};
  if (stay.number != 1) return {kNotFirst};
  const std::optional<double> first = first_decision(stay, protocol);
  if (!first) return {kNoSepsis};
  const double end = end_of(stay);
  if (std::isnan(stay.died) || std::isnan(end)) return {kNoOutcome};
  if (stay.medications_recorded == 0) return {kNoMedications};
  if (end <= *first + data::kInstant) return {kGone};
  if (protocol.paper && !was_ever_treated(stay, protocol)) return {kNeverTreated};
  if (protocol.paper && end <= 2 * kDayHours + data::kInstant) return {kTooShort};

  Course course{.first_decision = *first, .died = stay.died == 1};
  for (int step = 0; step < protocol.most_steps(); ++step) {
    const double begin = *first + step * protocol.step_hours;
    if (end <= begin + data::kInstant) break;
    course.steps.push_back({daily_dose(stay, begin, end, protocol)});
    if (std::isnan(course.steps.back().dose)) return {kUnknownDose};
  }
  return course;
}

void add_states(const Stay& stay, const Inputs& inputs, Course& course) {
  const Protocol& protocol = inputs.protocol();
  StayFeatures features(stay, inputs.variables(), protocol);
  for (int step = 0; step < std::ssize(course.steps); ++step) {
    const double hours = course.first_decision + step * protocol.step_hours;
    const Decision decision = protocol.paper
                                  ? Decision{hours, step, hours, std::min(hours + protocol.step_hours, end_of(stay))}
                                  : Decision::looking_back(hours, step);
    course.states.append_range(features.values(inputs.columns(), decision));
    course.steps[step].sofa = features.value("sofa", decision);
    course.steps[step].glucose = features.value("glucose", decision);
    if (step == 0) course.baseline = features.values(baseline_features(), decision);
  }
  const size_t judged = protocol.paper ? course.states.size() : inputs.width();
  if (!inputs.knows_enough(std::span(course.states).first(judged))) course = {kTooLittleKnown};
}

Course follow(const Stay& stay, const Inputs& inputs) {
  Course course = screen(stay, inputs.protocol());
  if (course.included()) add_states(stay, inputs, course);
  return course;
}

data::Flow flow_of(std::span<const Course> courses, const Protocol& protocol) {
  data::Flow flow;
  for (const std::string_view reason : {kNotAdult, kNotFirst, kNoSepsis, kNoOutcome, kNoMedications, kGone,
                                        kNeverTreated, kTooShort, kUnknownDose, kTooLittleKnown, data::kCopiedStay}) {
    const int64_t excluded = std::ranges::count(courses, reason, &Course::exclusion);
    if (!protocol.paper && (reason == kNeverTreated || reason == kTooShort)) continue;
    if (reason != data::kCopiedStay || excluded > 0) flow.push_back({std::string(reason), excluded});
  }
  return flow;
}

Moment moment_at(const Stay& stay, double hours, const Inputs& inputs) {
  const Protocol& protocol = inputs.protocol();
  if (hours >= end_of(stay)) return {"not alive in the ICU"};
  if (!(stay.age >= kAdultAge)) return {kNotAdult};
  if (stay.medications_recorded == 0) return {kNoMedications};
  if (!(first_decision(stay, {}).value_or(HUGE_VAL) <= hours + data::kInstant)) {
    return {"Sepsis-3 not met by then, or under 4 hours in the ICU"};
  }
  const double steps = (hours + data::kInstant - *first_decision(stay, protocol)) / protocol.step_hours;
  if (steps >= protocol.most_steps()) return {"past the last day of decisions"};
  Moment moment{.decision = Decision::looking_back(hours, static_cast<int>(steps))};
  moment.state = StayFeatures(stay, inputs.variables(), protocol).values(inputs.columns(), moment.decision);
  return inputs.knows_enough(moment.state) ? moment : Moment{kTooLittleKnown};
}

// A dose's time may be that of an order, and a span's end may be planned, so either may lie in the future.
double present_hours(const Stay& stay) {
  double latest = 0;
  for (const data::Event& event : stay.events) {
    const auto is_this = [&](const data::Potency& steroid) { return data::built_in(steroid.drug) == event.variable; };
    if (event.known() > latest && std::ranges::none_of(data::kGlucocorticoids, is_this)) latest = event.known();
  }
  return latest + 1e-4;
}

}  // namespace titrate::steroids
