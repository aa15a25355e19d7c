// The baselines that have no memory: a model for each step, on one flat row for each outcome day.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/long_work.h"
#include "base/parallel.h"
#include "base/random.h"
#include "model/lasso.h"
#include "model/lasso_model.h"
#include "model/nutrition/learners.h"
#include "model/storage.h"
#include "model/trees_model.h"
#include "stats/history.h"
#include "trees/boosting.h"

namespace titrate::nutrition {
namespace {

using model::Model;
using model::Rows;
using Models = std::vector<std::unique_ptr<Model>>;

constexpr int64_t kSequencesATask = 256;
constexpr int kLeastOfAClass = 5;  // With fewer rows of either, a step's model is a constant.

// How a flat row shows the steps so far. It starts with the fixed columns, and ends with the outcome day.
struct View {
  enum class Kind { side_by_side, summaries, latest_and_mean };
  static constexpr std::array<std::string_view, 3> kNames = {"side_by_side", "summaries", "latest_and_mean"};

  Kind kind;
  int fixed_width;
  int steps_a_day;

  bool shows(int summary) const {
    const std::string_view name = stats::kSummaryNames[summary];
    return kind == Kind::summaries || name == "last" || name == "mean";
  }

  int first_output(int step) const {
    return Protocol{.step_hours = static_cast<int>(kDayHours) / steps_a_day}.first_outcome_day(step) - kFirstOutcomeDay;
  }

  std::vector<std::string> names(std::span<const std::string> columns, int step) const {
    std::vector<std::string> flat(columns.begin(), columns.begin() + fixed_width);
    const std::span<const std::string> changing = columns.subspan(fixed_width);
    if (kind == Kind::side_by_side) {
      for (int earlier = 0; earlier <= step; ++earlier) {
        for (const std::string& name : changing) flat.push_back(name + "_at_" + std::to_string(earlier));
      }
    } else {
      const std::vector<std::string> summaries = stats::summary_names(changing);
      for (size_t at = 0; at < summaries.size(); ++at) {
        if (shows(at % stats::kSummaries)) flat.push_back(summaries[at]);
      }
    }
    flat.emplace_back("outcome_day");
    return flat;
  }
};

// One sequence's flat rows, for rising steps.
class Flattener {
 public:
  Flattener(const View& view, const Rows& rows, int64_t sequence)
      : view_(view), rows_(rows), sequence_(sequence), history_(rows.width - view.fixed_width) {}

  int64_t steps() const { return rows_.start(sequence_ + 1) - rows_.start(sequence_); }
  int64_t row_at(int step) const { return rows_.row_at(rows_.start(sequence_) + step); }

  void advance_to(int step) {
    flat_.assign(rows_.row(row_at(step)), rows_.row(row_at(step)) + view_.fixed_width);
    if (view_.kind == View::Kind::side_by_side) {
      for (int earlier = 0; earlier <= step; ++earlier) std::ranges::copy(changing(earlier), std::back_inserter(flat_));
    } else {
      for (; seen_ <= step; ++seen_) history_.add(changing(seen_), seen_);
      std::vector<float> summaries(changing(step).size() * stats::kSummaries);
      history_.write(summaries);
      for (size_t at = 0; at < summaries.size(); ++at) {
        if (view_.shows(at % stats::kSummaries)) flat_.push_back(summaries[at]);
      }
    }
    flat_.push_back(0);
  }

  std::span<const float> for_output(int output) {
    flat_.back() = static_cast<float>(kFirstOutcomeDay + output);
    return flat_;
  }

 private:
  std::span<const float> changing(int step) const {
    return std::span(rows_.row(row_at(step)), rows_.width).subspan(view_.fixed_width);
  }

  const View& view_;
  const Rows& rows_;
  int64_t sequence_;
  stats::History history_;
  int seen_ = 0;
  std::vector<float> flat_;
};

class StepModels : public Model {
 public:
  StepModels(model::Description description, const View& view, Models models)
      : Model(std::move(description)), view_(view), models_(std::move(models)) {}

  std::vector<float> predict(const Rows& rows) const override {
    std::vector<float> risks(rows.count() * kOutcomeDays);
    const auto predict_some = [&](int64_t task, int /*thread*/) {
      std::vector<Flattener> sequences;
      for (int64_t s = task * kSequencesATask; s < std::min((task + 1) * kSequencesATask, rows.sequences()); ++s) {
        sequences.emplace_back(view_, rows, s);
      }
      for (int step = 0; step < std::ssize(models_); ++step) predict_step(sequences, step, risks);
    };
    parallel_for((rows.sequences() + kSequencesATask - 1) / kSequencesATask, predict_some, Schedule::on_demand);
    return risks;
  }

  void store(model::ModelWriter& writer) const override {
    writer.set("view", View::kNames[static_cast<size_t>(view_.kind)]);
    writer.set("fixed_width", view_.fixed_width);
    writer.set("steps_a_day", view_.steps_a_day);
    for (size_t step = 0; step < models_.size(); ++step) writer.embed("step_" + std::to_string(step), *models_[step]);
  }

 private:
  void predict_step(std::span<Flattener> sequences, int step, std::span<float> risks) const {
    std::vector<float> flat;
    std::vector<int64_t> places;
    for (Flattener& sequence : sequences) {
      if (step >= sequence.steps()) continue;
      sequence.advance_to(step);
      for (int output = view_.first_output(step); output < kOutcomeDays; ++output) {
        const std::span<const float> row = sequence.for_output(output);
        flat.insert(flat.end(), row.begin(), row.end());
        places.push_back(sequence.row_at(step) * kOutcomeDays + output);
      }
    }
    if (places.empty()) return;
    const std::vector<float> found = models_[step]->predict({flat, static_cast<int>(flat.size() / places.size())});
    for (size_t at = 0; at < places.size(); ++at) risks[places[at]] = found[at];
  }

  View view_;
  Models models_;
};

// A row for each label that these sequences have at the step.
void add_flat_rows(const Lesson& lesson, const View& view, int step, std::span<const int32_t> sequences,
                   data::Table& flat) {
  const Rows rows = Rows::of(lesson.table);
  for (const int32_t number : sequences) {
    Flattener sequence(view, rows, number);
    if (step >= sequence.steps()) continue;
    sequence.advance_to(step);
    for (int output = 0; output < kOutcomeDays; ++output) {
      const float label = lesson.table.labels[sequence.row_at(step) * kOutcomeDays + output];
      if (std::isnan(label)) continue;
      flat.features.append(sequence.for_output(output));
      flat.labels.append({&label, 1});
      flat.id.push_back(lesson.table.id[sequence.row_at(step)]);
      flat.order.push_back(flat.rows);
      flat.starts.push_back(++flat.rows);
    }
  }
}

// Calls fit(training rows, step, seed) for each step that has enough of both classes.
template <class Fit>
std::unique_ptr<Model> learn_steps(const Lesson& lesson, View::Kind kind, const char* name,
                                   const model::Context& context, const Fit& fit) {
  const Protocol& protocol = lesson.inputs.protocol();
  const View view{kind, lesson.inputs.fixed_width(), protocol.steps_a_day()};
  const auto learn_step = [&](const Turn& turn) {
    const auto step = static_cast<int>(turn.task);
    data::Table flat{.file = lesson.table.file,
                     .feature_names = view.names(lesson.inputs.columns(), step),
                     .label_names = {"underfed"},
                     .ids = lesson.table.ids,
                     .starts = {0}};
    add_flat_rows(lesson, view, step, lesson.split.training, flat);
    const int64_t events = std::ranges::count(flat.labels, 1.0F);
    if (std::min(events, flat.rows - events) >= kLeastOfAClass) {
      return model::pack_model(*fit(flat, view, step, Random(context.seed, step).bits()));
    }
    const double log_odds = std::log(static_cast<double>(events + 1) / static_cast<double>(flat.rows - events + 1));
    return model::pack_model(model::LassoModel({"lasso", flat.feature_names, flat.label_names}, log_odds, {}));
  };
  const Sharing sharing = {.least_side_by_side = 2, .progress = context.progress, .name = name, .unit = "models"};
  const std::vector<model::PackedModel> packed = share_out(context.stage, protocol.steps(), sharing, learn_step);
  Models models(packed.size());
  parallel_for(std::ssize(packed),
               [&](int64_t step, int /*thread*/) { models[step] = model::unpack_model(packed[step], context.device); });
  return std::make_unique<StepModels>(model::Description{"nutrition steps", lesson.inputs.columns(), outcome_names()},
                                      view, std::move(models));
}

}  // namespace

std::unique_ptr<Model> learn_trees(const Lesson& lesson, const model::Context& context) {
  const bool paper = lesson.inputs.protocol().paper;
  const auto fit = [&](data::Table& flat, const View& view, int step, uint64_t seed) {
    const int64_t training_rows = flat.rows;
    trees::Settings settings;
    if (!paper) {
      settings = {.rounds = 2000,
                  .depth = 4,
                  .learning_rate = 0.05,
                  .lambda = 5,
                  .min_child_weight = 10,
                  .row_share = 0.8,
                  .column_share = 0.3};
      add_flat_rows(lesson, view, step, lesson.split.validation, flat);
      if (flat.rows == training_rows) settings.rounds = trees::Settings().rounds;
    }
    settings.seed = seed;
    std::vector<int32_t> numbers(flat.rows);
    std::ranges::iota(numbers, 0);
    const std::span<const int32_t> all = numbers;
    trees::Forest forest = trees::fit_forest({flat.features, static_cast<int>(flat.width()), flat.labels,
                                              all.first(training_rows), all.subspan(training_rows)},
                                             settings)
                               .forest;
    forest.feature_names = flat.feature_names;
    return std::make_unique<model::TreesModel>(model::Description{"trees", flat.feature_names, flat.label_names},
                                               std::move(forest), model::TreesModel::Inputs::rows);
  };
  return learn_steps(lesson, paper ? View::Kind::side_by_side : View::Kind::summaries, "trees", context, fit);
}

std::unique_ptr<Model> learn_lasso(const Lesson& lesson, const model::Context& context) {
  const auto fit = [](const data::Table& flat, const View& /*view*/, int /*step*/, uint64_t seed) {
    return model::fit_lasso(flat, {.folds = 5}, {.seed = seed});
  };
  return learn_steps(lesson, View::Kind::latest_and_mean, "lasso", context, fit);
}

}  // namespace titrate::nutrition

namespace titrate::model {

std::unique_ptr<Model> load_nutrition_steps(const ModelReader& reader) {
  using nutrition::View;
  const Description& description = reader.description();
  const View view{static_cast<View::Kind>(reader["view"].one_of(View::kNames)),
                  static_cast<int>(reader["fixed_width"].whole(0, std::ssize(description.features))),
                  static_cast<int>(reader["steps_a_day"].whole(1, nutrition::kDayHours))};
  if (description.outputs != nutrition::outcome_names()) reader["outputs"].refuse("must be the study's days");
  nutrition::Models models;
  for (int step = 0; step < (nutrition::kDays - 1) * view.steps_a_day; ++step) {
    const std::string key = "step_" + std::to_string(step);
    models.push_back(reader.embedded(key));
    if (models.back()->features() != view.names(description.features, step) || models.back()->outputs().size() != 1) {
      reader[key].refuse("is not a model of this step's columns");
    }
  }
  return std::make_unique<nutrition::StepModels>(description, view, std::move(models));
}

}  // namespace titrate::model
