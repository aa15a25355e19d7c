// A saved policy of the steroid study on a new record.

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/progress.h"
#include "data/csv_writer.h"
#include "data/record_files.h"
#include "data/steroids/site.h"
#include "data/study/simulation.h"
#include "data/text.h"
#include "model/evaluation.h"
#include "model/policy_value.h"
#include "model/steroids/model.h"

namespace titrate::steroids {
namespace {

// The stays that can be given a dose at the moment asked for.
struct Ward {
  struct Bed {
    std::string stay_id;
    Decision decision;
  };

  std::vector<Bed> beds;
  std::vector<float> states;
  std::map<std::string_view, int64_t> left_out;  // The other stays in the ICU, by reason.
};

Ward find_ward(const model::Bedside& bedside, const Inputs& inputs) {
  Ward ward;
  for (const data::Stay& stay : model::stays_at(bedside, inputs.variables(), inputs.record_variables())) {
    const Moment moment = moment_at(stay, bedside.hours.value_or(present_hours(stay)), inputs);
    if (moment.exclusion.empty()) {
      ward.beds.push_back({stay.id, moment.decision});
      ward.states.append_range(moment.state);
    } else {
      ++ward.left_out[moment.exclusion];
    }
  }
  return ward;
}

std::string describe(const Ward& ward, const model::Bedside& bedside) {
  return model::describe_coverage(bedside, "doses", ward.beds.size(),
                                  "they are daily mg of hydrocortisone, and `support` is how often clinicians gave "
                                  "that dose to like patients",
                                  ward.left_out);
}

}  // namespace

std::string SteroidModel::write_predictions(const model::Bedside& bedside, const std::filesystem::path& path) const {
  const Protocol& protocol = parts_.inputs.protocol();
  const Ward ward = find_ward(bedside, parts_.inputs);
  const std::vector<float> states = policy_states({ward.states, parts_.inputs.width()});
  const std::vector<float> values = parts_.policy->predict(as_rows(states));
  const std::vector<int32_t> chosen = parts_.policy->actions(as_rows(states), values);
  const std::vector<float> shares = parts_.policy->logged_probabilities(as_rows(states));

  std::vector<std::string> header = {"stay_id", "hours", "step", "action", "dose_over_mg", "dose_up_to_mg", "support"};
  header.append_range(outputs());
  for (int action = 0; action < protocol.actions(); ++action) header.push_back(fmt::format("support_{}", action));
  header.emplace_back("note");
  data::CsvWriter file(path, header);
  file.write(std::ssize(ward.beds), [&](int64_t number, data::CsvRows& rows) {
    const Ward::Bed& bed = ward.beds[number];
    const int32_t action = chosen[number];
    const int64_t first = number * protocol.actions();
    const double most = protocol.dose_up_to(action);
    rows.text(bed.stay_id).number(data::round_to(bed.decision.hours, 4)).integer(bed.decision.step).integer(action);
    rows.number(protocol.dose_over(action)).number(std::isinf(most) ? data::kUnknown : most);
    rows.number(shares[first + action]).numbers(std::span(values).subspan(first, protocol.actions()));
    rows.numbers(std::span(shares).subspan(first, protocol.actions())).text("for research; not a prescription");
    rows.end_row();
  });
  file.close();
  return describe(ward, bedside);
}

std::string SteroidModel::write_explanations(const model::Bedside& bedside, model::Explainer& explainer,
                                             const model::FeatureGroups& groups, const std::filesystem::path& path,
                                             std::FILE* progress) const {
  constexpr int64_t kBedsACall = 16;
  const Ward ward = find_ward(bedside, parts_.inputs);
  data::CsvWriter file(path, model::explanation_header(groups));
  const int width = parts_.inputs.width();
  const int64_t cells = model::Explainer::kFirstGroup + groups.count();
  if (progress != nullptr) fmt::print(progress, "{}\n", explainer.method());
  Progress shown(progress, "explain", std::ssize(ward.beds), "stays");
  for (int64_t done = 0; done < std::ssize(ward.beds);) {
    const int64_t count = std::min(kBedsACall, std::ssize(ward.beds) - done);
    const std::vector<float> found =
        explainer.explain({std::span(ward.states).subspan(done * width, count * width), width});
    data::CsvRows rows;
    for (size_t at = 0; at < count * outputs().size(); ++at) {
      const Ward::Bed& bed = ward.beds[done + at / outputs().size()];
      rows.text(bed.stay_id).number(data::round_to(bed.decision.hours, 4)).integer(bed.decision.step);
      rows.text(outputs()[at % outputs().size()]).numbers(std::span(found).subspan(at * cells, cells)).end_row();
    }
    file.write(rows);
    shown.update(done += count);
  }
  shown.finish();
  file.close();
  return describe(ward, bedside);
}

model::Json SteroidModel::evaluate_record(const std::filesystem::path& record, const model::Context& context) const {
  const Protocol& protocol = parts_.inputs.protocol();
  const Site site = read_site(record, parts_.inputs);
  if (context.progress != nullptr) fmt::print(context.progress, "{}", site.describe_flow(protocol));
  const data::Table table = tabulate(site, site.members(), parts_.inputs, parts_.reward);
  if (table.rows == 0) {
    throw InputError("{}: no stay meets the study's rules, so there is nothing to evaluate", record.string());
  }
  const model::Rows rows = model::Rows::of(table);
  return model::evaluate_policy(table, actions(rows, predict(rows)),
                                {.discount = parts_.policy->parts().gamma, .most_steps = protocol.most_steps()},
                                context)
      .set("adjusted_for", features())
      .merge(model::describe_record(site.record, flow_of(site.courses, protocol)));
}

}  // namespace titrate::steroids
