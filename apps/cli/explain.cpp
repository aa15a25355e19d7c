#include <fmt/core.h>

#include "apps/cli/models.h"
#include "base/files.h"
#include "model/explanation.h"
#include "model/prediction.h"
#include "model/row_sharing.h"

namespace titrate::cli {
namespace {

class Explain : public Command {
 public:
  Usage usage() override {
    return {"explain",
            "Write how much each feature adds to each of a model's outputs (SHAP values)",
            "titrate explain model new.csv --out reasons.csv\n\n"
            "In each row, 'base' plus the features is 'prediction'. In a sequence, a feature stands for\n"
            "its values at all steps so far. The time grows with the samples times the background.\n"
            "Trees are explained exactly, in log-odds, and use neither.",
            {argument("MODEL", model_, "A folder that 'titrate train' or a study wrote, or an XGBoost JSON file"),
             argument("TABLE", table_, "A CSV file with the model's features, or a RECORD for a study's model"),
             option("--out", "OUT.csv", out_, "The file to create").required(),
             option("--background", "TABLE", background_,
                    "The rows to compare with, all of which are used (default: a summary kept in the model)"),
             option("--samples", "N", samples_, "The most coalitions to try (default: 2048 plus twice the features)",
                    at_least(0)),
             option("--groups", "NAME=A+B,NAME=C*", groups_, "Features to explain as one, such as a one-hot block"),
             hours_flag(input_), stay_flag(input_), label_flag(label_)},
            Scale::all_ranks};
  }

  void run(const SharedFlags& shared) override {
    const std::unique_ptr<Output> out =
        open_output(shared, Output::Kind::file, out_, {shared.force, {model_, table_, background_, shared.config}});
    const std::unique_ptr<model::Model> fitted = model::load_model(model_, context_of(shared).device, {table_, label_});
    const data::TableRequest request{.features = fitted->features()};
    model::ExplainSettings settings{model::FeatureGroups(fitted->features(), groups_), {}, samples_, shared.seed};
    const model::RecordModel* of_study = as_record_model(*fitted, input_);
    if (of_study != nullptr && groups_.empty()) settings.groups = of_study->variables();
    data::Table background;
    if (!background_.empty()) {
      background = data::read_table(background_, request);
      settings.background = model::Rows::of(background);
    }
    const std::unique_ptr<model::Explainer> explainer = fitted->explainer(settings);
    model::share_rows(shared.stage.ranks(), *explainer, [&](model::Explainer& on_all_ranks) {
      if (of_study != nullptr) {
        fmt::print(
            stderr, "note: {}\n",
            of_study->write_explanations(input_, on_all_ranks, settings.groups, out->draft(), shared.progress()));
        return;
      }
      const data::Table table = data::read_table(table_, request);
      model::require_steps(*fitted, table);
      if (!shared.quiet && explainer->is_kernel_shap()) fmt::print(stderr, "{}\n", explainer->method());
      model::write_explanations(*fitted, on_all_ranks, settings.groups, table, out->draft(), out->scratch(),
                                shared.progress());
    });
    if (!out) return;
    out->commit();
    if (!explainer->is_kernel_shap()) fmt::print(stderr, "note: these are {}\n", explainer->method());
    const std::string& caveat = fitted->description().caveat;
    if (!caveat.empty()) fmt::print(stderr, "note: {}\n", caveat);
  }

 private:
  std::filesystem::path model_;
  model::Bedside input_;  // Its path may be a table's.
  std::filesystem::path& table_ = input_.record;
  std::filesystem::path out_;
  std::filesystem::path background_;
  std::optional<int64_t> samples_;
  std::vector<std::string> groups_;
  std::string label_;
};

}  // namespace

std::unique_ptr<Command> explain_command() { return std::make_unique<Explain>(); }

}  // namespace titrate::cli
