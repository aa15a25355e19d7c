// A saved model of the nutrition study on a new record.

#include <map>
#include <numeric>

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "data/csv_writer.h"
#include "data/nutrition/site.h"
#include "data/study/simulation.h"
#include "model/evaluation.h"
#include "model/nutrition/model.h"

namespace titrate::nutrition {
namespace {

using model::Json;

constexpr int64_t kMostBedsACall = 256;
constexpr std::string_view kMeaning =
    "a risk is that of being underfed on that day of ventilation, if still ventilated then";

// The stays that can be given risks at the moment asked for, each with its rows up to the last step that had ended.
struct Ward {
  struct Bed {
    std::string stay_id;
    int step = 0;
    double hours = 0;  // At the step's end.
  };

  std::vector<Bed> beds;
  std::vector<float> values;
  std::vector<int64_t> starts = {0};
  std::map<std::string_view, int64_t> left_out;  // The other stays in the ICU, by reason.
};

Ward find_ward(const model::Bedside& bedside, const Inputs& inputs) {
  const Protocol& protocol = inputs.protocol();
  Ward ward;
  for (const data::Stay& stay : model::stays_at(bedside, inputs.variables(), inputs.record_variables())) {
    const auto [exclusion, clock, steps] =
        bedside.hours ? moment_at(stay, *bedside.hours, protocol) : present_moment(stay, protocol);
    if (!exclusion.empty()) {
      ++ward.left_out[exclusion];
      continue;
    }
    std::ranges::copy(inputs.rows(stay, clock, steps), std::back_inserter(ward.values));
    ward.starts.push_back(ward.starts.back() + steps);
    ward.beds.push_back({stay.id, steps - 1, data::round_to(clock + steps * protocol.step_hours, 6)});
  }
  return ward;
}

std::string describe(const Ward& ward, const model::Bedside& bedside) {
  return model::describe_coverage(bedside, "risks", ward.beds.size(), kMeaning, ward.left_out);
}

}  // namespace

std::string NutritionModel::write_predictions(const model::Bedside& bedside, const std::filesystem::path& path) const {
  const Protocol& protocol = parts_.inputs.protocol();
  const Ward ward = find_ward(bedside, parts_.inputs);
  const std::vector<float> risks = predict({ward.values, parts_.inputs.width(), ward.starts});
  data::CsvWriter file(path, std::vector<std::string>{"stay_id", "hours", "step", "day", "risk"});
  file.write(std::ssize(ward.beds), [&](int64_t number, data::CsvRows& rows) {
    const Ward::Bed& bed = ward.beds[number];
    for (int day = protocol.first_outcome_day(bed.step); day <= kDays; ++day) {
      rows.text(bed.stay_id).number(bed.hours).integer(bed.step).integer(day);
      rows.number(risks[(ward.starts[number] + bed.step) * kOutcomeDays + day - kFirstOutcomeDay]).end_row();
    }
  });
  file.close();
  return describe(ward, bedside);
}

std::string NutritionModel::write_explanations(const model::Bedside& bedside, model::Explainer& explainer,
                                               const model::FeatureGroups& groups, const std::filesystem::path& path,
                                               std::FILE* progress) const {
  const Protocol& protocol = parts_.inputs.protocol();
  const Ward ward = find_ward(bedside, parts_.inputs);
  data::CsvWriter file(path, model::explanation_header(groups));
  const int width = parts_.inputs.width();
  const int64_t cells = model::Explainer::kFirstGroup + groups.count();
  if (progress != nullptr) fmt::print(progress, "{}\n", explainer.method());
  Progress shown(progress, "explain", std::ssize(ward.beds), "stays");
  for (int64_t first = 0; first < std::ssize(ward.beds);) {
    const int64_t end = first + std::min({explainer.sequences_a_call(), kMostBedsACall, std::ssize(ward.beds) - first});
    std::vector<int64_t> starts(&ward.starts[first], &ward.starts[end] + 1);
    for (int64_t& start : starts) start -= ward.starts[first];
    const std::vector<float> found = explainer.explain(
        {std::span(ward.values).subspan(ward.starts[first] * width, starts.back() * width), width, starts});
    file.write(end - first, [&](int64_t at, data::CsvRows& rows) {
      const Ward::Bed& bed = ward.beds[first + at];
      for (int output = protocol.first_outcome_day(bed.step) - kFirstOutcomeDay; output < kOutcomeDays; ++output) {
        rows.text(bed.stay_id).number(bed.hours).integer(bed.step).text(outputs()[output]);
        rows.numbers(std::span(found).subspan(((starts[at] + bed.step) * kOutcomeDays + output) * cells, cells))
            .end_row();
      }
    });
    shown.update(first = end);
  }
  shown.finish();
  file.close();
  return describe(ward, bedside);
}

Json NutritionModel::evaluate_record(const std::filesystem::path& record, const model::Context& context) const {
  const Site site = read_site(record, parts_.inputs.variables(), parts_.inputs.protocol());
  if (context.progress != nullptr) fmt::print(context.progress, "{}", site.describe_flow());
  std::vector<int32_t> all(std::ranges::count_if(site.cohort.courses, &Course::included));
  if (all.empty()) {
    throw InputError("{}: no stay meets the study's rules, so there is nothing to evaluate", record.string());
  }
  std::ranges::iota(all, 0);
  const data::Table table = tabulate(read_members(site, parts_.inputs), all, parts_.inputs);
  return model::evaluate_risks(table, predict(model::Rows::of(table)), context.seed)
      .merge(model::describe_record(site.record, site.cohort.flow))
      .set("meaning", kMeaning);
}

}  // namespace titrate::nutrition
