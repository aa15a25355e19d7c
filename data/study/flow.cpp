#include "data/study/flow.h"

#include <fmt/core.h>

#include <set>

namespace titrate::data {

std::vector<size_t> copied_stays(const Record& external, const Record& development) {
  const auto identity = [](const Stay& stay) {
    return fmt::format("{} {} {} {} {} {} {}", stay.id, stay.patient_id, stay.age, stay.female, stay.height_cm,
                       stay.weight_kg, stay.icu_hours);
  };
  std::set<std::string> known;
  for (const Stay& stay : development.stays) known.insert(identity(stay));
  std::vector<size_t> copies;
  for (size_t s = 0; s < external.stays.size(); ++s) {
    if (known.contains(identity(external.stays[s]))) copies.push_back(s);
  }
  return copies;
}

std::string describe_flow(std::string_view title, int64_t stays, std::span<const FlowStep> flow) {
  const auto line = [](std::string_view what, int64_t count) { return fmt::format("  {:<56}{:>8}\n", what, count); };
  std::string text = fmt::format("{}\n{}", title, line("stays in the record", stays));
  for (const FlowStep& step : flow) {
    text += line("less: " + step.reason, step.excluded);
    stays -= step.excluded;
  }
  return text + line("included", stays);
}

}  // namespace titrate::data
