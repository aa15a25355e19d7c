#include "apps/cli/models.h"
#include "model/transformer.h"
#include "model/transformer_model.h"

namespace titrate::cli {
namespace {

class TrainTransformer : public Command {
 public:
  Usage usage() override {
    return {
        "train transformer", "Fit a causal transformer that gives each label's risk at every step",
        "titrate train transformer a.csv --label died --out model\n\n"
        "Columns 'id' and 'step' make rows into sequences. Labels are 0, 1 or empty.\n"
        "Every other column is a feature, and may have gaps. Settings left out follow from the table.",
        training_.flags("TABLE",
                        {option("--label", "A,B", labels_, "The columns to predict").required(),
                         option("--epochs", "N", settings_.epochs, "Passes over the table, at most", between(1, 1e6)),
                         option("--batch", "N", settings_.batch, "Sequences a step", between(1, 1e6)),
                         option("--learning-rate", "X", settings_.learning_rate, "Adam's peak rate", above(0)),
                         option("--dropout", "X", settings_.dropout, "The share of activations to drop", kShare),
                         option("--validation", "X", settings_.validation,
                                "The share of ids held out to stop early; with 0, every epoch runs", kShare),
                         option("--ensemble", "N", settings_.members, "Networks to average, each holding out other ids",
                                between(1, model::TransformerModel::kMostMembers))}),
        Scale::resumable};
  }

  void run(const SharedFlags& shared) override {
    settings_.paper = training_.paper();
    training_.run(shared, {.labels = labels_}, [&](const data::Table& table, const model::Context& context) {
      return model::fit_transformer(table, settings_, context);
    });
  }

 private:
  Training training_;
  std::vector<std::string> labels_;
  model::TransformerSettings settings_;
};

}  // namespace

std::unique_ptr<Command> train_transformer_command() { return std::make_unique<TrainTransformer>(); }

}  // namespace titrate::cli
