#include "data/steroids/doses.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "data/steps.h"

namespace titrate::steroids {
namespace {

using data::Event;
using data::kInstant;

constexpr double kLeastInfusionHours = 2;
constexpr double kLongestInjectionHours = 0.1;
constexpr double kCutOffHours = 0.25;
constexpr double kDisconnectionHours = 1;  // A line is stopped some time before the patient leaves.
constexpr double kSameDoseHours = 1;       // Tablets and vials of one dose are charted within this.
constexpr std::array<double, 7> kIntervals = {2, 3, 4, 6, 8, 12, 24};
constexpr double kRateError = 0.01;
constexpr double kLongestIntervalHours = 27;

struct Window {
  double begin;
  double cut;  // When the stay ended.
  double end;
};

// A short span that the end of the stay cut off was an infusion too.
bool is_infusion(const Event& event, double cut) {
  const double hours = event.end() - event.hours;
  return hours >= kLeastInfusionHours || (hours > kLongestInjectionHours && std::abs(event.end() - cut) < kCutOffHours);
}

double given_between(std::vector<Event> events, double begin, double end) {
  for (Event& event : events) event.known_hours = data::kUnknown;
  const data::StepValue sum = data::summarise(events, data::Variable::Kind::amount, {begin, end - begin, 1}).front();
  if (sum.unknown_dose) return data::kUnknown;
  return std::isnan(sum.value) ? 0 : sum.value;
}

// Those that ran last go on at their rate, unless they had been stopped well before the cut.
double rest_of_infusions(std::span<const Event> events, const Window& window) {
  const auto stop_of = [&](const Event& event) {
    return is_infusion(event, window.cut) && event.hours < window.cut ? std::min(event.end(), window.cut) : -HUGE_VAL;
  };
  const double stop = stop_of(std::ranges::max(events, {}, stop_of));
  if (stop < window.cut - kDisconnectionHours) return 0;
  double rest = 0;
  for (const Event& event : events) {
    if (stop_of(event) < stop - kInstant) continue;
    rest += event.value / (event.end() - event.hours) * (window.end - std::max(stop, window.begin));
  }
  return rest;
}

// Those before the cut. Only survivors have later ones, so those must not count even as evidence of a pattern.
std::vector<Event> single_doses(std::span<const Event> events, double cut) {
  std::vector<Event> doses;
  for (const Event& event : events) {
    if (event.hours >= cut || is_infusion(event, cut) || event.value == 0) continue;
    if (!doses.empty() && event.hours - doses.back().hours < kSameDoseHours) {
      doses.back().value += event.value;
    } else {
      doses.push_back(event);
    }
  }
  return doses;
}

// The usual interval nearest to the gap before dose `later`; none if there is no dose in the day before it.
std::optional<double> gap_before(std::span<const Event> doses, size_t later) {
  if (later == 0) return std::nullopt;
  const double gap = doses[later].hours - doses[later - 1].hours;
  if (gap > kLongestIntervalHours) return std::nullopt;
  return std::ranges::min(kIntervals, {}, [&](double usual) { return std::abs(std::log(gap / usual)); });
}

// The gap from the dose before, if that was alike or kept the same rhythm. A lone dose has its drug's usual interval.
double interval_at(std::span<const Event> doses, size_t last, std::string_view drug) {
  const std::optional<double> gap = gap_before(doses, last);
  if (gap && (std::abs(doses[last - 1].value - doses[last].value) < 1e-6 || gap == gap_before(doses, last - 1)))
    return *gap;
  if (drug == "methylprednisolone" && doses[last].value < 100) return 12;
  if (!drug.starts_with("hydrocortisone") || doses[last].value > 125) return kDayHours;
  return doses[last].value < 100 ? 6 : 8;
}

// The regimen is in force unless a dose is overdue.
double rest_of_doses(std::span<const Event> events, std::string_view drug, const Window& window) {
  const std::vector<Event> doses = single_doses(events, window.cut);
  if (doses.empty()) return 0;
  const Event& last = doses.back();
  if (last.hours < 0 && !gap_before(doses, doses.size() - 1)) return 0;  // One dose on the way in is no regimen.
  const double interval = interval_at(doses, doses.size() - 1, drug);
  if (window.cut > last.hours + interval + std::min(2.0, interval / 4)) return 0;
  const double due = std::ceil((window.end - kInstant - last.hours) / interval) - 1;
  // A dose that was charted a little early must not add one to the step.
  const auto alike = static_cast<double>(std::ranges::count_if(
      doses, [&](const Event& dose) { return dose.hours >= window.begin && dose.value == last.value; }));
  const double count = std::min(due, std::ceil((window.end - window.begin) / interval) - alike);
  return count > 0 ? count * last.value : 0;
}

}  // namespace

double daily_dose(const data::Stay& stay, double begin, double end, const Protocol& protocol) {
  const Window window{begin, std::min(end, begin + protocol.step_hours), begin + protocol.step_hours};
  double total = 0;
  double infused_rest = 0;
  for (const auto& [drug, factor] : protocol.drugs()) {
    const std::span<const Event> events = stay.events_of(drug);
    if (events.empty()) continue;
    total += factor * given_between({events.begin(), events.end()}, begin, window.cut);
    if (protocol.paper || window.cut > window.end - kInstant) continue;
    infused_rest += factor * rest_of_infusions(events, window);
    total += factor * rest_of_doses(events, drug, window);
  }
  const double dose = (total + infused_rest) * kDayHours / protocol.step_hours;
  // A rate from a rounded amount and span is a little off, and the usual doses lie right on the edges.
  const auto is_near = [&](double edge) { return infused_rest > 0 && std::abs(dose - edge) <= kRateError * edge; };
  const auto edge = std::ranges::find_if(protocol.dose_edges, is_near);
  return edge == protocol.dose_edges.end() ? dose : *edge;
}

}  // namespace titrate::steroids
