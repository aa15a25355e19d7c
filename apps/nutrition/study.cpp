#include "apps/nutrition/study.h"

#include <algorithm>

#include "apps/nutrition/files.h"
#include "apps/nutrition/reasons.h"
#include "apps/nutrition/samples.h"
#include "base/error.h"
#include "model/nutrition/learners.h"
#include "model/nutrition/model.h"
#include "model/nutrition/rule.h"

namespace titrate::nutrition {
namespace {

namespace fs = std::filesystem;
using model::Json;
using model::Rows;

class Study {
 public:
  Study(std::span<const Site> sites, const Settings& settings, const model::Context& context, fs::path folder)
      : sites_(sites),
        settings_(settings),
        context_(context),
        folder_(std::move(folder)),
        findings_{.paper = settings.protocol.paper,
                  .seed = context.seed,
                  .step_hours = static_cast<double>(settings.protocol.step_hours),
                  .threshold = settings.protocol.threshold},
        samples_(draw_samples(sites, settings, context.seed, findings_)),
        lesson_{samples_.inputs, samples_.parts.front().table, samples_.split} {}

  Findings run(const StageListener& stage_ended) && {
    if (settings_.shap_patients > 0) require_shap_budget();
    if (settings_.protocol.paper) fill_gaps();
    background_ = model::summarize_sequences(lesson_.table);
    stage_ended("inputs");
    std::unique_ptr<model::Model> network = learn_transformer(lesson_, settings_.transformer, context_);
    if (!settings_.protocol.paper) recalibration_ = needed_recalibration(*network);
    findings_.provenance = provenance(network->description());
    const NutritionModel transformer = keep("transformer", std::move(network), recalibration_);
    stage_ended("transformer");
    keep("trees", learn_trees(lesson_, context_), std::nullopt);
    stage_ended("trees");
    keep("lasso", learn_lasso(lesson_, context_), std::nullopt);
    stage_ended("lasso");
    if (reports()) {
      add_rules();
      write_predictions(findings_, folder_ / "predictions.csv");
    }
    stage_ended("rules and predictions.csv");
    if (settings_.shap_patients > 0)
      findings_.shap = explain_patients(transformer, samples_, findings_, settings_, context_);
    stage_ended("SHAP");
    return std::move(findings_);
  }

 private:
  bool reports() const { return context_.stage.ranks().first(); }

  // Before the training, so that none of it is lost.
  void require_shap_budget() const {
    const int64_t least = 2 * std::ssize(samples_.inputs.features());
    if (settings_.shap_samples >= least) return;
    throw InputError("--shap-samples: {} features need {} or more", samples_.inputs.features().size(), least);
  }

  // The number of cells of this part and those before it.
  size_t cells_up_to(Part part) const {
    const auto is_early = [&](const Cell& cell) { return findings_.stays[cell.stay].part <= part; };
    return std::ranges::partition_point(findings_.cells, is_early) - findings_.cells.begin();
  }

  void fill_gaps() {
    const data::Table& table = lesson_.table;
    const auto starts = std::span(table.starts).first(samples_.split.training.size() + 1);
    filler_ = std::make_shared<GapFiller>(Rows{
        std::span<const float>(table.features).first(starts.back() * table.width()), samples_.inputs.width(), starts});
    for (Sample& sample : samples_.parts)
      std::ranges::copy(filler_->fill(Rows::of(sample.table)), sample.table.features.data());
  }

  // There is a clear need if, in the validation patients, the slope's interval misses 1 or the intercept's misses 0.
  std::optional<stats::Recalibration> needed_recalibration(const model::Model& network) const {
    const std::vector<float> risks = network.predict(Rows::of(lesson_.table));
    stats::Scored scored;
    const size_t first = cells_up_to(Part::train);
    const size_t end = cells_up_to(Part::validation);
    if (first == end) return std::nullopt;
    const int32_t first_patient = findings_.stays[samples_.split.training.size()].patient;
    for (size_t at = first; at < end; ++at) {
      const Cell& cell = findings_.cells[at];
      scored.risks.push_back(risks[samples_.parts.front().outputs[at]]);
      scored.labels.push_back(cell.underfed);
      scored.ids.push_back(findings_.stays[cell.stay].patient - first_patient);
    }
    scored.id_count = std::ranges::max(scored.ids) + 1;
    const stats::Calibration found = stats::estimate_calibration(scored, {.seed = context_.seed});
    const auto misses = [](const stats::Estimate& estimate, double ideal) {
      return estimate.low > ideal || estimate.high < ideal;
    };
    const bool clear = misses(found.slope, 1) || misses(found.intercept, 0);
    return clear && found.slope.low > 0 ? found.recalibration : std::nullopt;
  }

  // Saves a model, and adds its risks to the findings.
  NutritionModel keep(const std::string& name, std::unique_ptr<model::Model> learner,
                      const std::optional<stats::Recalibration>& recalibration) {
    model::Description description{"nutrition", samples_.inputs.columns(), outcome_names(),
                                   Json::object({{"model", name}, {"seed", context_.seed}})};
    description.caveat = "for research only, and not validated for care";
    if (findings_.sites.front().simulated) description.caveat += "; this model was trained on SIMULATED patients";
    if (!learner->description().caveat.empty()) description.caveat += "; " + learner->description().caveat;
    if (filler_) description.caveat += "; its folder holds the training patients' rows, for imputation";
    description.background = background_;
    NutritionModel fitted(std::move(description),
                          {settings_.declarations, samples_.inputs, filler_, std::move(learner), recalibration});
    if (!reports()) return fitted;
    fs::create_directories(folder_ / "models" / name);
    model::save_model(fitted, folder_ / "models" / name);

    std::vector<float>& kept = findings_.models.emplace_back(name).risks;
    for (const Sample& sample : samples_.parts) {
      const std::vector<float> risks = fitted.predict_filled(Rows::of(sample.table));
      for (const int64_t output : sample.outputs) kept.push_back(risks[output]);
    }
    return fitted;
  }

  void add_rules() {
    constexpr float kAmpleShare = 1.5F;  // More than this says no more.
    std::vector<RuleCase> persistence;
    std::vector<RuleCase> bmi;
    std::vector<float> labels;
    for (size_t at = 0; at < findings_.cells.size(); ++at) {
      const Cell& cell = findings_.cells[at];
      const StayFindings& stay = findings_.stays[cell.stay];
      persistence.push_back(
          {cell.prediction_day * kDays + cell.outcome_day, std::min(samples_.need_met_24h[at], kAmpleShare)});
      bmi.push_back({settings_.protocol.bmi_band(stay.bmi) * kDays + cell.outcome_day, stay.need_kcal / 1000});
      if (stay.part == Part::train) labels.push_back(cell.underfed);
    }
    findings_.models.push_back({"persistence", rule_risks(persistence, labels)});
    findings_.models.push_back({"bmi", rule_risks(bmi, labels)});
  }

  Json provenance(const model::Description& network) const {
    std::vector<fs::path> records;
    for (const Site& site : sites_) records.push_back(site.folder);
    const data::SplitRule& rule = settings_.split;
    Json split = Json::object({{"by", "lot"}, {"validation", rule.validation}, {"test", rule.test}});
    if (!rule.column.empty()) split = Json::object({{"by", "column"}, {"column", rule.column}});
    if (!rule.file.empty()) split = Json::object({{"by", "file"}, {"file", rule.file.filename().string()}});
    return Json::object(
        {{"version", TITRATE_VERSION},
         {"settings", to_json(settings_.protocol).set("split", split).set("transformer", network.settings)},
         {"checksums", report::describe_checksums(records)},
         {"features", samples_.inputs.features()},
         {"dropped_features", samples_.dropped},
         {"recalibration", to_json(recalibration_)}});
  }

  std::span<const Site> sites_;
  const Settings& settings_;
  const model::Context& context_;
  fs::path folder_;
  Findings findings_;
  Samples samples_;
  Lesson lesson_;
  std::shared_ptr<const GapFiller> filler_;
  model::BackgroundSummary background_;
  std::optional<stats::Recalibration> recalibration_;
};

}  // namespace

Inputs Settings::inputs() const {
  return {features.empty() ? default_features(protocol.paper) : features, data::Variables(declarations), protocol};
}

Findings run_study(std::span<const Site> sites, const Settings& settings, const model::Context& context,
                   const fs::path& run_folder, const StageListener& stage_ended) {
  return Study(sites, settings, context, run_folder).run(stage_ended);
}

}  // namespace titrate::nutrition
