// The files of a run that hold single stays.

#include "apps/steroids/files.h"

#include "apps/steroids/study.h"
#include "data/csv_writer.h"
#include "data/study/simulation.h"

namespace titrate::steroids {
namespace {

using Names = std::vector<std::string>;

constexpr int kDecimals = 4;

const char* role_of(size_t site) { return site == 0 ? "development" : "external"; }

void write_trajectories(const data::Table& table, const std::filesystem::path& path) {
  Names header = {"id", "step"};
  header.append_range(table.feature_names);
  header.append_range(Names{"action", "reward"});
  data::CsvWriter file(path, header);
  file.write(table.rows, [&](int64_t row, data::CsvRows& rows) {
    rows.text(table.ids[table.id[row]]).integer(table.step[row]).numbers(table.row(row));
    rows.integer(table.action[row]).number(table.reward[row]).end_row();
  });
  file.close();
}

}  // namespace

void write_cohort(std::span<const Site> sites, const Settings& settings, const std::filesystem::path& run_folder) {
  data::CsvWriter cohort(run_folder / "cohort.csv",
                         Names{"stay_id", "included", "reason", "site", "first_decision_hours"});
  for (size_t at = 0; at < sites.size(); ++at) {
    const Site& site = sites[at];
    cohort.write(std::ssize(site.courses), [&](int64_t s, data::CsvRows& rows) {
      const Course& course = site.courses[s];
      rows.text(site.record.stays[s].id).integer(course.included() ? 1 : 0).text(course.exclusion).text(role_of(at));
      rows.number(course.included() ? course.first_decision : data::kUnknown).end_row();
    });
    write_trajectories(tabulate(site, site.members(), settings.inputs(), settings.reward),
                       run_folder / (at == 0 ? "trajectories.csv" : "trajectories-external.csv"));
  }
  cohort.close();
}

void write_recommendations(const Findings& findings, const std::filesystem::path& path) {
  const Protocol& protocol = findings.inputs.protocol();
  data::CsvWriter file(
      path, Names{"stay_id", "site", "fold", "step", "hours", "dose_mg", "action", "recommended", "support"});
  for (size_t at = 0; at < findings.sites.size(); ++at) {
    const Advice& advice = findings.advice[at];
    const Advice::OfPolicy& policy = advice.policies[findings.subject()];
    data::CsvRows rows;
    for (size_t number = 0, row = 0; number < advice.stays.size(); ++number) {
      const Course& course = findings.sites[at].courses[advice.stays[number]];
      for (int step = 0; step < std::ssize(course.steps); ++step, ++row) {
        const double dose = course.steps[step].dose;
        rows.text(findings.sites[at].record.stays[advice.stays[number]].id).text(role_of(at));
        rows.integer(advice.folds[number]).integer(step);
        rows.number(data::round_to(course.first_decision + step * protocol.step_hours, kDecimals));
        rows.number(data::round_to(dose, kDecimals)).integer(protocol.action_of(dose));
        rows.integer(policy.actions[row]).number(policy.support[row]).end_row();
      }
    }
    file.write(rows);
  }
  file.close();
}

}  // namespace titrate::steroids
