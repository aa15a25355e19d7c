#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <omp.h>
#include <titrate.h>

#include <cmath>
#include <filesystem>
#include <limits>
#include <memory>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "data/table.h"

namespace titrate {
namespace {

namespace fs = std::filesystem;
using testing::Each;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

using Handle = std::unique_ptr<titrate_model, decltype(&titrate_free)>;

fs::path fixture(const std::string& kind) { return fs::path(TITRATE_FIXTURES) / "models" / ("1-" + kind); }

Handle load(const std::string& kind, int threads = 1) {
  titrate_model* model = nullptr;
  EXPECT_EQ(titrate_load((fixture(kind) / "model").c_str(), threads, &model), TITRATE_OK) << titrate_last_error();
  return {model, titrate_free};
}

std::vector<std::string> names(const Handle& model, decltype(&titrate_feature_name) name_at) {
  std::vector<std::string> found;
  while (const char* name = name_at(model.get(), std::ssize(found))) found.emplace_back(name);
  return found;
}

struct Batch {
  std::vector<float> values;
  std::vector<int64_t> lengths;
  std::vector<int32_t> steps;

  titrate_rows rows() const {
    const int64_t count = std::ssize(steps);
    return {values.data(), count, std::ssize(values) / count, std::ssize(lengths), lengths.data(), steps.data()};
  }
};

// A fixture's rows lie sequence by sequence.
Batch read_batch(const fs::path& file, const std::vector<std::string>& columns) {
  const data::Table table = data::read_table(file, {.features = columns});
  Batch batch{.values = {table.features.data(), table.features.data() + table.rows * table.width()},
              .steps = table.step};
  for (int64_t row = 0; row < table.rows; ++row) {
    if (row == 0 || table.id[row] != table.id[row - 1]) batch.lengths.push_back(0);
    ++batch.lengths.back();
  }
  return batch;
}

Batch random_batch(const Handle& model, int sequences, unsigned seed) {
  std::mt19937 random(seed);
  Batch batch;
  for (int sequence = 0; sequence < sequences; ++sequence) {
    batch.lengths.push_back(1 + random() % 9);
    for (int32_t at = 0, step = 0; at < batch.lengths.back(); ++at, step += 1 + random() % 2) {
      batch.steps.push_back(step);
    }
  }
  batch.values.resize(batch.steps.size() * titrate_feature_count(model.get()));
  for (float& value : batch.values) value = random() % 5 == 0 ? NAN : static_cast<float>(random() % 1000) / 10;
  return batch;
}

std::vector<float> predict(const Handle& model, const titrate_rows& rows) {
  std::vector<float> outputs(rows.count * titrate_output_count(model.get()));
  EXPECT_EQ(titrate_predict(model.get(), &rows, outputs.data(), std::ssize(outputs)), TITRATE_OK)
      << titrate_last_error();
  return outputs;
}

std::vector<float> explain(const Handle& model, const titrate_rows& rows, const titrate_explain_options& options) {
  std::vector<float> cells(rows.count * titrate_output_count(model.get()) * (2 + rows.width));
  EXPECT_EQ(titrate_explain(model.get(), &rows, &options, cells.data(), std::ssize(cells)), TITRATE_OK)
      << titrate_last_error();
  return cells;
}

class EachKind : public testing::TestWithParam<std::string> {
 protected:
  Handle model_ = load(GetParam());
};

INSTANTIATE_TEST_SUITE_P(C, EachKind, testing::Values("cql", "fqe", "lasso", "sarsa", "transformer", "trees"),
                         [](const auto& kind) { return kind.param; });

TEST_P(EachKind, PredictsWhatTheCommandWroteWhenTheModelWasMade) {
  EXPECT_EQ(titrate_kind(model_.get()), GetParam());
  const Batch input = read_batch(fixture(GetParam()) / "input.csv", names(model_, titrate_feature_name));
  const fs::path expected = fixture(GetParam()) / "expected.csv";
  const titrate_rows rows = input.rows();
  const std::vector<std::string> outputs = names(model_, titrate_output_name);
  // Instruction sets add in different orders.
  EXPECT_THAT(predict(model_, rows), Pointwise(FloatNear(1e-5F), read_batch(expected, outputs).values));

  std::vector<int32_t> actions(rows.count);
  const titrate_status status = titrate_act(model_.get(), &rows, actions.data(), rows.count);
  ASSERT_EQ(status, outputs[0] == "q_0" ? TITRATE_OK : TITRATE_MISUSE);
  if (status != TITRATE_OK) return;
  EXPECT_EQ(std::vector<float>(actions.begin(), actions.end()), read_batch(expected, {"action"}).values);
}

TEST_P(EachKind, GivesASequenceAloneTheBitsThatItHasInABatchOnOtherThreads) {
  const Batch batch = random_batch(model_, 60, /*seed=*/1);
  const Handle threaded = load(GetParam(), 3);
  std::vector<float> singly;
  titrate_rows one = batch.rows();
  one.sequences = 1;
  for (const int64_t& length : batch.lengths) {
    one.count = length;
    one.lengths = &length;
    singly.append_range(predict(threaded, one));
    one.values += length * one.width;
    one.steps += length;
  }
  EXPECT_EQ(singly, predict(model_, batch.rows()));
}

TEST_P(EachKind, ExplanationsAddUpToThePredictions) {
  const Batch batch = random_batch(model_, 4, /*seed=*/2);
  const Batch others = random_batch(model_, 3, /*seed=*/3);
  const titrate_rows background = others.rows();
  const std::vector<float> predictions = predict(model_, batch.rows());
  const std::vector<float> cells = explain(model_, batch.rows(), {.background = &background});
  const int64_t size = 2 + background.width;
  for (size_t at = 0; at < predictions.size(); ++at) {
    const float* own = &cells[at * size];
    EXPECT_NEAR(std::accumulate(own + 2, own + size, own[0]), own[1], 1e-4);
    EXPECT_NEAR(GetParam() == "trees" ? 1 / (1 + std::exp(-own[1])) : own[1], predictions[at], 1e-5);
  }
}

TEST_P(EachKind, ServesManyThreadsAtOnceEachWithItsOwnError) {
  const Batch batch = random_batch(model_, 3, /*seed=*/4);
  const titrate_rows rows = batch.rows();
  const std::vector<float> predictions = predict(model_, rows);
  const std::vector<float> explanations = explain(model_, rows, {.background = &rows});
  const Handle shared = load(GetParam());  // Whatever a first call sets up is then raced for.
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&, thread] {
      for (int round = 0; round < 10; ++round) {
        titrate_rows wrong = rows;
        wrong.width = 100 + thread;
        EXPECT_EQ(titrate_predict(shared.get(), &wrong, nullptr, 0), TITRATE_MISUSE);
        EXPECT_EQ(explain(shared, rows, {.background = &rows}), explanations);
        EXPECT_EQ(predict(shared, rows), predictions);
        EXPECT_THAT(titrate_last_error(), HasSubstr(std::to_string(wrong.width)));
      }
    });
  }
}

TEST(CInterface, AFeatureThatAloneDiffersFromTheBackgroundTakesTheWholeDifference) {
  const Handle model = load("cql");
  const std::vector<float> ours = {60, 1, 9};
  const std::vector<float> theirs = {85, 1, 9};
  const titrate_rows rows = {ours.data(), 1, 3};
  const titrate_rows background = {theirs.data(), 1, 3};
  const float base = predict(model, background)[0];
  const float prediction = predict(model, rows)[0];
  ASSERT_GT(std::abs(prediction - base), 1e-3);
  std::vector<float> cells = explain(model, rows, {.background = &background});
  cells.resize(5);
  EXPECT_THAT(cells, Pointwise(FloatNear(1e-6F), std::vector<float>{base, prediction, prediction - base, 0, 0}));
}

TEST(CInterface, RefusesBadRowsByNameAndWritesNothing) {
  const Handle model = load("transformer");
  const Batch good = {std::vector<float>(12, 50), {2, 1}, {0, 1, 0}};
  const auto expect = [&](titrate_status status, const char* phrase, const auto& spoil, int64_t capacity = 3) {
    Batch batch = good;
    titrate_rows rows = batch.rows();
    spoil(rows, batch);
    std::vector<float> outputs(3, -1);
    EXPECT_EQ(titrate_predict(model.get(), &rows, outputs.data(), capacity), status) << phrase;
    EXPECT_THAT(titrate_last_error(), HasSubstr(phrase));
    EXPECT_THAT(outputs, Each(-1));
  };
  using Rows = titrate_rows;
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  expect(TITRATE_MISUSE, "the model has 4 features", [](Rows& rows, Batch&) { rows.width = 3; });
  expect(TITRATE_MISUSE, "`values` is NULL", [](Rows& rows, Batch&) { rows.values = nullptr; });
  expect(TITRATE_MISUSE, "`lengths` is NULL", [](Rows& rows, Batch&) { rows.lengths = nullptr; });
  expect(TITRATE_MISUSE, "`count` must", [](Rows& rows, Batch&) { rows.count = -1; });
  expect(TITRATE_MISUSE, "`count` must", [](Rows& rows, Batch&) { rows.count = kHuge; });
  expect(TITRATE_MISUSE, "`sequences` must", [](Rows& rows, Batch&) { rows.sequences = -1; });
  expect(TITRATE_MISUSE, "learnt from sequences", [](Rows& rows, Batch&) { rows.sequences = 0; });
  for (const int64_t length : {int64_t{-1}, int64_t{0}, int64_t{1}, int64_t{3}, kHuge}) {
    expect(TITRATE_MISUSE, "add up to `count`", [&](Rows&, Batch& batch) { batch.lengths[0] = length; });
  }
  expect(TITRATE_MISUSE, "`capacity` is 2", [](Rows&, Batch&) {}, 2);
  expect(TITRATE_BAD_INPUT, "row 1: 'heart_rate' is infinite", [](Rows&, Batch& batch) { batch.values[5] = INFINITY; });
  expect(TITRATE_BAD_INPUT, "row 1: the step is 0", [](Rows&, Batch& batch) { batch.steps[1] = 0; });
  expect(TITRATE_BAD_INPUT, "row 2: the step is -1", [](Rows&, Batch& batch) { batch.steps[2] = -1; });
}

TEST(CInterface, TakesNullsAndNoRows) {
  const Handle model = load("cql");
  const titrate_rows none = {.width = 3};
  EXPECT_EQ(titrate_predict(model.get(), &none, nullptr, 0), TITRATE_OK);
  EXPECT_EQ(titrate_predict(nullptr, &none, nullptr, 0), TITRATE_MISUSE);
  EXPECT_EQ(titrate_act(model.get(), nullptr, nullptr, 0), TITRATE_MISUSE);
  EXPECT_EQ(titrate_explain(nullptr, nullptr, nullptr, nullptr, 0), TITRATE_MISUSE);
  EXPECT_EQ(titrate_feature_count(nullptr), 0);
  EXPECT_EQ(titrate_output_name(model.get(), -1), nullptr);
  EXPECT_EQ(titrate_caveat(nullptr), nullptr);
  titrate_free(nullptr);
}

TEST(CInterface, AFailedLoadNamesTheFileAndLeavesNull) {
  const Handle other = load("cql");
  for (const fs::path& path : {fixture("absent"), fixture("cql"), fixture("cql") / "input.csv"}) {
    titrate_model* model = other.get();
    EXPECT_EQ(titrate_load(path.c_str(), 1, &model), TITRATE_BAD_INPUT);
    EXPECT_EQ(model, nullptr);
    EXPECT_THAT(titrate_last_error(), HasSubstr(path.string()));
  }
  titrate_model* model = nullptr;
  EXPECT_EQ(titrate_load(nullptr, 1, &model), TITRATE_MISUSE);
  EXPECT_EQ(titrate_load((fixture("cql") / "model").c_str(), 0, &model), TITRATE_MISUSE);
  EXPECT_EQ(titrate_load("model", 1, nullptr), TITRATE_MISUSE);
}

TEST(CInterface, LeavesTheCallersOpenMpSettingAlone) {
  omp_set_num_threads(5);
  const Handle model = load("cql");
  predict(model, random_batch(model, 2, /*seed=*/5).rows());
  EXPECT_EQ(omp_get_max_threads(), 5);
}

}  // namespace
}  // namespace titrate
