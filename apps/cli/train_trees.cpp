#include "apps/cli/models.h"
#include "model/trees.h"
#include "trees/boosting.h"

namespace titrate::cli {
namespace {

constexpr int kMostMembers = 100;
constexpr Range kPart = {.low = 0, .high = 1, .low_excluded = true};

class TrainTrees : public Command {
 public:
  Usage usage() override {
    model::TreesSettings& own = settings_;
    return {
        "train trees", "Fit boosted trees, stored in XGBoost's format",
        "titrate train trees a.csv --label died --out model\n\n"
        "Every column but 'id', 'step' and the label is a feature, and may have gaps. With 'id' and 'step',\n"
        "each row sees summaries of its id's history. Settings left out follow from the table.",
        training_.flags(
            "TABLE",
            {option("--label", "A", labels_, "The column to predict").required(),
             choice("--loss", loss_, {"logistic", "squared"}, "For labels of 0 and 1, or for any numbers"),
             option("--rounds", "N", own.rounds, "Trees to grow, at most", between(1, trees::kMaxRounds)),
             option("--depth", "N", own.depth, "Splits from the root to a leaf, at most", between(1, trees::kMaxDepth)),
             option("--learning-rate", "X", own.learning_rate, "What each leaf is multiplied by", kPart),
             option("--validation", "X", own.validation,
                    "The share of ids held out to stop early; with 0, every round runs", kShare),
             option("--patience", "N", own.patience, "Rounds without progress before it stops",
                    between(1, trees::kMaxRounds)),
             option("--ensemble", "N", own.members, "Forests to average, each holding out other ids",
                    between(1, kMostMembers)),
             option("--lambda", "X", own.lambda, "The L2 penalty on leaves", at_least(0)),
             option("--alpha", "X", own.alpha, "The L1 penalty on leaves", at_least(0)),
             option("--gamma", "X", own.gamma, "The least gain of a split", at_least(0)),
             option("--min-child-weight", "X", own.min_child_weight, "The least sum of Hessians in a leaf",
                    at_least(0)),
             option("--row-share", "X", own.row_share, "The share of rows that each tree sees", kPart),
             option("--column-share", "X", own.column_share, "The share of columns that each tree sees", kPart),
             option("--positive-weight", "X", own.positive_weight,
                    "How much a row labelled 1 counts; risks are corrected for it", above(0)),
             option("--bins", "N", own.bins, "Bins a column, one of them for gaps", between(3, trees::kMaxBins))}),
        Scale::resumable};
  }

  void run(const SharedFlags& shared) override {
    settings_.paper = training_.paper();
    settings_.squared_error = loss_ == "squared";
    const auto fit = [&](const data::Table& table, const model::Context& context) {
      return model::fit_trees(table, settings_, context);
    };
    training_.run(shared, {.labels = labels_, .numeric_labels = settings_.squared_error}, fit);
  }

 private:
  Training training_;
  std::vector<std::string> labels_;
  std::string loss_ = "logistic";
  model::TreesSettings settings_;
};

}  // namespace

std::unique_ptr<Command> train_trees_command() { return std::make_unique<TrainTrees>(); }

}  // namespace titrate::cli
