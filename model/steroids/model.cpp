#include "model/steroids/model.h"

#include <algorithm>

#include "model/networks.h"

namespace titrate::steroids {

using model::Json;
using model::Rows;

Json to_json(const Protocol& protocol) {
  return Json::object({{"paper", protocol.paper},
                       {"step_hours", protocol.step_hours},
                       {"days", protocol.days},
                       {"dose_edges", protocol.dose_edges}});
}

Json to_json(const Reward& reward) {
  return Json::object(
      {{"shaped", reward.shaped}, {"sofa_weight", reward.sofa_weight}, {"glucose_weight", reward.glucose_weight}});
}

std::vector<float> SteroidModel::policy_states(const Rows& rows) const {
  const std::vector<float> filled = parts_.filler.fill(rows.values);
  return model::columns_named(parts_.policy->features(), features(), {filled, rows.width});
}

Rows SteroidModel::as_rows(std::span<const float> policy_states) const {
  return {policy_states, static_cast<int>(parts_.policy->features().size())};
}

std::vector<float> SteroidModel::predict(const Rows& rows) const {
  return parts_.policy->predict(as_rows(policy_states(rows)));
}

std::vector<int32_t> SteroidModel::actions(const Rows& rows, std::span<const float> predictions) const {
  return parts_.policy->actions(as_rows(policy_states(rows)), predictions);
}

void SteroidModel::store(model::ModelWriter& writer) const {
  const std::span<const std::string> candidates = parts_.inputs.candidates();
  writer.set("protocol", to_json(parts_.inputs.protocol()));
  writer.set("reward", to_json(parts_.reward));
  writer.set("declarations", parts_.declarations);
  writer.set("candidates", std::vector(candidates.begin(), candidates.end()));
  writer.set("imputer", parts_.filler.to_json());
  writer.embed("policy", *parts_.policy);
}

}  // namespace titrate::steroids

namespace titrate::model {
namespace {

steroids::Protocol read_protocol(const Field& stored) {
  steroids::Protocol protocol{stored["paper"].truth(),
                              static_cast<int>(stored["step_hours"].whole(1, steroids::kMostDays * 24)),
                              static_cast<int>(stored["days"].whole(1, steroids::kMostDays)),
                              {}};
  for (const Field& edge : stored["dose_edges"].items()) protocol.dose_edges.push_back(edge.number());
  return protocol;
}

}  // namespace

std::unique_ptr<Model> load_steroids(const ModelReader& reader) {
  std::vector<std::string> declarations;
  for (const Field& item : reader["declarations"].items()) declarations.push_back(item.text());
  const steroids::Protocol protocol = read_protocol(reader["protocol"]);
  const std::vector<std::string> candidates = reader["candidates"].names();
  const steroids::Inputs inputs = blaming(reader.path_of("model.json"), [&] {
    return steroids::Inputs(candidates, data::Variables(declarations), protocol);
  });
  const Description& description = reader.description();
  if (description.features != inputs.columns()) reader["features"].refuse("are not the columns of its candidates");
  if (description.outputs != q_names(protocol.actions())) reader["outputs"].refuse("must be one for each dose");

  const auto policy = std::dynamic_pointer_cast<const PolicyModel>(std::shared_ptr(reader.embedded("policy")));
  const auto is_column = [&](const std::string& name) { return std::ranges::contains(inputs.columns(), name); };
  if (!policy || !policy->parts().clone || policy->outputs() != description.outputs ||
      !std::ranges::all_of(policy->features(), is_column)) {
    reader["policy"].refuse("must be a policy over this model's features and doses");
  }
  const Field reward = reader["reward"];
  return std::make_unique<steroids::SteroidModel>(
      description, steroids::SteroidModel::Parts{
                       declarations,
                       inputs,
                       {reward["shaped"].truth(), reward["sofa_weight"].number(), reward["glucose_weight"].number()},
                       {reader["imputer"], inputs.width()},
                       policy});
}

}  // namespace titrate::model
