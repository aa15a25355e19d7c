#pragma once

// A kind of model is one file with a Model, a function that fits it and one that loads it, and one line in kinds.inc.

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/stage.h"
#include "data/table.h"
#include "model/background.h"
#include "model/json.h"
#include "model/rows.h"
#include "model/training_range.h"
#include "tensor/device.h"

namespace titrate::model {

// Called only by what runs a network, so that trees never wake a GPU.
using DeviceOpener = std::function<tensor::Device()>;

// What a fit or an evaluation runs with.
struct Context {
  uint64_t seed = 0;
  DeviceOpener device = tensor::cpu_device;
  std::FILE* progress = nullptr;
  Stage stage;  // All its ranks make the same calls, and get the same results.
};

// What models of all kinds have.
struct Description {
  std::string kind;
  std::vector<std::string> features;  // The columns that it reads.
  std::vector<std::string> outputs;   // Its labels, or q_0, q_1, ...
  Json settings = Json::object();     // How it was fitted. For people: predictions depend on neither of these.
  Json training = Json::object();     // On how much, and how well.
  std::string caveat;                 // What whoever reads its outputs must be told, if anything.
  BackgroundSummary background;       // What Kernel SHAP compares with by default.
  TrainingRange range;                // Past it, a row is marked.
};

// Shapley values that a kind of model can work out exactly, with no background and no sampling. For each row and
// output, the base plus the values is the prediction.
struct Attributions {
  std::string scale;               // Of all three: "log-odds", or "label" for the label's own unit.
  std::vector<float> base;         // [outputs]
  std::vector<float> predictions;  // [rows, outputs]
  std::vector<float> values;       // [rows, outputs, features]
};

class Explainer;
struct ExplainSettings;
class ModelWriter;

// A fitted model with its preprocessing. Many threads may predict with one at once.
class Model {
 public:
  explicit Model(Description description) : description_(std::move(description)) {}
  virtual ~Model() = default;

  const Description& description() const { return description_; }
  const std::vector<std::string>& features() const { return description_.features; }
  const std::vector<std::string>& outputs() const { return description_.outputs; }

  // [rows, outputs], in the order of rows.values. A row's result depends on no later row and on no other sequence.
  virtual std::vector<float> predict(const Rows& rows) const = 0;

  // Whether a row's result may depend on the earlier rows of its sequence.
  virtual bool has_memory() const { return true; }

  // Whether it learnt from sequences, and so must be told the order of an id's rows.
  virtual bool needs_steps() const { return has_memory(); }

  // A policy's action at each row, given predict(rows). Other models have none.
  virtual std::vector<int32_t> actions(const Rows& /*rows*/, std::span<const float> /*predictions*/) const {
    return {};
  }

  // In the order of rows.values; none if the kind has no exact method. A feature's value covers all its history.
  virtual std::optional<Attributions> attribute(const Rows& /*rows*/) const { return std::nullopt; }

  // See model/explainer.h. Throws InputError for settings that cannot explain this model.
  virtual std::unique_ptr<Explainer> explainer(const ExplainSettings& settings) const;

  // The columns that evaluate() needs, and its findings. Unless overridden, the outputs are risks of binary labels.
  virtual data::TableRequest evaluation_request() const;
  virtual Json evaluate(const data::Table& table, const Context& context) const;

  // Stores what the description does not hold.
  virtual void store(ModelWriter& writer) const = 0;

 private:
  Description description_;
};

// Fills an existing, empty folder.
void save_model(const Model& model, const std::filesystem::path& folder);

// What a bare XGBoost file does not say about the columns of the table that it will be used on.
struct XgboostColumns {
  // If the file has no feature names, they are XGBoost's f0, f1, ... Where this table has no f0, they are
  // all of its columns but `id`, `step` and the label, in its order.
  std::filesystem::path table;
  // The name of the output. If empty, "probability", or "value" for squared error.
  std::string label;
  // Where `label` is empty, the table's one column that has no other role is the label.
  bool needs_label = false;
};

// Opens a model's folder, or a bare XGBoost JSON file. Throws InputError, with the file and the field, for a model that
// is damaged or from a newer version.
std::unique_ptr<Model> load_model(const std::filesystem::path& path, const DeviceOpener& device = tensor::cpu_device,
                                  const XgboostColumns& columns = {});

}  // namespace titrate::model
