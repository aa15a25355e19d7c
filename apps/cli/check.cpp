#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "apps/cli/command.h"
#include "base/parallel.h"
#include "data/clinical/derived.h"
#include "data/clinical/sepsis.h"
#include "data/clinical/ventilation.h"
#include "data/coverage.h"
#include "data/nutrition/cohort.h"
#include "data/steroids/site.h"
#include "data/text.h"

namespace titrate::cli {
namespace {

using data::Record;
using data::Stay;

constexpr size_t kMostGroupsShown = 6;

void print_share(std::string_view what, int64_t stays, const Record& record) {
  fmt::print("  {:<32}{:>8} {:>4.0f}%\n", what, stays,
             100.0 * static_cast<double>(stays) / static_cast<double>(record.stays.size()));
}

void print_stays(const Record& record) {
  std::set<std::string_view> patients;
  for (const Stay& stay : record.stays) patients.insert(stay.patient_id);
  fmt::print("{} stays of {} patients{}\n", record.stays.size(), patients.size(),
             record.source.empty() ? "" : ", from " + data::excerpt(record.source));
  const std::initializer_list<std::pair<const char*, double Stay::*>> columns{{"age", &Stay::age},
                                                                              {"sex", &Stay::female},
                                                                              {"height_cm", &Stay::height_cm},
                                                                              {"weight_kg", &Stay::weight_kg},
                                                                              {"icu_hours", &Stay::icu_hours},
                                                                              {"outcome", &Stay::died}};
  for (const auto& [name, column] : columns) {
    const auto is_known = [](double value) { return !std::isnan(value); };
    print_share(fmt::format("{} known", name), std::ranges::count_if(record.stays, is_known, column), record);
  }
  print_share("died in hospital", std::ranges::count(record.stays, 1.0, &Stay::died), record);
  print_share("no medications recorded", std::ranges::count(record.stays, 0.0, &Stay::medications_recorded), record);

  std::vector<char> ventilated(record.stays.size());
  std::vector<char> septic(record.stays.size());
  const auto apply_rules = [&](int64_t index, int /*thread*/) {
    const Stay& stay = record.stays[index];
    ventilated[index] = static_cast<char>(!data::ventilation_episodes(stay).empty());
    septic[index] = static_cast<char>(data::find_sepsis(stay, data::Sofa(stay)).has_value());
  };
  parallel_for(std::ssize(record.stays), apply_rules, Schedule::on_demand);
  print_share("invasively ventilated", std::ranges::count(ventilated, 1), record);
  print_share("Sepsis-3", std::ranges::count(septic, 1), record);

  for (size_t column = 0; column < record.extra_columns.size(); ++column) {
    std::map<std::string_view, int64_t> groups;
    for (const Stay& stay : record.stays) ++groups[stay.extras[column]];
    if (groups.size() > kMostGroupsShown) continue;
    for (const auto& [group, stays] : groups) {
      print_share(fmt::format("{} is {}", data::excerpt(record.extra_columns[column]), data::excerpt(group)), stays,
                  record);
    }
  }
}

void print_variables(const data::Survey& survey) {
  const auto shown = [](double value) { return std::isnan(value) ? "" : fmt::format("{:.5g}", value); };
  constexpr const char* kRow = "{:<26}{:<11}{:>8}{:>6}{:>12}{:>11}{:>11}{:>11}\n";
  fmt::print("\n");
  fmt::print(kRow, "Variable", "unit", "stays", "", "events", "lowest", "median", "highest");
  for (const data::Coverage& coverage : survey.coverage) {
    const data::Variable& variable = survey.record.variables[coverage.variable];
    const double share = static_cast<double>(coverage.stays) / static_cast<double>(survey.record.stays.size());
    fmt::print(kRow, "  " + variable.name, variable.unit, coverage.stays, fmt::format("{:.0f}%", 100 * share),
               coverage.events, shown(coverage.lowest), shown(coverage.median), shown(coverage.highest));
  }
}

void print_section(std::string_view title, const std::vector<std::string>& lines) {
  fmt::print("\n{}{}\n", title, lines.empty() ? ": none" : "");
  for (const std::string& line : lines) fmt::print("  {}\n", line);
}

void print_faults(const data::Survey& survey) {
  std::vector<std::string> rejected;
  for (const auto& [rejection, rows] : survey.record.rejections) {
    rejected.push_back(fmt::format("{:<24}{:>10}  {}", rejection.origin, rows, rejection.reason));
  }
  std::vector<std::string> unknown;
  for (const data::Coverage& coverage : survey.coverage) {
    if (coverage.unknown_doses == 0) continue;
    unknown.push_back(fmt::format("{:<24}{:>10}  of {} events", survey.record.variables[coverage.variable].name,
                                  coverage.unknown_doses, coverage.events));
  }
  print_section("Rows rejected", rejected);
  print_section("Given, dose unknown", unknown);
  print_section("Likely unit mistakes", survey.record.unit_mistakes);
}

class Check : public Command {
 public:
  Usage usage() override {
    return {"check",
            "Show what an ICU record holds, and what seems wrong with it",
            "titrate check record",
            {argument("RECORD", record_, "A folder with stays.csv and events.csv"),
             option("--declare", "NAME:KIND:UNIT:LOW:HIGH", declarations_, "A hospital's further variables")}};
  }

  void run(const SharedFlags& /*shared*/) override {
    std::vector<int> needed = nutrition::cohort_variables();
    needed.append_range(steroids::screening_variables());
    data::Survey survey = data::survey_record(
        record_, {.variables = data::Variables(declarations_), .keep_variables = data::with_inputs(needed)});
    print_stays(survey.record);
    print_variables(survey);
    print_faults(survey);
    fmt::print("\n{}", data::describe_flow("Patient flow of the nutrition study", std::ssize(survey.record.stays),
                                           nutrition::select_cohort(survey.record, {}).flow));
    const steroids::Inputs inputs(steroids::default_candidates(), survey.record.variables, {});
    const steroids::Site site =
        steroids::complete_site(record_, std::move(survey.record), inputs, /*refuse_unit_mistakes=*/false);
    fmt::print("\n{}", data::describe_flow("Patient flow of the steroid study", std::ssize(site.courses),
                                           steroids::flow_of(site.courses, inputs.protocol())));
  }

 private:
  std::filesystem::path record_;
  std::vector<std::string> declarations_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace titrate::cli
