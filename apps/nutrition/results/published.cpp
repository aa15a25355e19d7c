// The figures that NutriSighT's authors published, each with the place of ours in results.json.

#include <array>

#include "apps/nutrition/results/sections.h"
#include "apps/report/common_results.h"

namespace titrate::nutrition {
namespace {

using model::Json;

constexpr double kNone = stats::kUndefined;

// The development site is AmsterdamUMCdb, whose scores are its test patients', and the external one MIMIC-IV.
// clang-format off
constexpr std::array<report::PublishedFigure, 12> kPublished = {{
    {"Patients", "/sites/{site}/patients", 0, false, {3284, 6456}},
    {"Underfed on day 3", "/sites/{site}/days/2/underfed", 1, true, {0.408, 0.531}},
    {"Underfed on day 7", "/sites/{site}/days/6/underfed", 1, true, {0.254, 0.353}},
    {"Median enteral feed, mL a day", "/characteristics/8/sites/{site}", 0, false, {1440, 756}},
    {"Median enteral feed, kcal a day", "/characteristics/9/sites/{site}", 0, false, {1703, 989}},
    {"AUROC", "/performance/{part}/models/transformer/auroc", 2, false, {0.81, 0.76}},
    {"AUPRC", "/performance/{part}/models/transformer/auprc", 2, false, {0.70, 0.70}},
    {"Brier score", "/performance/{part}/models/transformer/brier", 2, false, {kNone, 0.21}},
    {"AUROC on day 1", "/performance/{part}/by_prediction_day/0/models/transformer/auroc", 2, false, {0.84, 0.77}},
    {"AUROC on day 6", "/performance/{part}/by_prediction_day/5/models/transformer/auroc", 2, false, {0.73, 0.70}},
    {"Trees’ AUROC on day 1", "/performance/{part}/by_prediction_day/0/models/trees/auroc", 2, false, {0.60, 0.59}},
    {"Trees’ AUROC on day 6", "/performance/{part}/by_prediction_day/5/models/trees/auroc", 2, false, {0.59, 0.56}},
}};
// clang-format on

}  // namespace

Json published_figures() { return report::describe_published(kPublished); }

}  // namespace titrate::nutrition
