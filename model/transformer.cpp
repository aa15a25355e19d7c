#include "model/transformer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/long_work.h"
#include "base/parallel.h"
#include "base/random.h"
#include "model/networks.h"
#include "model/transformer_model.h"
#include "model/transformer_plan.h"

namespace titrate::model {
namespace {

using Plan = TransformerPlan;

// From 0 for plenty to 1 for 15 events a feature or fewer. Events are the sequences that show a label's rarer value.
float scarcity_of_events(const data::Table& table) {
  const Rows rows = Rows::of(table);
  const int64_t labels = std::ssize(table.label_names);
  int64_t events = 1;
  for (int64_t label = 0; label < labels; ++label) {
    std::array<int64_t, 2> showing = {};
    for (int64_t sequence = 0; sequence < rows.sequences(); ++sequence) {
      std::array<bool, 2> shown = {};
      for (int64_t place = rows.start(sequence); place < rows.start(sequence + 1); ++place) {
        const float value = table.labels[rows.row_at(place) * labels + label];
        if (!std::isnan(value)) shown[value > 0.5F] = true;
      }
      showing = {showing[0] + shown[0], showing[1] + shown[1]};
    }
    events = std::max(events, std::ranges::min(showing));
  }
  return std::min(1.0F, 15.0F * static_cast<float>(table.width()) / static_cast<float>(events));
}

// The settings for scarce events were chosen by cross-validation on set a of Challenge 2012. They would keep a network
// from learning interactions and lags, so the settings for plenty were chosen on simulated tables that have those.
Plan default_plan(const data::Table& table, bool stops_early) {
  const float scarcity = scarcity_of_events(table);
  const auto between = [&](float plenty, float scarce) { return std::lerp(plenty, scarce, scarcity); };
  const bool large = table.rows > 500'000;  // Then an epoch is many steps, and one network varies little.
  const int64_t sequences = Rows::of(table).sequences();
  const int64_t most_batch = std::clamp<int64_t>(4096 * sequences / table.rows, 32, 512);
  return {.recipe = {.scaling = stats::Scaling::robust,
                     .limit = between(4, 2.5F),
                     .carry_forward = true,
                     .mark_gaps = true,
                     .summarize = true,
                     .mark_skips = true},
          .shape = {.outputs = static_cast<int>(table.label_names.size()),
                    .projection = 32,
                    .blocks = 1,
                    .heads = 4,
                    .head_size = 16,
                    .feed_forward = 64,
                    .head = {32}},
          .training = {.epochs = stops_early && !large ? 100 : 20,
                       .batch = static_cast<int>(std::clamp<int64_t>(sequences / 256, 32, most_batch)),
                       .rate = {.peak = between(3e-3F, 1e-3F), .warm_up = 0.003F},
                       .stopping = {.patience = large ? 3 : static_cast<int>(between(12, 6))},
                       .dropout = between(0.1F, 0.2F),
                       .input_dropout = between(0, 0.2F),
                       .decay = 0.1F * std::pow(20.0F, scarcity),
                       .averaged_steps = 100},
          .validation = 0.2,
          .members = large ? 1 : 5};
}

nn::Sequences prepare(const data::Table& table, const Preprocessor& preprocessor, std::span<const int32_t> sequences) {
  const int64_t labels = std::ssize(table.label_names);
  nn::Sequences prepared{.inputs = preprocessor.inputs(), .outputs = static_cast<int>(labels)};
  prepared.starts = preprocessor.apply(Rows::of(table), sequences, prepared.features);
  prepared.labels.reserve(prepared.rows() * labels);
  for (const int32_t row : rows_of(table, sequences)) {
    prepared.labels.insert(prepared.labels.end(), &table.labels[row * labels], &table.labels[row * labels] + labels);
  }
  return prepared;
}

// Its preprocessing and its account of the run are JSON.
struct FittedMember {
  std::string preprocessing;
  int positions = 0;
  nn::Weights weights;
  std::string run;
};

void transfer(Archive& archive, FittedMember& member) {
  archive(member.preprocessing, member.positions, member.weights, member.run);
}

FittedMember fit_member(const data::Table& table, Plan plan, uint64_t seed, const tensor::Device& device,
                        const Turn& turn) {
  const auto number = static_cast<int>(turn.task);
  const Split split = plan.split ? *plan.split : split_by_id(table, plan.validation, seed, number);
  plan.recipe.withheld = features_of_few_ids(table, rows_of(table, split.training));
  const Preprocessor preprocessor(plan.recipe, Rows::of(table), split.training);
  const nn::Sequences training = prepare(table, preprocessor, split.training);
  plan.shape.inputs = preprocessor.inputs();
  plan.shape.positions = training.longest();
  if (plan.members > 1) plan.training.name = fmt::format("transformer {} of {}", number + 1, plan.members);
  plan.training.seed = Random(seed, number + 1).bits();
  plan.training.stage = turn.stage;
  nn::TrainedTransformer trained =
      nn::train_transformer(turn.side_by_side ? device.sibling() : device, plan.shape, plan.training, training,
                            prepare(table, preprocessor, split.validation), turn.progress);
  return {preprocessor.to_json().text(), plan.shape.positions, std::move(trained.weights),
          describe_run(split, trained.history).text()};
}

// Members are independent, so while there are enough of them each rank, and then each thread, takes its own.
std::vector<FittedMember> fit_members(const data::Table& table, const Plan& plan, const Context& context,
                                      const tensor::Device& device) {
  Sharing sharing = {.in_groups = true, .progress = context.progress, .name = "ensemble", .unit = "networks"};
  if (device.has_siblings()) sharing.least_side_by_side = (thread_count() + 1) / 2;
  return share_out(context.stage, plan.members, sharing,
                   [&](const Turn& turn) { return fit_member(table, plan, context.seed, device, turn); });
}

Json describe_settings(const Plan& plan, uint64_t seed) {
  return Json::object({{"preset", plan.paper ? "paper" : "default"},
                       {"seed", seed},
                       {"epochs", plan.training.epochs},
                       {"batch", plan.training.batch},
                       {"learning_rate", plan.training.rate.peak},
                       {"dropout", plan.training.dropout},
                       {"validation", plan.validation},
                       {"ensemble", plan.members}});
}

}  // namespace

TransformerPlan paper_transformer_plan(const data::Table& table) {
  return {.recipe = {.scaling = stats::Scaling::standard, .carry_forward = true},
          .shape = nn::TransformerShape::published(static_cast<int>(table.width()),
                                                   static_cast<int>(table.label_names.size()), 1),
          .training = nn::TransformerTraining::published(),
          .validation = 0.1,
          .paper = true};
}

TransformerPlan overridden(TransformerPlan plan, const TransformerSettings& settings) {
  plan.training.epochs = settings.epochs.value_or(plan.training.epochs);
  plan.training.batch = settings.batch.value_or(plan.training.batch);
  plan.training.rate.peak = settings.learning_rate.value_or(plan.training.rate.peak);
  plan.training.dropout = settings.dropout.value_or(plan.training.dropout);
  plan.validation = settings.validation.value_or(plan.validation);
  plan.members = settings.members.value_or(plan.members);
  plan.training.check();
  return plan;
}

std::unique_ptr<Model> fit_transformer(const data::Table& table, const TransformerSettings& settings,
                                       const Context& context) {
  require_learnable(table);
  const Plan preset = settings.paper ? paper_transformer_plan(table) : default_plan(table, settings.validation != 0.0);
  return fit_planned_transformer(table, overridden(preset, settings), context);
}

std::unique_ptr<Model> fit_planned_transformer(const data::Table& table, const TransformerPlan& plan,
                                               const Context& context) {
  const tensor::Device device = context.device();
  std::vector<TransformerModel::Member> members;
  Json runs = Json::array();
  for (FittedMember& fitted : fit_members(table, plan, context, device)) {
    constexpr const char* kSource = "a fitted member";
    const Json preprocessing = Json::parse(fitted.preprocessing, kSource);
    Preprocessor preprocessor(Field(preprocessing, kSource), static_cast<int>(table.width()));
    nn::TransformerShape shape = plan.shape;
    shape.inputs = preprocessor.inputs();
    shape.positions = fitted.positions;
    members.push_back({std::move(preprocessor), std::move(shape), std::move(fitted.weights)});
    runs.push(Json::parse(fitted.run, kSource));
  }
  Description description{"transformer", table.feature_names, table.label_names, describe_settings(plan, context.seed),
                          Json::object({{"rows", table.rows}, {"members", runs}})};
  description.background = summarize_sequences(table);
  description.range = TrainingRange::of(table);
  if (plan.training.balance_classes) {
    description.caveat = "this model was trained with class weights, so its uncorrected outputs overstate rare risks";
  }
  return std::make_unique<TransformerModel>(std::move(description), std::move(members), device);
}

}  // namespace titrate::model
