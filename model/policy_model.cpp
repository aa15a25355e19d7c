#include "model/policy_model.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "base/parallel.h"
#include "data/text.h"
#include "model/episodes.h"
#include "model/networks.h"
#include "model/policy_value.h"
#include "rl/behaviour.h"
#include "rl/fqe_outputs.h"
#include "rl/q_learning.h"

namespace titrate::model {
namespace {

// Prediction prepares this many rows a thread at a time, so that its memory does not grow with the table.
constexpr int64_t kRowsAThread = 8192;
constexpr std::string_view kCloneFile = "clone.safetensors";
constexpr std::string_view kActivations[] = {"none", "relu", "tanh"};  // In the order of nn::Activation.

std::vector<int> columns_of(std::span<const std::string> wanted, std::span<const std::string> names) {
  std::map<std::string, int> places;
  for (size_t c = 0; c < names.size(); ++c) places.emplace(data::lower_case(names[c]), c);
  std::vector<int> columns;
  for (const std::string& name : wanted) {
    const auto found = places.find(data::lower_case(name));
    if (found == places.end()) throw InputError("the policy needs the feature '{}', which is missing", name);
    columns.push_back(found->second);
  }
  return columns;
}

nn::MlpShape read_shape(const Field& stored, int inputs, int outputs) {
  constexpr int kMost = std::numeric_limits<int>::max();  // The ensemble checks its own limits.
  return {.members = static_cast<int>(stored["members"].whole(1, kMost)),
          .inputs = inputs,
          .hidden = stored["hidden"].wholes(1, kMost),
          .outputs = outputs,
          .activation = static_cast<nn::Activation>(stored["activation"].one_of(kActivations))};
}

Json describe(const nn::MlpShape& shape) {
  return Json::object({{"members", shape.members},
                       {"hidden", shape.hidden},
                       {"activation", kActivations[static_cast<int>(shape.activation)]}});
}

}  // namespace

std::vector<float> columns_named(std::span<const std::string> wanted, std::span<const std::string> names,
                                 const Rows& rows) {
  const std::vector<int> columns = columns_of(wanted, names);
  std::vector<float> values;
  values.reserve(rows.count() * columns.size());
  for (int64_t row = 0; row < rows.count(); ++row) {
    for (const int column : columns) values.push_back(rows.row(row)[column]);
  }
  return values;
}

std::vector<std::string> q_names(int actions) {
  std::vector<std::string> names;
  names.reserve(actions);
  for (int action = 0; action < actions; ++action) names.push_back(fmt::format("q_{}", action));
  return names;
}

PolicyModel::PolicyModel(Description description, Parts parts, const tensor::Device& device)
    : Model(std::move(description)), parts_(std::move(parts)), predictor_(device, parts_.networks) {
  if (parts_.followed) columns_of(parts_.followed->features(), features());
  if (parts_.clone) clone_.emplace(device, *parts_.clone);
}

template <class Compute>
std::vector<float> PolicyModel::by_chunks(const Rows& rows, const Compute& compute) const {
  const int64_t chunk_rows = kRowsAThread * thread_count();
  std::vector<float> values;
  values.reserve(rows.count() * outputs().size());
  std::vector<int32_t> chunk;
  std::vector<float> states;
  for (int64_t first = 0; first < rows.count(); first += chunk_rows) {
    chunk.resize(std::min(chunk_rows, rows.count() - first));
    std::ranges::iota(chunk, static_cast<int32_t>(first));
    parts_.preprocessor.apply(single_rows(rows), chunk, states);
    values.append_range(compute(states));
  }
  return values;
}

std::vector<float> PolicyModel::logged_probabilities(const Rows& rows) const {
  return by_chunks(rows,
                   [&](std::span<const float> states) { return rl::action_probabilities(clone_.value(), states); });
}

std::vector<float> PolicyModel::predict(const Rows& rows) const {
  std::vector<float> values =
      by_chunks(rows, [&](std::span<const float> states) { return predictor_.outputs(states); });
  if (parts_.divided_actions.empty()) return values;
  const rl::FqeOutputs layout = {static_cast<int>(outputs().size()), parts_.divided_actions};
  return layout.q_values(values, parts_.followed->actions_among(features(), rows));
}

std::vector<int32_t> PolicyModel::actions(const Rows& rows, std::span<const float> predictions) const {
  if (parts_.followed) return parts_.followed->actions_among(features(), rows);
  const auto count = static_cast<int>(outputs().size());
  const std::vector<float> probabilities =
      clone_ ? logged_probabilities(rows) : std::vector<float>(predictions.size(), 1);
  return rl::best_actions(predictions, count,
                          rl::supported_actions(probabilities, count, parts_.support, parts_.untried_actions));
}

std::vector<int32_t> PolicyModel::actions_among(std::span<const std::string> names, const Rows& rows) const {
  if (std::ranges::equal(names, features())) return actions(rows, predict(rows));
  const std::vector<float> values = columns_named(features(), names, rows);
  const Rows own{values, static_cast<int>(features().size())};
  return actions(own, predict(own));
}

data::TableRequest PolicyModel::evaluation_request() const { return {.features = features(), .trajectories = true}; }

Json PolicyModel::evaluate(const data::Table& table, const Context& context) const {
  return evaluate_policy(with_code_indicators(table), actions_among(table.feature_names, Rows::of(table)),
                         {.discount = parts_.gamma}, context)
      .set("adjusted_for", table.feature_names);
}

void PolicyModel::store(ModelWriter& writer) const {
  writer.set("gamma", parts_.gamma);
  writer.set("network", describe(parts_.networks.shape));
  writer.set("preprocessing", parts_.preprocessor.to_json());
  write_weights(writer, parts_.networks.weights);
  if (!parts_.untried_actions.empty()) writer.set("untried_actions", parts_.untried_actions);
  if (parts_.clone) {
    writer.set("clone", describe(parts_.clone->shape).set("support", parts_.support));
    write_weights(writer, parts_.clone->weights, kCloneFile);
  }
  if (!parts_.followed) return;
  writer.set("divided_actions", parts_.divided_actions);
  writer.embed("policy", *parts_.followed);
}

std::unique_ptr<Model> load_policy(const ModelReader& reader) {
  const Description& description = reader.description();
  const auto actions = static_cast<int>(description.outputs.size());
  if (description.outputs != q_names(actions)) reader["outputs"].refuse("must be q_0, q_1 and so on");
  PolicyModel::Parts parts{Preprocessor(reader["preprocessing"], static_cast<int>(description.features.size()))};
  parts.gamma = static_cast<float>(reader["gamma"].number(0, 1));
  if (reader.has("untried_actions")) parts.untried_actions = reader["untried_actions"].wholes(0, actions - 1);
  if (description.kind == "fqe") {
    parts.followed = std::dynamic_pointer_cast<const PolicyModel>(std::shared_ptr(reader.embedded("policy")));
    if (!parts.followed || std::ssize(parts.followed->outputs()) > actions) {
      reader["policy"].refuse("must be a policy over this model's actions");
    }
    parts.divided_actions = reader["divided_actions"].wholes(0, actions - 1);
  }
  const int outputs = rl::FqeOutputs{actions, parts.divided_actions}.count();
  parts.networks = {read_shape(reader["network"], parts.preprocessor.inputs(), outputs), read_weights(reader)};
  if (reader.has("clone")) {
    parts.clone = {read_shape(reader["clone"], parts.preprocessor.inputs(), actions), read_weights(reader, kCloneFile)};
    parts.support = static_cast<float>(reader["clone"]["support"].number(0, 1));
  }
  return blaming(reader.path_of("model.json"),
                 [&] { return std::make_unique<PolicyModel>(description, std::move(parts), reader.device()); });
}

}  // namespace titrate::model
