// Trains a transformer on simulated stays, stores it in FOLDER/model, and scores the stored model on other stays.

#include <cstdio>
#include <exception>
#include <filesystem>
#include <print>

#include "data/toy_tables.h"
#include "model/transformer.h"

namespace {

constexpr double kLeastAuroc = 0.7;

double train_and_score(const std::filesystem::path& folder) {
  using namespace titrate;
  std::filesystem::create_directories(folder / "model");
  data::write_toy_risk_table(folder / "train.csv", 1000, /*seed=*/1);
  data::write_toy_risk_table(folder / "test.csv", 1000, /*seed=*/2);

  const data::Table table = data::read_table(folder / "train.csv", {.labels = {"died"}});
  model::save_model(*model::fit_transformer(table, {.epochs = 10, .members = 1}, {}), folder / "model");

  const auto stored = model::load_model(folder / "model");
  const model::Json scores = stored->evaluate(data::read_table(folder / "test.csv", stored->evaluation_request()), {});
  return model::Field(scores, "the scores")["auroc"]["value"].number();
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2 || std::filesystem::exists(words[1])) throw std::invalid_argument("name a folder to create");
  const double auroc = train_and_score(words[1]);
  std::println("AUROC {:.3f}", auroc);
  return auroc >= kLeastAuroc ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "train: %s\n", error.what());
  return 1;
}
