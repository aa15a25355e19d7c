#include "apps/nutrition/reasons.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <set>

#include "base/long_work.h"
#include "base/progress.h"
#include "base/random.h"
#include "model/row_sharing.h"

namespace titrate::nutrition {
namespace {

using Cells = std::vector<Cell>;  // Of one stay, by step.

std::vector<int32_t> candidates(const Findings& findings, uint64_t seed) {
  std::vector<int32_t> stays(findings.stays.size());
  std::ranges::iota(stays, 0);
  std::erase_if(stays, [&](int32_t stay) { return findings.stays[stay].part == Part::external; });
  Random(seed).shuffle(std::span(stays));
  std::ranges::stable_sort(stays, std::greater(), [&](int32_t stay) { return findings.stays[stay].part; });
  return stays;
}

std::vector<Cells> choose_cells(const Findings& findings, const Settings& settings, uint64_t seed) {
  std::array<int, kDays> patients_on_day{};
  std::set<int32_t> taken;
  std::vector<Cells> chosen;
  for (const int32_t stay : candidates(findings, seed)) {
    if (!taken.insert(findings.stays[stay].patient).second) continue;
    Cells cells;
    for (const Cell& cell : std::ranges::equal_range(findings.cells, stay, {}, &Cell::stay)) {
      const bool ends_day = (cell.step + 1) % settings.protocol.steps_a_day() == 0;
      if (ends_day && patients_on_day[cell.prediction_day] < settings.shap_patients) cells.push_back(cell);
    }
    for (int day = 1; day < kDays; ++day)
      patients_on_day[day] += std::ranges::count(cells, day, &Cell::prediction_day) > 0;
    if (!cells.empty()) chosen.push_back(std::move(cells));
  }
  return chosen;
}

// Adds `width` numbers for each cell.
void explain_some(model::Explainer& explainer, const Samples& samples, std::span<const Cells> stays, size_t width,
                  std::vector<float>& numbers) {
  std::vector<float> values;
  std::vector<int64_t> starts = {0};
  for (const Cells& cells : stays) {
    const Sample& sample = samples.parts[cells[0].stay < samples.parts[1].first_stay ? 0 : 1];
    const float* first = sample.table.row(sample.table.starts[cells[0].stay - sample.first_stay]).data();
    values.insert(values.end(), first, first + (cells.back().step + 1) * sample.table.width());
    starts.push_back(starts.back() + cells.back().step + 1);
  }
  const std::vector<float> found = explainer.explain({values, samples.inputs.width(), starts});
  for (size_t s = 0; s < stays.size(); ++s) {
    for (const Cell& cell : stays[s]) {
      const float* row = &found[((starts[s] + cell.step) * kOutcomeDays + cell.outcome_day - kFirstOutcomeDay) * width];
      numbers.insert(numbers.end(), row, row + width);
    }
  }
}

}  // namespace

ShapFindings explain_patients(const NutritionModel& fitted, const Samples& samples, const Findings& findings,
                              const Settings& settings, const model::Context& context) {
  ShapFindings shap{samples.inputs.features(), settings.shap_samples};
  const size_t typical = fitted.description().background.starts.size() - 1;
  shap.background =
      fmt::format("{} typical course{}, each the mean of a group of like training and validation patients", typical,
                  typical == 1 ? "" : "s");
  const std::vector<Cells> chosen = choose_cells(findings, settings, context.seed);
  const auto own = fitted.explainer({fitted.variables(), {}, settings.shap_samples, context.seed});
  const Stage stage = context.stage.alone();
  model::share_rows(context.stage.ranks(), *own, [&](model::Explainer& explainer) {
    const size_t width = model::Explainer::kFirstGroup + shap.variables.size();
    int64_t done = 0;
    std::vector<float> numbers;
    ResumableLoop loop(stage, [&](Archive& archive) {
      archive(done, numbers);
      Archive::require(done >= 0);
    });
    Progress progress(context.progress, "SHAP", std::ssize(chosen), "patients");
    progress.skip(done);
    while (done < std::ssize(chosen)) {
      loop.pause();
      const int64_t count = std::min(explainer.sequences_a_call(), std::ssize(chosen) - done);
      explain_some(explainer, samples, std::span(chosen).subspan(done, count), width, numbers);
      progress.update(done += count);
    }
    loop.finish();
    progress.finish();

    using model::Explainer;
    const float* row = numbers.data();
    Archive::require(numbers.size() == width * std::ranges::distance(chosen | std::views::join));
    for (const Cell& cell : chosen | std::views::join) {
      shap.explanations.push_back(
          {cell, row[Explainer::kBase], row[Explainer::kPrediction], {row + Explainer::kFirstGroup, row + width}});
      row += width;
    }
  });
  return shap;
}

}  // namespace titrate::nutrition
