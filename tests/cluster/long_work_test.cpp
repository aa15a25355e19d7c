// Ranks and checkpoints within one process, where a thread stands for a rank.

#include "base/long_work.h"

#include <gmock/gmock.h>

#include <barrier>
#include <cmath>
#include <thread>

#include "base/checkpoint.h"
#include "base/parallel.h"
#include "nn/transformer_training.h"
#include "tests/cli/program.h"
#include "tests/tensor/support.h"

namespace titrate {
namespace {

class ThreadLink final : public Ranks::Link {
 public:
  struct Board {
    explicit Board(int ranks) : barrier(ranks), notes(ranks), groups(ranks) {}
    std::barrier<> barrier;
    std::vector<std::string> notes;
    std::vector<std::shared_ptr<Board>> groups;
  };

  ThreadLink(std::shared_ptr<Board> board, int rank) : board_(std::move(board)), rank_(rank) {}

  int rank() const override { return rank_; }
  int count() const override { return static_cast<int>(board_->notes.size()); }

  std::vector<std::string> exchange(std::string_view own) override {
    board_->notes[rank_] = own;
    board_->barrier.arrive_and_wait();
    std::vector<std::string> all = board_->notes;
    board_->barrier.arrive_and_wait();
    return all;
  }

  bool any(bool own) override { return std::ranges::contains(exchange(own ? "yes" : ""), "yes"); }

  void sum(std::span<float> values) override {
    const std::vector<std::string> all = exchange(to_bytes(std::vector(values.begin(), values.end())));
    std::ranges::fill(values, 0);
    for (const std::string& bytes : all) {
      std::ranges::transform(values, from_bytes<std::vector<float>>(bytes), values.begin(), std::plus());
    }
  }

  std::shared_ptr<Link> split(int group) override {
    const std::string name = std::to_string(group);
    const std::vector<std::string> all = exchange(name);
    const auto place = static_cast<int>(std::count(all.begin(), all.begin() + rank_, name));
    if (place == 0) board_->groups[group] = std::make_shared<Board>(std::ranges::count(all, name));
    board_->barrier.arrive_and_wait();
    return std::make_shared<ThreadLink>(board_->groups[group], place);
  }

 private:
  std::shared_ptr<Board> board_;
  int rank_;
};

void on_ranks(int count, const std::function<void(const Ranks&)>& work) {
  const auto board = std::make_shared<ThreadLink::Board>(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int rank = 0; rank < count; ++rank) {
    threads.emplace_back([&, rank] {
      set_thread_count(1);
      work(Ranks(std::make_shared<ThreadLink>(board, rank)));
    });
  }
}

TEST(ShareOut, EachTaskRunsInOneGroupAndEveryRankGetsEveryResult) {
  for (int ranks = 1; ranks <= 5; ++ranks) {
    for (int tasks = 1; tasks <= 7; ++tasks) {
      const int group_size = std::max(ranks / tasks, 1);
      std::vector<std::pair<int64_t, float>> expected(tasks);
      for (int task = 0; task < tasks; ++task) expected[task] = {task, group_size};
      std::atomic<int> calls = 0;
      on_ranks(ranks, [&](const Ranks& all) {
        const auto count_the_group = [&](const Turn& turn) {
          ++calls;
          float size = 1;
          turn.stage.ranks().sum({&size, 1});
          return std::pair(turn.task, size);
        };
        EXPECT_EQ(share_out(Stage(all, nullptr), tasks, {.in_groups = true}, count_the_group), expected);
      });
      EXPECT_EQ(calls, tasks * group_size);
    }
  }
}

using Stops = cli::ProgramTest;

// Two stages of five tasks, each a loop of six steps.
TEST_F(Stops, NoStepIsLostOrRepeatedWhereverARunStopsAndHoweverManyRanksGoOn) {
  constexpr int kSteps = 2 * 5 * 6;
  std::atomic<bool> stop = false;
  std::atomic<int> steps = 0;
  int stop_at = -1;
  const auto run = [&](const Stage& stage) {
    uint64_t seed = 0;
    for (int part = 0; part < 2; ++part) {
      const auto draw = [&](const Turn& turn) {
        uint64_t value = seed + turn.task;
        int step = 0;
        ResumableLoop loop(turn.stage, [&](Archive& archive) { archive(step, value); });
        for (; step < 6; ++step) {
          loop.pause();
          value = Random(value).bits();
          if (++steps == stop_at) stop = true;
        }
        loop.finish();
        return value;
      };
      for (const uint64_t value : share_out(stage, 5, {}, draw)) seed = Random(seed, value).bits();
    }
    return seed;
  };
  const uint64_t expected = run({});
  for (stop_at = 1; stop_at < kSteps - 12; ++stop_at) {
    steps = 0;
    const auto stage_of = [&](const Ranks& ranks) {
      return Stage(ranks,
                   std::make_shared<Checkpoint>(Checkpoint::Settings{.folder = path(std::to_string(stop_at)),
                                                                     .identity = [] { return Checkpoint::Identity(); },
                                                                     .resume = true,
                                                                     .interval = std::chrono::hours(1),
                                                                     .stop = &stop}));
    };
    on_ranks(1 + stop_at % 2, [&](const Ranks& ranks) { EXPECT_THROW(run(stage_of(ranks)), Stopped); });
    stop = false;
    on_ranks(1 + stop_at % 3, [&](const Ranks& ranks) { EXPECT_EQ(run(stage_of(ranks)), expected); });
    EXPECT_EQ(steps, kSteps) << stop_at;
  }
}

// With dropout, class weights, gaps in the labels, and last batches that leave a rank with nothing.
TEST(DataParallel, RanksTrainAsOneDoesAlsoWhereStepsAreReplayed) {
  const nn::TransformerShape shape = {.inputs = 3,
                                      .outputs = 2,
                                      .positions = 40,
                                      .projection = 6,
                                      .heads = 3,
                                      .head_size = 4,
                                      .feed_forward = 7,
                                      .head = {6}};
  nn::Sequences data = {.inputs = shape.inputs, .outputs = shape.outputs};
  for (int sequence = 0; sequence < 15; ++sequence) data.starts.push_back(data.starts.back() + 1 + sequence * 29 % 40);
  data.features = test::uniform_values(data.rows() * shape.inputs, 1);
  data.labels = test::uniform_values(data.rows() * shape.outputs, 2);
  for (float& label : data.labels) label = label > -0.5F ? static_cast<float>(label > 0.5F) : NAN;
  const nn::TransformerTraining settings = {.epochs = 3,
                                            .batch = 7,
                                            .rate = {.peak = 1e-2F},
                                            .input_dropout = 0.1F,
                                            .balance_classes = true,
                                            .averaged_steps = 4};
  const auto logits = [&](const nn::Weights& weights) {
    return nn::TransformerPredictor(tensor::cpu_device(), shape, weights).logits(data);
  };
  const nn::TrainedTransformer alone = nn::train_transformer(tensor::cpu_device(), shape, settings, data, data);
  for (const bool replayed : {false, true}) {
    for (const int count : {2, 3, 9}) {
      on_ranks(count, [&](const Ranks& ranks) {
        nn::TransformerTraining shared = settings;
        shared.stage = Stage(ranks, nullptr);
        const nn::TrainedTransformer together = nn::train_transformer(
            replayed ? test::recording_device() : tensor::cpu_device(), shape, shared, data, data);
        EXPECT_LT(test::largest_difference(logits(together.weights), logits(alone.weights)), 1e-4);
        EXPECT_NEAR(together.history.rounds[2].training_loss, alone.history.rounds[2].training_loss, 1e-5);
        EXPECT_NEAR(*together.history.rounds[2].validation_loss, *alone.history.rounds[2].validation_loss, 1e-5);
      });
    }
  }
}

TEST(Archive, ReadsBackWhatItWroteAndRefusesEveryShorterOrLongerForm) {
  using Value = std::vector<std::pair<std::string, std::optional<std::vector<double>>>>;
  const Value value = {
      {"a", std::vector{1.5, -0.25}}, {"", std::nullopt}, {std::string("\0b", 2), std::vector<double>()}};
  const std::string bytes = to_bytes(value);
  EXPECT_EQ(from_bytes<Value>(bytes), value);
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_THROW(from_bytes<Value>(bytes.substr(0, size)), InputError);
  EXPECT_THROW(from_bytes<Value>(bytes + "x"), InputError);
  EXPECT_THROW(from_bytes<Value>(std::string(16, '\xff')), InputError);
}

}  // namespace
}  // namespace titrate
