#include <fmt/core.h>

#include "apps/cli/models.h"
#include "base/files.h"
#include "model/prediction.h"
#include "model/row_sharing.h"

namespace titrate::cli {
namespace {

class Predict : public Command {
 public:
  Usage usage() override {
    return {"predict",
            "Write a model's risks, or a policy's actions and Q values, for each row of a table",
            "titrate predict model new.csv --out risks.csv\n"
            "titrate predict run/models/transformer record --at 36 --out risks.csv",
            {argument("MODEL", model_, "A folder that 'titrate train' or a study wrote, or an XGBoost JSON file"),
             argument("TABLE", table_, "A CSV file with the model's features, or a RECORD for a study's model"),
             option("--out", "OUT.csv", out_, "The file to create").required(), hours_flag(input_), stay_flag(input_),
             label_flag(label_)},
            Scale::all_ranks};
  }

  void run(const SharedFlags& shared) override {
    const std::unique_ptr<Output> out = open_output(shared, Output::Kind::file, out_, {shared.force, {model_, table_}});
    const std::unique_ptr<model::Model> fitted = model::load_model(model_, context_of(shared).device, {table_, label_});
    if (const model::RecordModel* of_study = as_record_model(*fitted, input_)) {
      if (out) fmt::print(stderr, "note: {}\n", of_study->write_predictions(input_, out->draft()));
    } else {
      model::share_rows(shared.stage.ranks(), *fitted, [&](const model::Model& on_all_ranks) {
        const data::Table table = data::read_table(table_, {.features = fitted->features()});
        model::write_predictions(on_all_ranks, table, out->draft());
        const std::string outside = model::describe_rows_outside(*fitted, table);
        if (!outside.empty()) fmt::print(stderr, "note: {}\n", outside);
      });
    }
    if (!out) return;
    out->commit();
    const std::string& caveat = fitted->description().caveat;
    if (!caveat.empty()) fmt::print(stderr, "note: {}\n", caveat);
  }

 private:
  std::filesystem::path model_;
  model::Bedside input_;  // Its path may be a table's.
  std::filesystem::path& table_ = input_.record;
  std::string label_;
  std::filesystem::path out_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace titrate::cli
