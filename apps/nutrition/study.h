#pragma once

// The nutrition study, from records to a run's folder.

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/nutrition/findings.h"
#include "data/nutrition/site.h"
#include "data/study/split.h"
#include "model/model.h"
#include "model/transformer.h"

namespace titrate::nutrition {

struct Settings {
  Protocol protocol;
  std::vector<std::string> declarations;
  std::vector<std::string> features;  // If empty, the preset's.
  std::vector<std::string> subgroups = {"sex", "age:50:65:80", "bmi:25:30"};
  data::SplitRule split;
  model::TransformerSettings transformer;
  int shap_patients = 100;  // On each prediction day.
  int64_t shap_samples = 512;

  // Throws InputError for a protocol, feature or declaration that is wrong.
  Inputs inputs() const;
};

// Told the name of each stage as it ends.
using StageListener = std::function<void(std::string_view)>;

// `sites` is the development site, and then the external one if there is one. Writes cohort.csv and labels.csv.
void write_cohort(std::span<const Site> sites, const std::filesystem::path& run_folder);

// Fits and tests every model, and writes models/ and predictions.csv. Throws InputError for a cohort that is too small.
// Of several ranks, only the first writes, and only its findings are whole.
Findings run_study(
    std::span<const Site> sites, const Settings& settings, const model::Context& context,
    const std::filesystem::path& run_folder, const StageListener& stage_ended = [](std::string_view) {});

}  // namespace titrate::nutrition
