#include <algorithm>
#include <cstdio>

#include "apps/cli/models.h"
#include "base/error.h"
#include "data/text.h"
#include "model/evaluation.h"
#include "model/prediction.h"

namespace titrate::cli {
namespace {

class Evaluate : public Command {
 public:
  Usage usage() override {
    return {
        "evaluate",
        "Score a predictor, or estimate a policy's value, as JSON on standard output",
        "titrate evaluate model held-out.csv > scores.json",
        {argument("MODEL", model_, "A folder that 'titrate train' or a study wrote, or an XGBoost JSON file"),
         argument("TABLE", table_, "A CSV file with the model's labels, trajectories for a policy, or a RECORD"),
         label_flag(label_),
         option("--adjust", "A,B", adjusted_, "For a policy on trajectories, further columns that drove the actions"),
         option("--against", "MODEL", against_, "Another predictor of the same labels, for paired differences")},
        Scale::all_ranks};
  }

  void run(const SharedFlags& shared) override {
    const model::Context context = context_of(shared);
    const std::unique_ptr<model::Model> fitted =
        model::load_model(model_, context.device, {table_, label_, /*needs_label=*/true});
    data::TableRequest request = fitted->evaluation_request();
    if (!adjusted_.empty() && !request.trajectories) throw InputError("--adjust is for a policy on trajectories");
    for (const std::string& column : adjusted_) {
      if (!std::ranges::contains(*request.features, data::folded(column), data::folded))
        request.features->push_back(column);
    }
    model::Json findings;
    if (const model::RecordModel* of_study = as_record_model(*fitted, {table_})) {
      if (!against_.empty()) throw InputError("--against is for tables; a study's report compares its own models");
      findings = of_study->evaluate_record(table_, context);
    } else {
      const data::Table table = data::read_table(table_, request);
      findings = fitted->evaluate(table, context);
      if (!against_.empty()) findings.set("difference", compare(*fitted, table, context));
    }
    if (!fitted->description().caveat.empty()) findings.set("caveat", fitted->description().caveat);
    std::fputs(findings.text().c_str(), stdout);
  }

 private:
  model::Json compare(const model::Model& fitted, const data::Table& table, const model::Context& context) const {
    const bool needs_label = !std::filesystem::is_directory(against_) && table.label_names.size() == 1;
    const std::string label = needs_label ? table.label_names.front() : "";
    const std::unique_ptr<model::Model> other = model::load_model(against_, context.device, {table_, label});
    const data::TableRequest request = other->evaluation_request();
    if (request.labels.empty() || request.labels != table.label_names || request.numeric_labels ||
        fitted.evaluation_request().numeric_labels) {
      throw InputError("--against: both models must predict the risks of the same labels, in the same order");
    }
    const data::Table others = data::read_table(table_, request);
    return model::compare_risks(table, model::predict_table(fitted, table), model::predict_table(*other, others),
                                context.seed);
  }

  std::filesystem::path model_;
  std::filesystem::path table_;
  std::string label_;
  std::vector<std::string> adjusted_;
  std::filesystem::path against_;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() { return std::make_unique<Evaluate>(); }

}  // namespace titrate::cli
