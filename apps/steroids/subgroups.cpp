#include "apps/steroids/subgroups.h"

#include <algorithm>
#include <array>

namespace titrate::steroids {
namespace {

// The paper's state comes first, in its order.
constexpr auto kQuantities = std::to_array<data::Quantity>({{"sex", "Sex", "male", "female"},
                                                            {"age", "Age, years"},
                                                            {"weight", "Weight, kg"},
                                                            {"temperature", "Temperature, °C"},
                                                            {"sofa", "SOFA"},
                                                            {"rass", "RASS"},
                                                            {"heart_rate", "Heart rate, /min"},
                                                            {"resp_rate", "Respiratory rate, /min"},
                                                            {"pt", "PT, s"},
                                                            {"ptt", "PTT, s"},
                                                            {"bun", "BUN, mg/dL"},
                                                            {"hemoglobin", "Haemoglobin, g/dL"},
                                                            {"spo2", "SpO₂, %"},
                                                            {"base_excess", "Base excess, mmol/L"},
                                                            {"sbp", "Systolic pressure, mmHg"},
                                                            {"iv_fluid", "Intravenous fluid, mL"},
                                                            {"glucose", "Glucose, mg/dL"},
                                                            {"pressor", "On a pressor", "no", "yes"},
                                                            {"earlier_steroids", "Earlier steroids", "no", "yes"},
                                                            {"first_dose", "First dose, mg a day"}});

}  // namespace

std::span<const data::Quantity> quantities() { return kQuantities; }

std::vector<float> quantities_of(const Course& course) {
  std::vector<float> values = course.baseline;
  // The last two are doses, and one that is not known was still given.
  for (float& dose : std::span(values).last(2)) dose = dose == 0 ? 0 : 1;
  values.push_back(static_cast<float>(course.steps.front().dose));
  return values;
}

std::vector<data::Grouping> make_groupings(std::span<const Site> sites, const Settings& settings) {
  std::vector<std::string> rules = settings.subgroups;
  if (rules.empty()) {
    rules = {"sofa:7:11", "age:65", "sex", "glucose:180", "sbp:100", "bun:30", "rass:-2"};
    rules.emplace_back(settings.protocol.paper ? "first_dose:1:201" : "earlier_steroids");
  }
  std::vector<data::Included> included;
  for (const Site& site : sites) {
    included.push_back({&site.record});
    for (const int32_t s : site.members()) included.back().stays.push_back(&site.record.stays[s]);
  }
  std::vector<data::Grouping> groupings;
  groupings.reserve(rules.size());
  for (const std::string& rule : rules) groupings.emplace_back(rule, kQuantities, included);
  return groupings;
}

}  // namespace titrate::steroids
