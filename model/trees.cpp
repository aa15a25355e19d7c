#include "model/trees.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/long_work.h"
#include "base/random.h"
#include "model/split.h"
#include "model/trees_model.h"
#include "stats/history.h"
#include "trees/boosting.h"

namespace titrate::model {
namespace {

using Inputs = TreesModel::Inputs;

// Below this many labelled rows, holding some out for good costs accuracy, and further members cost little time.
constexpr int64_t kFewRows = 20'000;

// The settings with nothing left open.
struct Plan {
  trees::Settings boosting;
  double validation = 0.2;
  int members = 1;
};

// Sampling columns helps where there are many. Among few, it would keep apart those that only matter together.
double column_share(int64_t columns, double least) {
  constexpr double kColumnsATree = 32;
  return std::clamp(kColumnsATree / static_cast<double>(columns), least, 1.0);
}

Plan default_plan(int64_t labelled_rows, int64_t columns) {
  if (labelled_rows < kFewRows) {
    return {.boosting = {.rounds = 2000,
                         .depth = 4,
                         .learning_rate = 0.03,
                         .lambda = 5,
                         .row_share = 0.8,
                         .column_share = column_share(columns, 0.1)},
            .members = 5};
  }
  return {.boosting = {.rounds = 2000,
                       .depth = 6,
                       .learning_rate = 0.1,
                       .lambda = 5,
                       .column_share = column_share(columns, 0.5)},
          .validation = 0.1};
}

// A row's Hessian starts at p (1 - p). With rare events, XGBoost's least weight of 1 would ask for so many rows in a
// leaf that a rare, decisive flag could never be split on; this asks for 10.
double weight_of_ten_rows(std::span<const float> labels, int64_t labelled_rows) {
  const double prevalence = static_cast<double>(std::ranges::count(labels, 1.0F)) / static_cast<double>(labelled_rows);
  return 10 * prevalence * (1 - prevalence);
}

Plan make_plan(std::span<const float> labels, int64_t labelled_rows, int64_t columns, const TreesSettings& settings) {
  Plan plan = settings.paper ? Plan() : default_plan(labelled_rows, columns);
  trees::Settings& boosting = plan.boosting;
  if (!settings.paper && !settings.squared_error) {
    boosting.min_child_weight = std::min(1.0, weight_of_ten_rows(labels, labelled_rows));
  }
  boosting.objective = settings.squared_error ? trees::Objective::squared_error : trees::Objective::logistic;
  boosting.rounds = settings.rounds.value_or(boosting.rounds);
  boosting.depth = settings.depth.value_or(boosting.depth);
  boosting.learning_rate = settings.learning_rate.value_or(boosting.learning_rate);
  boosting.lambda = settings.lambda.value_or(boosting.lambda);
  boosting.alpha = settings.alpha.value_or(boosting.alpha);
  boosting.gamma = settings.gamma.value_or(boosting.gamma);
  boosting.min_child_weight = settings.min_child_weight.value_or(boosting.min_child_weight);
  boosting.row_share = settings.row_share.value_or(boosting.row_share);
  boosting.column_share = settings.column_share.value_or(boosting.column_share);
  boosting.positive_weight = settings.positive_weight.value_or(boosting.positive_weight);
  boosting.bins = settings.bins.value_or(boosting.bins);
  boosting.patience = settings.patience.value_or(boosting.patience);
  plan.validation = settings.validation.value_or(plan.validation);
  plan.members = settings.members.value_or(plan.validation > 0 ? plan.members : 1);
  return plan;
}

Json describe(const Plan& plan, bool paper, uint64_t seed) {
  const trees::Settings& boosting = plan.boosting;
  return Json::object({{"preset", paper ? "paper" : "default"},
                       {"seed", seed},
                       {"loss", boosting.objective == trees::Objective::logistic ? "logistic" : "squared"},
                       {"rounds", boosting.rounds},
                       {"depth", boosting.depth},
                       {"learning_rate", boosting.learning_rate},
                       {"lambda", boosting.lambda},
                       {"alpha", boosting.alpha},
                       {"gamma", boosting.gamma},
                       {"min_child_weight", boosting.min_child_weight},
                       {"row_share", boosting.row_share},
                       {"column_share", boosting.column_share},
                       {"positive_weight", boosting.positive_weight},
                       {"bins", boosting.bins},
                       {"patience", boosting.patience},
                       {"validation", plan.validation},
                       {"ensemble", plan.members}});
}

// What the forests learn from: the table's own rows, or a row of summaries for each labelled one.
class Material {
 public:
  Material(const data::Table& table, Inputs inputs) : table_(table) {
    if (inputs == Inputs::rows) return;
    std::vector<int64_t> labelled;
    place_of_row_.resize(table.rows);
    for (const int64_t row : table.order) {
      if (std::isnan(table.labels[row])) continue;
      place_of_row_[row] = static_cast<int32_t>(labelled.size());
      labelled.push_back(row);
      labels_.push_back(table.labels[row]);
    }
    summaries_ = stats::summarize_history(
        {table.features, static_cast<int>(table.width()), table.step, table.order, table.starts}, labelled);
  }

  // The labelled rows of these sequences, as examples() numbers them.
  std::vector<int32_t> rows_in(std::span<const int32_t> sequences) const {
    std::vector<int32_t> rows = rows_of(table_, sequences);
    std::erase_if(rows, [&](int32_t row) { return std::isnan(table_.labels[row]); });
    if (!place_of_row_.empty()) {
      for (int32_t& row : rows) row = place_of_row_[row];
    }
    return rows;
  }

  std::span<const float> labels() const {
    return place_of_row_.empty() ? std::span<const float>(table_.labels) : labels_;
  }

  trees::Examples examples(std::span<const int32_t> training, std::span<const int32_t> validation) const {
    const int width = static_cast<int>(table_.width());
    if (place_of_row_.empty()) return {table_.features, width, labels(), training, validation};
    return {summaries_, width * stats::kSummaries, labels(), training, validation};
  }

 private:
  const data::Table& table_;
  std::vector<int32_t> place_of_row_;
  std::vector<float> summaries_;
  std::vector<float> labels_;
};

struct Member {
  std::vector<int32_t> training;
  std::vector<int32_t> validation;
  trees::Fit fit;
};

// Each member holds out other ids. One that would be left a single label to learn, as with one event, is left out.
std::vector<Member> deal_members(const data::Table& table, const Material& material, const Plan& plan, uint64_t seed) {
  const std::span<const float> labels = material.labels();
  std::vector<Member> members;
  for (int fold = 0; fold < plan.members; ++fold) {
    const Split split = split_by_id(table, plan.validation, seed, fold);
    Member member{material.rows_in(split.training), material.rows_in(split.validation)};
    const auto differs = [&](int32_t row) { return labels[row] != labels[member.training.front()]; };
    if (std::ranges::any_of(member.training, differs)) members.push_back(std::move(member));
  }
  if (members.empty()) {
    throw InputError("{}, column {}: {}the labels are all the same; a model needs two different ones to learn from",
                     table.file, table.label_names.front(),
                     plan.validation > 0 ? "without the ids held out for validation, " : "");
  }
  return members;
}

void fit_members(std::span<Member> members, const Material& material, const trees::Settings& settings,
                 const Context& context) {
  Sharing sharing = {.progress = context.progress, .name = "trees", .unit = "forests"};
  // A small tree has too little work to share, so each thread takes whole members.
  if (std::ssize(members.front().training) < kFewRows) sharing.least_side_by_side = 2;
  std::vector<trees::Fit> fits = share_out(context.stage, std::ssize(members), sharing, [&](const Turn& turn) {
    const Member& member = members[turn.task];
    trees::Settings own = settings;
    own.seed = Random(context.seed, turn.task + 1).bits();
    return trees::fit_forest(material.examples(member.training, member.validation), own,
                             turn.side_by_side ? nullptr : turn.progress, turn.stage);
  });
  for (size_t number = 0; number < fits.size(); ++number) members[number].fit = std::move(fits[number]);
}

}  // namespace

std::unique_ptr<Model> fit_trees(const data::Table& table, const TreesSettings& settings, const Context& context) {
  if (table.label_names.size() != 1) {
    throw InputError("trees learn one label, not {}; train a model for each", table.label_names.size());
  }
  if (!settings.squared_error) require_learnable(table);
  const int64_t labelled_rows = std::ranges::count_if(table.labels, [](float label) { return !std::isnan(label); });
  if (labelled_rows == 0) throw InputError("{}, column {}: every label is empty", table.file, table.label_names[0]);
  const Inputs inputs = table.sequences() < table.rows ? Inputs::history : Inputs::rows;
  std::vector<std::string> input_names = TreesModel::inputs_of(table.feature_names, inputs);
  const Plan plan = make_plan(table.labels, labelled_rows, std::ssize(input_names), settings);
  const Material material(table, inputs);
  std::vector<Member> members = deal_members(table, material, plan, context.seed);
  fit_members(members, material, plan.boosting, context);

  std::vector<trees::Forest> forests;
  Json runs = Json::array();
  for (Member& member : members) {
    const std::vector<double>& losses = member.fit.validation_losses;
    runs.push(Json::object({{"training_rows", member.training.size()},
                            {"validation_rows", member.validation.size()},
                            {"kept_rounds", member.fit.forest.trees.size()},
                            {"validation_loss", std::vector<float>(losses.begin(), losses.end())}}));
    forests.push_back(std::move(member.fit.forest));
  }
  trees::Forest forest = trees::average(std::move(forests));
  forest.feature_names = std::move(input_names);
  Description description{"trees", table.feature_names, table.label_names, describe(plan, settings.paper, context.seed),
                          Json::object({{"rows", table.rows}, {"members", runs}})};
  description.range = TrainingRange::of(table);
  if (std::ranges::all_of(forest.trees, [](const trees::Tree& tree) { return tree.front().is_leaf(); })) {
    description.caveat = "training found nothing to split on, so every row gets the same prediction";
  }
  return std::make_unique<TreesModel>(std::move(description), std::move(forest), inputs);
}

}  // namespace titrate::model
