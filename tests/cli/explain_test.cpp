// explain from end to end, against Shapley values worked out from what predict writes.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/random.h"
#include "model/background.h"
#include "model/explanation.h"
#include "model/split.h"
#include "tests/cli/program.h"
#include "tests/explain/brute_force.h"

namespace titrate::cli {
namespace {

using testing::ElementsAre;
using Sequence = Cells;  // [steps, features]

Sequence random_sequence(Random& random, int steps, int width) {
  Sequence sequence(steps);
  for (std::vector<std::string>& row : sequence) {
    for (int c = 0; c < width; ++c) row.push_back(random.below(6) == 0 ? "" : fmt::format("{:.3f}", random.normal()));
  }
  return sequence;
}

// With features x0, x1, ..., and columns `y`, `action` and `reward` that depend on the first three.
std::string table_of(const std::vector<Sequence>& sequences) {
  std::string text = "id,step,y,action,reward";
  for (size_t c = 0; c < sequences[0][0].size(); ++c) text += fmt::format(",x{}", c);
  for (size_t id = 0; id < sequences.size(); ++id) {
    double sum = 0;
    for (size_t step = 0; step < sequences[id].size(); ++step) {
      const std::vector<std::string>& row = sequences[id][step];
      const auto x = [&](int c) { return row[c].empty() ? 1 : std::stod(row[c]); };
      sum += x(0) + x(1) * x(2) - x(1);
      text += fmt::format("\n{},{},{:d},{},{},{}", id, step, sum + 2 * std::sin(id) > 0, (id + step) % 2,
                          x(0) * x(1) * x(2), fmt::join(row, ","));
    }
  }
  return text + "\n";
}

class Explain : public ProgramTest {
 protected:
  std::vector<Sequence> random_sequences(int count, int steps, int width) {
    std::vector<Sequence> sequences(count);
    for (Sequence& sequence : sequences) sequence = random_sequence(random_, steps, width);
    return sequences;
  }

  void train(const std::string& kind, int width) {
    write("train.csv", table_of(random_sequences(200, 3, width)));
    const char* flags = kind == "cql" ? "--steps 200 --ignore y" : "--label y --ignore action,reward";
    succeed(fmt::format("train {} train.csv {} --out m --force {}", kind, flags,
                        kind == "transformer" ? "--epochs 4" : ""));
  }

  // Every mix of `sequence` with each of `background`, by coalition of groups.
  void predict_mixes(const Sequence& sequence, const std::vector<Sequence>& background,
                     const std::vector<int>& groups) {
    std::vector<Sequence> mixes;
    for (int coalition = 0; coalition < 2 << std::ranges::max(groups); ++coalition) {
      for (const Sequence& other : background) {
        Sequence& mix = mixes.emplace_back(sequence);
        for (size_t step = 0; step < mix.size(); ++step) {
          for (size_t c = 0; c < groups.size(); ++c) {
            if ((coalition >> groups[c] & 1) == 0) mix[step][c] = other[std::min(step, other.size() - 1)][c];
          }
        }
      }
    }
    write("mixes.csv", table_of(mixes));
    succeed("predict m mixes.csv --out mixed.csv --force");
  }

  void expect_brute_force(const Sequence& sequence, const std::vector<Sequence>& background,
                          const std::vector<int>& groups, const std::string& flags = "") {
    write("rows.csv", table_of({sequence}));
    write("background.csv", table_of(background));
    succeed("explain m rows.csv --background background.csv --out e.csv --force " + flags);
    predict_mixes(sequence, background, groups);
    const Cells mixed = read_cells("mixed.csv");
    const Cells found = read_cells("e.csv");
    const auto outputs =
        std::ranges::count_if(mixed[0], [](const auto& name) { return name == "y" || name[0] == 'q'; });
    ASSERT_EQ(found.size(), 1 + sequence.size() * outputs);
    double largest = 0;
    for (const std::vector<std::string>& line : std::span(found).subspan(1)) {
      const size_t column = std::ranges::find(mixed[0], line[2]) - mixed[0].begin();
      std::vector<double> worth(2 << std::ranges::max(groups));
      for (size_t mix = 0; mix < worth.size() * background.size(); ++mix) {
        const size_t row = 1 + mix * sequence.size() + std::stoi(line[1]);
        worth[mix / background.size()] += std::stod(mixed[row][column]) / background.size();
      }
      std::vector<double> expected = explain::shapley_values(worth);
      largest = std::max({largest, std::ranges::max(expected), -std::ranges::min(expected)});
      expected.insert(expected.begin(), {worth.front(), worth.back()});
      std::vector<double> written;
      for (const std::string& cell : std::span(line).subspan(3)) written.push_back(std::stod(cell));
      EXPECT_THAT(written, testing::Pointwise(testing::DoubleNear(2e-6), expected));
    }
    EXPECT_GT(largest, 0.01);
  }

  Random random_{1};
};

TEST_F(Explain, EqualsBruteForceForAQNetwork) {
  train("cql", 8);
  expect_brute_force(random_sequence(random_, 2, 8), random_sequences(3, 1, 8), {0, 1, 2, 3, 4, 5, 6, 7});
  EXPECT_THAT(read_cells("e.csv")[0], ElementsAre("id", "step", "output", "base", "prediction", "x0", "x1", "x2", "x3",
                                                  "x4", "x5", "x6", "x7"));
}

TEST_F(Explain, EqualsBruteForceByVariableAndByGroupInSequences) {
  for (const char* kind : {"transformer", "lasso"}) {
    SCOPED_TRACE(kind);
    train(kind, 5);
    const std::vector<Sequence> background = {random_sequence(random_, 2, 5), random_sequence(random_, 6, 5)};
    expect_brute_force(random_sequence(random_, 4, 5), background, {0, 1, 2, 3, 4});
    expect_brute_force(random_sequence(random_, 4, 5), background, {0, 1, 2, 1, 2}, "--groups odd=x3+X1,even=x2+x4*");
    EXPECT_THAT(read_cells("e.csv")[0], ElementsAre("id", "step", "output", "base", "prediction", "x0", "odd", "even"));
  }
}

TEST_F(Explain, SampledValuesAddUpToPredictsInTheTablesOrderAtAnyThreadCount) {
  for (const char* kind : {"transformer", "lasso", "cql"}) {
    SCOPED_TRACE(kind);
    train(kind, 14);
    write("rows.csv", table_of(random_sequences(21, 3, 14)));
    Cells rows = read_cells("rows.csv");
    random_.shuffle(std::span(rows).subspan(1));
    std::string shuffled;
    for (std::vector<std::string>& row : rows) {
      row.resize(rows[0].size());
      shuffled += fmt::format("{}\n", fmt::join(row, ","));
    }
    write("rows.csv", shuffled);
    std::set<std::string> results;
    for (const int threads : {1, 2, 5}) {
      succeed(fmt::format("explain m rows.csv --samples 40 --threads {} --out e.csv --force", threads));
      results.insert(read("e.csv"));
    }
    EXPECT_EQ(results.size(), 1);

    succeed("predict m rows.csv --out p.csv --force");
    const Cells predicted = read_cells("p.csv");
    const Cells found = read_cells("e.csv");
    const size_t outputs = (found.size() - 1) / 63;
    ASSERT_EQ(outputs, kind == std::string("cql") ? 2 : 1);
    for (size_t at = 0; at + 1 < found.size(); ++at) {
      const std::vector<std::string>& line = found[1 + at];
      const std::vector<std::string>& row = predicted[1 + at / outputs];
      const size_t column = row.size() - 1 - outputs + at % outputs;
      double sum = std::stod(line[3]);
      for (const std::string& cell : std::span(line).subspan(5)) sum += std::stod(cell);
      EXPECT_THAT(std::span(line).first(3), ElementsAre(row[0], row[1], predicted[0][column]));
      EXPECT_NEAR(std::stod(line[4]), std::stod(row[column]), 1e-6);
      EXPECT_NEAR(sum, std::stod(line[4]), 1e-6);
    }
  }
}

// Gives the first feature as each prediction, and notes the most rows that it was handed at once.
struct EchoExplainer : model::Explainer {
  std::vector<float> explain(const model::Rows& rows) override {
    most_rows = std::max(most_rows, rows.count());
    const int cells = kFirstGroup + rows.width;
    std::vector<float> found(rows.count() * cells);
    for (int64_t row = 0; row < rows.count(); ++row) found[row * cells + kPrediction] = rows.row(row)[0];
    return found;
  }
  std::string method() const override { return "echo"; }

  int64_t most_rows = 0;
};

TEST_F(Explain, HoldsNoMoreExplanationsForALongerTableOfInterleavedSequences) {
  train("transformer", 62);
  const std::unique_ptr<model::Model> fitted = model::load_model(path("m"));
  std::set<int64_t> most_rows;
  for (const int ids : {5'000, 15'000}) {
    std::string text = fmt::format("id,step,{}\n", fmt::join(fitted->features(), ","));
    for (int row = 0; row < 2 * ids; ++row) text += fmt::format("{},{},{}{:,<61}\n", row % ids, row / ids, row, "");
    write("rows.csv", text);
    EchoExplainer echo;
    model::write_explanations(*fitted, echo, model::FeatureGroups(fitted->features()),
                              data::read_table(path("rows.csv")), path("e.csv"), path(""), nullptr);
    most_rows.insert(echo.most_rows);
    const data::Table found = data::read_table(path("e.csv"), {.features = std::vector<std::string>{"prediction"}});
    ASSERT_EQ(found.rows, 2 * ids);
    for (int row = 0; row < 2 * ids; ++row) ASSERT_EQ(found.features[row], row);
  }
  EXPECT_EQ(most_rows.size(), 1);
}

TEST_F(Explain, RefusesBadSettingsAndLeavesNothing) {
  train("lasso", 62);
  const std::string start = "explain m train.csv --out e.csv ";
  expect_refusal(start + "--samples 20", {"62 features", "the least that will do is 124"});
  expect_refusal(start + "--groups x1", {"NAME=A+B"});
  expect_refusal(start + "--groups a=x1+age", {"'age'", "no feature"});
  expect_refusal(start + "--groups a=x1,b=x1+x2", {"'x1' is in two groups"});
  expect_refusal(start + "--groups x3=x1+x2", {"'x3'", "another"});
  write("narrow.csv", "x0\n1\n");
  expect_refusal(start + "--background narrow.csv", {"narrow.csv", "x1"});
  expect_refusal("explain m narrow.csv --out train.csv --background train.csv --force", {"train.csv"});

  std::string manifest = read("m/model.json");
  write("m/model.json", manifest.replace(manifest.find("\"starts\": [") + 11, 0, "9,"));
  expect_refusal(start, {"model.json", "background.starts"});
  write("m/model.json", manifest.replace(manifest.find("\"background\""), 2, "\"_"));
  expect_refusal(start, {"--background"});
}

TEST_F(Explain, AFeatureNamedLikeAColumnOfTheResultIsRenamed) {
  write("t.csv", "y,base,feature_base\n0,1,2\n1,2,1\n0,0,3\n1,3,3\n");
  succeed("train lasso t.csv --label y --out m");
  succeed("explain m t.csv --out e.csv");
  EXPECT_THAT(read_cells("e.csv")[0],
              ElementsAre("output", "base", "prediction", "feature_feature_base", "feature_base"));
}

TEST_F(Explain, TheSummaryHoldsNoRowAndNothingThatFewIdsHave) {
  std::vector<Sequence> sequences = random_sequences(200, 4, 5);
  sequences[0] = random_sequence(random_, 300, 5);
  for (size_t id = 0; id < sequences.size(); ++id) {
    for (size_t step = 0; step < sequences[id].size(); ++step) {
      sequences[id][step][3] = id < model::kLeastIdsBehindAValue - 1 ? "77" : "";
      if ((id + step) % 2 == 0) sequences[id][step][4] = "";
    }
  }
  write("t.csv", table_of(sequences));
  const data::Table table = data::read_table(path("t.csv"), {.ignored = {"y", "action", "reward"}});
  const std::set<float> cells = [&] {
    std::set<float> present;
    for (const float value : table.features) present.insert(std::isnan(value) ? 77 : value);
    return present;
  }();
  EXPECT_EQ(model::summarize_rows(table).starts.size(), 1 + 8);
  const model::BackgroundSummary by_sequence = model::summarize_sequences(table);
  EXPECT_THAT(by_sequence.starts, ElementsAre(0, 4, 8, 12, 16));
  for (const model::BackgroundSummary& summary : {model::summarize_rows(table), by_sequence}) {
    for (size_t at = 0; at < summary.values.size(); at += 5) {
      EXPECT_TRUE(std::isnan(summary.values[at + 3]));
      const auto is_a_cell = [&](float value) { return !std::isnan(value) && cells.contains(value); };
      EXPECT_LE(std::ranges::count_if(std::span(summary.values).subspan(at, 5), is_a_cell), 1);  // By chance.
    }
  }
  int measured = 0;  // The table has x4 at 5 steps in 12.
  for (int row = 0; row < 16; ++row) measured += std::isnan(by_sequence.values[row * 5 + 4]) ? 0 : 1;
  EXPECT_NEAR(measured, 16 * 5.0 / 12, 2);
}

}  // namespace
}  // namespace titrate::cli
