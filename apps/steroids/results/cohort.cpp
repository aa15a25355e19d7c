// Who was studied.

#include <functional>
#include <set>

#include "apps/report/aggregates.h"
#include "apps/report/common_results.h"
#include "apps/steroids/results.h"
#include "apps/steroids/subgroups.h"
#include "data/study/simulation.h"

namespace titrate::steroids {

using model::Json;

Json summarise_cohort(const Findings& findings) {
  Json sites = Json::array();
  for (const Site& site : findings.sites) {
    std::set<std::string_view> patients;
    for (const int32_t s : site.members()) patients.insert(site.record.stays[s].patient_id);
    sites.push(report::describe_site({report::site_name(site.folder), data::is_simulated(site.record),
                                      std::ssize(site.courses), flow_of(site.courses, findings.inputs.protocol())},
                                     &site != findings.sites.data(), std::ssize(patients)));
  }

  const auto at_each_site = [&](const std::function<float(const Course&)>& value) {
    std::vector<report::Sample> samples;
    for (const Site& site : findings.sites) {
      report::Sample& sample = samples.emplace_back();
      for (const int32_t s : site.members()) sample.add(s, value(site.courses[s]));
    }
    return samples;
  };
  Json rows = Json::array();
  rows.push(report::compare_shares("Died in hospital", at_each_site([](const Course& course) { return course.died; })));
  for (size_t q = 0; q < quantities().size(); ++q) {
    const auto& [key, title, no, yes] = quantities()[q];
    const std::vector<report::Sample> samples = at_each_site([q](const Course& of) { return quantities_of(of)[q]; });
    const bool fine = key == "temperature" || key == "pt" || key == "hemoglobin" || key == "base_excess";
    rows.push(no.empty() ? report::compare_amounts(title, samples, fine ? 1 : 0)
                         : report::compare_shares(key == "sex" ? "Female" : title, samples));
  }
  rows.push(report::compare_amounts("Decisions", at_each_site([](const Course& of) { return of.steps.size(); }), 0));
  return Json::object({{"sites", sites}, {"characteristics", rows}});
}

}  // namespace titrate::steroids
