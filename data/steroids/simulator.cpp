#include "data/steroids/simulator.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "data/steroids/patient.h"

namespace titrate::steroids {
namespace {

std::string name_of(const World& world) {
  return fmt::format("steroids site {}", world.site == data::SimulatedSite::a ? 'a' : 'b');
}

double discounted_return(const Course& course, const Reward& reward, double discount) {
  double sum = 0;
  for (size_t step = course.steps.size(); step-- > 0;) sum = reward.at(course, step) + discount * sum;
  return sum;
}

// Gaps are skipped.
TrueValue::Mean mean_of(std::span<const double> values) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    count += 1;
    sum += value;
    squares += value * value;
  }
  return {sum / count, std::sqrt(std::max(squares / count - std::pow(sum / count, 2), 0.0) / count)};
}

}  // namespace

Dosing shock_only() {
  return [protocol = Protocol()](const data::Stay& stay, const Decision& decision) {
    return StayFeatures(stay, data::built_in_variables(), protocol).value("pressor_dose", decision) > 0 ? 200 : 0;
  };
}

void simulate_record(const std::filesystem::path& folder, const World& world, int64_t stays) {
  data::write_simulated_record(folder, name_of(world), stays, [&](int64_t index) {
    SimulatedStay simulated = simulate_stay(world, index, {});
    simulated.stay.events.append_range(simulated.slips);
    return std::move(simulated.stay);
  });
}

Site simulate_site(const World& world, int64_t stays, const Inputs& inputs, const Dosing& dosing) {
  Site site{name_of(world),
            {.source = data::simulated_source(name_of(world)), .stays = std::vector<data::Stay>(stays)},
            std::vector<Course>(stays)};
  const auto simulate = [&](int64_t index, int /*thread*/) {
    data::Stay& stay = site.record.stays[index] = simulate_stay(world, index, dosing).stay;
    site.courses[index] = follow(stay, inputs);
    stay.events = std::vector<data::Event>();
  };
  parallel_for(stays, simulate, Schedule::on_demand);
  return site;
}

TrueValue roll_out(const World& world, int64_t stays, const Dosing& dosing, const Reward& reward, double discount) {
  const Inputs inputs;
  std::array<std::vector<double>, 5> outcomes;
  outcomes.fill(std::vector<double>(stays, NAN));
  auto& [value, logged, gain, survival, logged_survival] = outcomes;
  const auto compare = [&](int64_t index, int /*thread*/) {
    const Course usual = follow(simulate_stay(world, index, {}).stay, inputs);
    if (!usual.included()) return;
    const Course dosed = dosing ? follow(simulate_stay(world, index, dosing).stay, inputs) : usual;
    if (!dosed.included()) return;
    value[index] = discounted_return(dosed, reward, discount);
    logged[index] = discounted_return(usual, reward, discount);
    gain[index] = value[index] - logged[index];
    survival[index] = dosed.died ? 0 : 1;
    logged_survival[index] = usual.died ? 0 : 1;
  };
  parallel_for(stays, compare, Schedule::on_demand);
  return {std::ranges::count_if(value, [](double x) { return !std::isnan(x); }),
          mean_of(value),
          mean_of(logged),
          mean_of(gain),
          mean_of(survival),
          mean_of(logged_survival)};
}

}  // namespace titrate::steroids
