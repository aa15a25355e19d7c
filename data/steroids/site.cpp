#include "data/steroids/site.h"

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "data/record_files.h"

namespace titrate::steroids {

std::vector<int32_t> Site::members() const {
  std::vector<int32_t> places;
  for (int32_t s = 0; s < std::ssize(courses); ++s) {
    if (courses[s].included()) places.push_back(s);
  }
  return places;
}

std::string Site::describe_flow(const Protocol& protocol) const {
  return data::describe_flow("Patient flow in " + folder.string(), std::ssize(courses), flow_of(courses, protocol));
}

Site read_site(const std::filesystem::path& folder, const Inputs& inputs) {
  return complete_site(folder, data::read_record(folder, {inputs.variables(), screening_variables()}), inputs);
}

Site complete_site(const std::filesystem::path& folder, data::Record record, const Inputs& inputs,
                   bool refuse_unit_mistakes) {
  Site site{folder, std::move(record)};
  std::vector<data::Stay>& stays = site.record.stays;
  site.courses.resize(stays.size());
  const auto screen_stay = [&](int64_t s, int /*thread*/) {
    site.courses[s] = screen(stays[s], inputs.protocol());
    stays[s].events = std::vector<data::Event>();
  };
  parallel_for(std::ssize(stays), screen_stay, Schedule::on_demand);

  std::map<std::string_view, Course*> screened;
  for (const int32_t s : site.members()) screened[stays[s].id] = &site.courses[s];
  if (screened.empty()) return site;
  const auto is_screened = [&](const data::Stay& stay) { return screened.contains(stay.id); };
  const data::Record whole =
      data::read_record(folder, {inputs.variables(), inputs.record_variables(), is_screened, refuse_unit_mistakes});
  const auto describe_stay = [&](int64_t s, int /*thread*/) {
    add_states(whole.stays[s], inputs, *screened.at(whole.stays[s].id));
  };
  parallel_for(std::ssize(whole.stays), describe_stay, Schedule::on_demand);
  return site;
}

void exclude_copies(Site& external, const Site& development) {
  for (const size_t s : data::copied_stays(external.record, development.record)) {
    if (external.courses[s].included()) external.courses[s] = {data::kCopiedStay};
  }
}

data::Table tabulate(const Site& site, std::span<const int32_t> stays, const Inputs& inputs, const Reward& reward) {
  data::Table table{.file = "the cohort", .feature_names = inputs.columns(), .starts = {0}};
  for (const int32_t s : stays) {
    const Course& course = site.courses[s];
    table.features.append(course.states);
    for (size_t step = 0; step < course.steps.size(); ++step) {
      table.order.push_back(table.rows++);
      table.id.push_back(static_cast<int32_t>(table.ids.size()));
      table.step.push_back(static_cast<int32_t>(step));
      table.action.push_back(inputs.protocol().action_of(course.steps[step].dose));
      table.reward.push_back(static_cast<float>(reward.at(course, step)));
      table.terminal.push_back(step + 1 == course.steps.size() ? 1 : 0);
    }
    table.ids.push_back(site.record.stays[s].id);
    table.starts.push_back(table.rows);
  }
  return table;
}

}  // namespace titrate::steroids
