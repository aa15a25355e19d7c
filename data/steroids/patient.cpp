#include "data/steroids/patient.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/random.h"

namespace titrate::steroids {
namespace {

using data::kUnknown;
using data::round_to;

struct Hospital {
  char name;
  double age, female, weight;
  double organ_failure;  // Added to the severity behind SOFA's measurements and the pressor.
  double mortality;      // Added to the logarithm of the hazard, and to the log-odds of dying on the ward.
  double readiness;      // The clinicians' log-odds of treating a patient who is not in shock.
};

constexpr std::array<Hospital, 2> kHospitals = {
    {{'a', 66, 0.48, 80, 0, -0.25, -0.15}, {'b', 63, 0.454, 83, 0.65, -0.9, -1.75}}};

enum class Panel { vitals, sedation, gas, blood, clotting, liver };

// A value is its site's centre plus its spread times a score, or times the exponential of that for a skewed one. The
// score adds the hidden states by these loadings, an offset of the patient's own, and noise.
struct Measure {
  std::string_view name;
  Panel panel;
  std::array<double, 2> centres;
  double spread;
  bool skewed;
  int decimals;
  double severity, shock;
};

constexpr auto kMeasures = std::to_array<Measure>({
    {"heart_rate", Panel::vitals, {89.6, 96}, 18, false, 0, 0.4, 0.25},
    {"resp_rate", Panel::vitals, {20.8, 20.6}, 0.23, true, 0, 0.5, 0},
    {"temperature", Panel::vitals, {37, 37}, 0.7, false, 1, -0.2, 0},
    {"spo2", Panel::vitals, {96.6, 97}, 2.3, false, 0, -0.4, 0},
    {"sbp_cuff", Panel::vitals, {112, 109.5}, 14, false, 0, -0.1, -0.5},
    {"dbp_cuff", Panel::vitals, {60, 58}, 9, false, 0, 0, -0.45},
    {"map_cuff", Panel::vitals, {76, 73}, 9, false, 0, 0, -0.5},
    {"rass", Panel::sedation, {-2.7, -1}, 1.9, false, 0, -0.55, 0},
    {"gcs", Panel::sedation, {14.6, 13}, 2.6, false, 0, -0.7, 0},
    {"fio2", Panel::gas, {40, 47}, 0.25, true, 0, 0.6, 0},
    {"pao2", Panel::gas, {120, 112}, 0.25, true, 0, -0.4, 0},
    {"ph", Panel::gas, {7.37, 7.35}, 0.07, false, 2, -0.45, -0.25},
    {"base_excess", Panel::gas, {-1, -2.7}, 5, false, 1, -0.45, -0.3},
    {"lactate", Panel::gas, {1.9, 2.3}, 0.55, true, 1, 0.35, 0.5},
    {"sodium", Panel::blood, {138, 138}, 5, false, 0, 0, 0},
    {"potassium", Panel::blood, {4.2, 4.2}, 0.6, false, 1, 0.25, 0},
    {"chloride", Panel::blood, {103, 104}, 6, false, 0, 0, 0},
    {"glucose", Panel::blood, {145, 144}, 0.36, true, 0, 0.15, 0},
    {"bun", Panel::blood, {27, 34.4}, 0.68, true, 0, 0.6, 0},
    {"creatinine", Panel::blood, {1.2, 1.7}, 0.6, true, 2, 0.65, 0},
    {"hemoglobin", Panel::blood, {10, 9.7}, 2.2, false, 1, -0.25, 0},
    {"wbc", Panel::blood, {12.5, 14}, 0.5, true, 1, 0.25, 0.1},
    {"platelets", Panel::blood, {180, 140}, 0.6, true, 0, -0.6, 0},
    {"pt", Panel::clotting, {14.6, 17.9}, 0.25, true, 1, 0.55, 0},
    {"ptt", Panel::clotting, {33.3, 39.7}, 0.32, true, 1, 0.45, 0},
    {"inr", Panel::clotting, {1.3, 1.6}, 0.25, true, 2, 0.55, 0},
    {"bilirubin", Panel::liver, {0.8, 1.1}, 0.85, true, 1, 0.6, 0},
});

constexpr std::array<double, 9> kDoses = {50, 100, 150, 200, 250, 300, 350, 400, 500};
constexpr std::array<double, 9> kSharesInShock = {0.06, 0.12, 0.07, 0.5, 0.04, 0.1, 0.03, 0.04, 0.04};
constexpr std::array<double, 9> kSharesOtherwise = {0.22, 0.22, 0.1, 0.22, 0.05, 0.07, 0.03, 0.04, 0.05};

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

// One stay, hour by hour. Severity and shock are hidden, and show through measurements and the pressor. The body, the
// chart and the clinicians each draw from their own stream, so that two policies meet the same luck.
class Simulation {
 public:
  Simulation(const World& world, int64_t index, const Dosing& dosing)
      : world_(world),
        site_(static_cast<size_t>(world.site)),
        hospital_(kHospitals[site_]),
        dosing_(dosing),
        seed_(Random(Random(world.seed, hospital_.name).bits(), index).bits()) {
    admit(index);
  }

  SimulatedStay run() && {
    double end = HUGE_VAL;
    bool dies_in_icu = false;
    for (int hour = 0; std::isinf(end); ++hour) {
      chart(hour);
      const double fate = body_.uniform();
      const double dying = death_hazard();
      const double moment = round_to(hour + body_.uniform(0.01, 1), 2);
      dies_in_icu = fate < dying;
      if (dies_in_icu || 1 - fate < discharge_hazard(hour)) end = moment;
      wander(hour);
      decide(hour, std::min<double>(end, hour + 1));
    }
    finish(end, dies_in_icu);
    return std::move(result_);
  }

 private:
  static constexpr int kPressorHours = 3;
  static constexpr int kFluidHours = 4;

  static bool chance(Random& random, double probability) { return random.uniform() < probability; }
  static double around(Random& random, double median, double spread) {
    return median * std::exp(spread * random.normal());
  }

  void add(std::string_view name, double hours, double value, double end = kUnknown, double known = kUnknown) {
    stay_.events.push_back({data::built_in(name), round_to(hours, 2), value, round_to(end, 2), round_to(known, 2)});
  }

  // Every 50th stay is the second of the patient before.
  void admit(int64_t index) {
    stay_.number = index % 50 == 49 ? 2 : 1;
    stay_.id = fmt::format("{}-stay-{:06}", hospital_.name, index + 1);
    stay_.patient_id = fmt::format("{}-patient-{:06}", hospital_.name, index + 2 - stay_.number);
    stay_.age = std::round(std::clamp(hospital_.age + 15 * body_.normal(), 17.0, 91.0));
    stay_.female = chance(body_, hospital_.female) ? 1 : 0;
    stay_.height_cm = std::round((stay_.female == 1 ? 162 : 176) + 7 * body_.normal());
    stay_.weight_kg = round_to(std::clamp(around(body_, hospital_.weight, 0.27), 35.0, 250.0), 1);
    stay_.medications_recorded = chance(body_, 0.005) ? 0 : 1;

    frailty_ = body_.normal();
    usual_severity_ = 0.7 * body_.normal();
    severity_ = usual_severity_ + 0.6 * body_.normal();
    vasoplegia_ = 0.6 * body_.normal();
    shock_ = 0.6 * severity_ + vasoplegia_ + 0.5 * body_.normal();
    for (double& offset : offsets_) offset = 0.7 * body_.normal();
    ventilated_ = chance(body_, logistic(0.1 + 1.2 * severity_));
    if (ventilated_) add("invasive_ventilation", 0, 1, data::kMaxHours);
    ward_luck_ = body_.uniform();

    const double antibiotic = round_to(chance(body_, 0.75) ? body_.uniform(0.1, 4) : 4 + around(body_, 5, 0.9), 2);
    const double culture = round_to(antibiotic + (chance(body_, 0.8) ? -around(body_, 1.5, 0.7) : 1), 2);
    add("antibiotic", antibiotic, 1);
    if (chance(body_, 0.99)) add("culture", culture, 1);
    suspicion_ = std::max(antibiotic, culture);
    if (chance(body_, 0.9)) add("pf_ratio", 0, std::round(body_.uniform(200, 299)));
    if (chance(body_, 0.06)) add("prednisone", -body_.uniform(1, 12), 10);
    loses_a_dose_ = chance(body_, 0.005);
    is_exported_early_ = chance(body_, 0.01);
    form_ = body_.uniform();
  }

  // In full at 200 mg, and 1.5 times that at most.
  double exposure() const { return world_.effect * 1.5 * dose_ / (dose_ + 100); }
  double benefit() const { return pressor_ > 0 ? exposure() : 0; }
  double harm() const { return world_.effect * (pressor_ > 0 ? std::max(dose_ - 200, 0.0) : dose_) / 200; }
  double risk() const { return hospital_.mortality + 0.02 * (stay_.age - 65) + 0.5 * frailty_; }

  double death_hazard() const {
    const double strain = risk() + 0.8 * severity_ + (pressor_ > 0 ? 0.4 + 0.3 * shock_ : 0);
    return std::min(0.0021 * std::exp(strain - 0.5 * benefit() + 0.4 * harm()), 0.2);
  }

  double discharge_hazard(int hour) const {
    if (hour < 12) return 0;
    return pressor_ > 0 ? 0.0005 : std::min(0.007 * std::exp(-0.7 * severity_), 0.05);
  }

  void wander(int hour) {
    const double settled = usual_severity_ - 0.9 * (1 - std::exp(-hour / 100.0));
    severity_ += 0.012 * (settled - severity_ + 0.5 * harm() - 0.5 * benefit()) + 0.06 * body_.normal();
    shock_ += 0.015 * (0.8 * severity_ + vasoplegia_ - shock_ - 0.4 * benefit()) + 0.07 * body_.normal();
  }

  void chart(int hour) {
    const double demand = shock_ + hospital_.organ_failure;
    if (hour % kPressorHours == 0) {
      pressor_ = demand > 0.1 ? round_to(std::min(0.05 * std::exp(1.3 * (demand - 0.1)), 1.5), 3) : 0;
    }
    if (hour > first_.value_or(suspicion_ + kDayHours) + protocol_.days * kDayHours) return;
    if (hour % kPressorHours == 0 && pressor_ > 0) add("norepinephrine", hour, pressor_, hour + kPressorHours);
    if (hour % kFluidHours == 0) {
      const double rate = around(chart_, hour < 12 ? 220 : 75, 0.45) * std::exp(0.25 * shock_);
      add("iv_fluid", hour, std::round(std::min(rate, 2000.0) * kFluidHours), hour + kFluidHours);
    }
    if (ventilated_ && hour > kDayHours && severity_ < -0.6) extubate(hour);

    const auto every = [&](double hours, double at_first) { return chance(chart_, hour == 0 ? at_first : 1 / hours); };
    if (every(4, 1)) measure(Panel::vitals, hour, 0);
    if (every(8, 0.9)) measure(Panel::sedation, hour, 0);
    if (every(14 * std::exp(-0.3 * severity_), 0.8)) measure(Panel::gas, hour, 0.2);
    if (every(18, 0.985)) {
      measure(Panel::blood, hour, 1.2);
      if (chance(chart_, 0.8)) measure(Panel::clotting, hour, 1.5);
      if (chance(chart_, 0.65)) measure(Panel::liver, hour, 1.5);
    }
  }

  // Until now the span had no end in sight.
  void extubate(double hours) {
    for (data::Event& event : stay_.events) {
      if (event.variable == data::built_in("invasive_ventilation")) event.end_hours = hours;
    }
    ventilated_ = false;
  }

  void measure(Panel panel, int hour, double delay) {
    const double hours = hour + chart_.uniform(0, 0.99);
    const double known = delay > 0 ? hours + around(chart_, delay, 0.3) : kUnknown;
    for (size_t m = 0; m < kMeasures.size(); ++m) {
      const Measure& measure = kMeasures[m];
      if (measure.panel != panel) continue;
      double score = measure.severity * severity_ + measure.shock * shock_ + offsets_[m] + 0.45 * chart_.normal();
      if (measure.name == "glucose") score += 0.5 * std::min(exposure(), 1.5);
      const double centre = measure.centres[site_];
      const double value = measure.skewed ? centre * std::exp(measure.spread * score) : centre + measure.spread * score;
      const data::Variable& variable = data::built_in_variables()[data::built_in(measure.name)];
      add(measure.name, hours, round_to(std::clamp(value, variable.low, variable.high), measure.decimals), kUnknown,
          known);
      if (!chance(chart_, 0.0003)) continue;
      stay_.events.back().value = 10 * variable.high;
      result_.slips.push_back(stay_.events.back());
      stay_.events.pop_back();
    }
  }

  // Makes the decision that falls before `until`, if one does. The first is when the study's own rule says.
  void decide(int hour, double until) {
    if (!first_ && until > std::max(suspicion_, 4.0) && hour <= suspicion_ + kDayHours) {
      data::sort_events(stay_.events);
      first_ = first_decision(stay_, protocol_);
      if (first_ >= until) first_.reset();
    }
    if (!first_) return;
    const Decision decision = Decision::looking_back(*first_ + step_ * kDayHours, step_);
    if (decision.hours >= until || step_ > protocol_.days) return;
    dose_ = 0;
    if (step_++ == protocol_.days) return;
    data::sort_events(stay_.events);
    dose_ = dosing_ ? dosing_(stay_, decision) : clinicians_dose(decision);
    give(decision.hours);
  }

  double clinicians_dose(const Decision& decision) {
    StayFeatures chart(stay_, data::built_in_variables(), protocol_);
    const double pressor = chart.value("pressor_dose", decision);
    const double lactate = chart.value("lactate", decision);
    const double previous = chart.value("previous_dose", decision);
    const double odds = hospital_.readiness + (pressor > 0 ? 1.3 : 0) + 2 * std::min(pressor, 0.5) +
                        0.07 * (chart.value("sofa", decision) - 6) +
                        (std::isnan(lactate) ? 0 : 0.3 * std::log(lactate / 2)) + (previous > 0 ? 1.3 : 0) -
                        (decision.step > 0 ? 0.7 : 0) - 0.05 * decision.step + world_.confounding * frailty_;
    if (!chance(clinicians_, logistic(odds))) return 0;
    if (previous >= kDoses.front() && chance(clinicians_, 0.5)) return dose_before_;
    double left = clinicians_.uniform();
    size_t choice = 0;
    while (choice + 1 < kDoses.size() && (left -= (pressor > 0 ? kSharesInShock : kSharesOtherwise)[choice]) >= 0) {
      ++choice;
    }
    return dose_before_ = kDoses[choice];
  }

  // The first dose comes within half an hour, and the others a little late.
  void give(double hours) {
    const double start = hours + orders_.uniform(0.02, 0.5);
    if (loses_a_dose_ && step_ == 1) add("methylprednisolone", hours + 0.01, kUnknown);
    if (dose_ <= 0) return;
    if (form_ < 0.1) return add("hydrocortisone", hours + 0.01, dose_, hours + kDayHours - 0.01);
    if (form_ < 0.2) return add("prednisone", start, dose_ / 4);
    const bool methyl = form_ < 0.3;
    const int count = methyl ? 2 : (dose_ == 300 ? 3 : 4);
    for (int k = 0; k < count; ++k) {
      add(methyl ? "methylprednisolone" : "hydrocortisone",
          start + k * kDayHours / count + (k == 0 ? 0 : orders_.uniform(0, 0.4)), dose_ / count / (methyl ? 5 : 1));
    }
  }

  void finish(double end, bool dies_in_icu) {
    if (is_exported_early_) {
      end = round_to(end * orders_.uniform(0.3, 1), 2);
      std::erase_if(stay_.events, [&](const data::Event& event) { return event.known() >= end; });
    } else {
      stay_.icu_hours = end;
      stay_.died = dies_in_icu || ward_luck_ < logistic(-1.5 + risk() + 0.8 * severity_) ? 1 : 0;
      if (stay_.died == 1) stay_.death_hours = dies_in_icu ? end : round_to(end + around(orders_, 100, 0.8), 2);
    }
    for (std::vector<data::Event>* events : {&stay_.events, &result_.slips}) {
      std::erase_if(*events, [&](const data::Event& event) { return event.hours >= end; });
    }
    for (data::Event& event : stay_.events) {
      if (event.end() <= end) continue;
      if (data::built_in_variables()[event.variable].kind == data::Variable::Kind::amount) {
        event.value = std::floor(1e4 * event.value * (end - event.hours) / (event.end() - event.hours)) / 1e4;
      }
      event.end_hours = end;
    }
    data::sort_events(stay_.events);
  }

  const World& world_;
  size_t site_;
  const Hospital& hospital_;
  const Dosing& dosing_;
  Protocol protocol_;
  uint64_t seed_;
  Random body_{seed_, 0}, chart_{seed_, 1}, clinicians_{seed_, 2}, orders_{seed_, 3};
  SimulatedStay result_;
  data::Stay& stay_ = result_.stay;

  double frailty_ = 0, usual_severity_ = 0, severity_ = 0, vasoplegia_ = 0, shock_ = 0, ward_luck_ = 0;
  std::array<double, kMeasures.size()> offsets_{};
  bool ventilated_ = false, loses_a_dose_ = false, is_exported_early_ = false;
  double suspicion_ = 0, pressor_ = 0;
  double form_ = 0;  // Picks the drug and its schedule.

  std::optional<double> first_;  // The first decision, once it is made.
  int step_ = 0;                 // Of the next one.
  double dose_ = 0, dose_before_ = 0;
};

}  // namespace

SimulatedStay simulate_stay(const World& world, int64_t index, const Dosing& dosing) {
  return Simulation(world, index, dosing).run();
}

}  // namespace titrate::steroids
