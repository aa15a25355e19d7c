#include "data/nutrition/site.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/parallel.h"
#include "data/record_files.h"

namespace titrate::nutrition {
namespace {

int steps_to_predict(const Course& course, const Protocol& protocol) {
  for (int day = kDays; day >= kFirstOutcomeDay; --day) {
    if (!std::isnan(course.days[day - 1].underfed)) return (day - 1) * protocol.steps_a_day();
  }
  return 1;
}

// [steps, kOutcomeDays]. Nothing is predicted before the patient's need is known.
void fill_labels(const data::Stay& stay, const Course& course, const Protocol& protocol, int steps, float* labels) {
  for (int step = 0; step < steps; ++step) {
    const bool has_need =
        !std::isnan(protocol.need_kcal(body_of(stay, course.clock + (step + 1) * protocol.step_hours)));
    for (int day = kFirstOutcomeDay; day <= kDays; ++day) {
      const bool predicted = has_need && day >= protocol.first_outcome_day(step);
      *labels++ = predicted ? static_cast<float>(course.days[day - 1].underfed) : NAN;
    }
  }
}

}  // namespace

std::string Site::describe_flow() const {
  return data::describe_flow("Patient flow in " + folder.string(), std::ssize(record.stays), cohort.flow);
}

Site read_site(const std::filesystem::path& folder, const data::Variables& variables, const Protocol& protocol) {
  Site site{folder, data::read_record(folder, {.variables = variables, .keep_variables = cohort_variables()})};
  site.cohort = select_cohort(site.record, protocol);
  for (data::Stay& stay : site.record.stays) stay.events = std::vector<data::Event>();
  return site;
}

void exclude_copies(Site& external, const Site& development) {
  int64_t copies = 0;
  for (const size_t s : data::copied_stays(external.record, development.record)) {
    if (!external.cohort.courses[s].included()) continue;
    external.cohort.courses[s] = {data::kCopiedStay};
    ++copies;
  }
  if (copies > 0) external.cohort.flow.push_back({std::string(data::kCopiedStay), copies});
}

Members read_members(const Site& site, const Inputs& inputs) {
  std::map<std::string_view, const Course*> included;
  for (size_t s = 0; s < site.record.stays.size(); ++s) {
    if (site.cohort.courses[s].included()) included[site.record.stays[s].id] = &site.cohort.courses[s];
  }
  const auto is_included = [&](const data::Stay& stay) { return included.contains(stay.id); };
  Members members{data::read_record(site.folder, {inputs.variables(), inputs.record_variables(), is_included}).stays};
  for (const data::Stay& stay : members.stays) members.courses.push_back(*included.at(stay.id));
  return members;
}

data::Table tabulate(const Members& members, std::span<const int32_t> chosen, const Inputs& inputs) {
  data::Table table{
      .file = "the cohort", .feature_names = inputs.columns(), .label_names = outcome_names(), .starts = {0}};
  std::map<std::string_view, int32_t> number_of_patient;
  for (const int32_t member : chosen) {
    const std::string& patient = members.stays[member].patient_id;
    const auto [entry, is_new] = number_of_patient.emplace(patient, table.ids.size());
    if (is_new) table.ids.push_back(patient);
    for (int step = 0; step < steps_to_predict(members.courses[member], inputs.protocol()); ++step) {
      table.id.push_back(entry->second);
      table.step.push_back(step);
    }
    table.starts.push_back(std::ssize(table.step));
  }
  table.rows = table.starts.back();
  table.order.resize(table.rows);
  std::ranges::iota(table.order, 0);
  table.features.extend(table.rows * inputs.width());
  table.labels.extend(table.rows * kOutcomeDays);
  parallel_for(std::ssize(chosen), [&](int64_t sequence, int /*thread*/) {
    const data::Stay& stay = members.stays[chosen[sequence]];
    const Course& course = members.courses[chosen[sequence]];
    const int64_t first = table.starts[sequence];
    const auto steps = static_cast<int>(table.starts[sequence + 1] - first);
    std::ranges::copy(inputs.rows(stay, course.clock, steps), table.features.data() + first * inputs.width());
    fill_labels(stay, course, inputs.protocol(), steps, table.labels.data() + first * kOutcomeDays);
  });
  return table;
}

}  // namespace titrate::nutrition
