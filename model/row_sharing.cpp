#include "model/row_sharing.h"

#include <algorithm>

#include "base/archive.h"

namespace titrate::model {
namespace {

// The same number of values for each row, in the order of rows.values.
using RowFunction = std::function<std::vector<float>(const Rows&)>;

// Each rank gets a copy of what is dealt at once.
constexpr int64_t kMostValuesADeal = int64_t{1} << 22;

// Whole sequences, end to end.
struct Hand {
  int width = 0;
  std::vector<float> values;
  std::vector<int32_t> steps;
  std::vector<int64_t> starts = {0};

  Hand() = default;
  Hand(const Rows& rows, int64_t begin, int64_t end) : width(rows.width) {
    for (int64_t sequence = begin; sequence < end; ++sequence) {
      for (int64_t place = rows.start(sequence); place < rows.start(sequence + 1); ++place) {
        values.insert(values.end(), rows.row(rows.row_at(place)), rows.row(rows.row_at(place)) + width);
        if (!rows.steps.empty()) steps.push_back(rows.steps[rows.row_at(place)]);
      }
      starts.push_back(rows.start(sequence + 1) - rows.start(begin));
    }
  }

  std::string play(const RowFunction& own) const {
    return to_bytes(values.empty() ? std::vector<float>() : own({values, width, starts, {}, steps}));
  }
};

void transfer(Archive& archive, Hand& hand) { archive(hand.width, hand.values, hand.steps, hand.starts); }

// The first sequence from `begin` on that starts at `place` or later.
int64_t sequence_at(const Rows& rows, int64_t begin, int64_t place) {
  while (begin < rows.sequences() && rows.start(begin) < place) ++begin;
  return begin;
}

std::vector<float> deal(const Ranks& ranks, const RowFunction& own, const Rows& rows) {
  std::vector<float> results;
  for (int64_t begin = 0; begin < rows.sequences();) {
    const int64_t first = rows.start(begin);
    const int64_t count = std::min(rows.count() - first, kMostValuesADeal / rows.width + 1);
    std::vector<int64_t> cuts = {begin};
    std::vector<std::string> hands(1);
    for (int rank = 0; rank < ranks.count(); ++rank) {
      cuts.push_back(sequence_at(rows, cuts.back(), first + count * (rank + 1) / ranks.count()));
      if (rank > 0) hands.push_back(to_bytes(Hand(rows, cuts[rank], cuts[rank + 1])));
    }
    ranks.broadcast(to_bytes(std::move(hands)));
    const std::vector<std::string> played = ranks.exchange(Hand(rows, cuts[0], cuts[1]).play(own));
    for (int rank = 0; rank < ranks.count(); ++rank) {
      const auto found = from_bytes<std::vector<float>>(played[rank]);
      const int64_t its_rows = rows.start(cuts[rank + 1]) - rows.start(cuts[rank]);
      if (its_rows == 0) continue;
      const int64_t width = std::ssize(found) / its_rows;
      results.resize(rows.count() * width);
      for (int64_t at = 0; at < its_rows; ++at) {
        std::copy_n(&found[at * width], width, &results[rows.row_at(rows.start(cuts[rank]) + at) * width]);
      }
    }
    begin = cuts.back();
  }
  return results;
}

class SharedModel final : public Model {
 public:
  SharedModel(const Model& own, const RowFunction& shared) : Model(own.description()), own_(own), shared_(shared) {}

  std::vector<float> predict(const Rows& rows) const override { return shared_(rows); }
  bool has_memory() const override { return own_.has_memory(); }
  bool needs_steps() const override { return own_.needs_steps(); }
  std::vector<int32_t> actions(const Rows& rows, std::span<const float> predictions) const override {
    return own_.actions(rows, predictions);
  }
  void store(ModelWriter& writer) const override { own_.store(writer); }

 private:
  const Model& own_;
  const RowFunction& shared_;
};

class SharedExplainer final : public Explainer {
 public:
  SharedExplainer(const Explainer& own, const RowFunction& shared, int ranks)
      : own_(own), shared_(shared), ranks_(ranks) {}

  std::vector<float> explain(const Rows& rows) override { return shared_(rows); }
  std::string method() const override { return own_.method(); }
  bool is_kernel_shap() const override { return own_.is_kernel_shap(); }
  int64_t sequences_a_call() const override {
    return std::min(own_.sequences_a_call(), std::numeric_limits<int64_t>::max() / ranks_) * ranks_;
  }

 private:
  const Explainer& own_;
  const RowFunction& shared_;
  int ranks_;
};

void lead_or_serve(const Ranks& ranks, const RowFunction& own, const std::function<void(const RowFunction&)>& lead) {
  if (ranks.first()) {
    lead([&](const Rows& rows) { return deal(ranks, own, rows); });
    ranks.broadcast("");
    return;
  }
  for (std::string hands; !(hands = ranks.broadcast("")).empty();) {
    ranks.exchange(from_bytes<Hand>(from_bytes<std::vector<std::string>>(hands)[ranks.rank()]).play(own));
  }
}

}  // namespace

void share_rows(const Ranks& ranks, const Model& own, const std::function<void(const Model&)>& lead) {
  if (ranks.count() == 1) return lead(own);
  const auto predict = [&](const Rows& rows) { return own.predict(rows); };
  lead_or_serve(ranks, predict, [&](const RowFunction& shared) { lead(SharedModel(own, shared)); });
}

void share_rows(const Ranks& ranks, Explainer& own, const std::function<void(Explainer&)>& lead) {
  if (ranks.count() == 1) return lead(own);
  const auto explain = [&](const Rows& rows) { return own.explain(rows); };
  lead_or_serve(ranks, explain, [&](const RowFunction& shared) {
    SharedExplainer explainer(own, shared, ranks.count());
    lead(explainer);
  });
}

}  // namespace titrate::model
