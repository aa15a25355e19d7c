#include "model/lasso.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_set>

#include "base/error.h"
#include "base/parallel.h"
#include "model/lasso_model.h"
#include "model/split.h"
#include "stats/lasso.h"
#include "stats/quantile.h"

namespace titrate::model {
namespace {

using Term = LassoModel::Term;

// Each feature's readings, the plainest first. In a sequence the latest value takes the place of the row's own.
std::vector<Term> all_terms(const data::Table& table, bool paper) {
  const bool flat = table.sequences() == table.rows;
  std::vector<Term> terms;
  for (int feature = 0; feature < table.width(); ++feature) {
    if (flat) terms.push_back({{feature, kValue}});
    for (int kind = 0; kind < stats::kSummaries && !flat; ++kind) terms.push_back({{feature, kind}});
    if (!paper) terms.push_back({{feature, kMissing}});
  }
  return terms;
}

// Sets the term's fill and bounds from its `column`, and applies them.
void fit_and_apply(Term& term, bool bounded, std::span<float> column) {
  std::vector<float> present;
  std::ranges::copy_if(column, std::back_inserter(present), [](float value) { return !std::isnan(value); });
  const stats::Bounds bounds = bounded ? stats::tame_range(present) : stats::Bounds();
  term.low = bounds.low;
  term.high = bounds.high;
  double sum = 0;
  for (const float value : present) sum += term.input(value);
  term.fill = present.empty() ? 0 : static_cast<float>(sum / static_cast<double>(present.size()));
  for (float& value : column) value = term.input(value);
}

// The labelled rows as the regression sees them.
struct Design {
  std::vector<Term> terms;
  std::vector<float> values;  // [rows, terms]
};

// [terms, rows]
std::vector<float> read_columns(const data::Table& table, std::span<const int64_t> rows, std::span<const Term> terms) {
  const int width = static_cast<int>(table.width());
  std::vector<float> summaries;
  if (terms.front().reading.needs_history()) {
    summaries = stats::summarize_history({table.features, width, table.step, table.order, table.starts}, rows);
  }
  const int64_t stride = std::ssize(summaries) / std::ssize(rows);
  std::vector<float> columns(terms.size() * rows.size());
  parallel_for(std::ssize(rows), [&](int64_t at, int /*thread*/) {
    for (size_t t = 0; t < terms.size(); ++t) {
      columns[t * rows.size() + at] = terms[t].reading.of(table.row(rows[at]).data(), summaries.data() + at * stride);
    }
  });
  return columns;
}

// Leaves out the columns that are constant or repeat an earlier one, such as the least and greatest age.
Design make_design(const data::Table& table, std::span<const int64_t> rows, bool paper) {
  std::vector<Term> terms = all_terms(table, paper);
  const std::vector<int> withheld =
      features_of_few_ids(table, std::vector<int32_t>(table.order.begin(), table.order.end()));
  std::erase_if(terms, [&](const Term& term) { return std::ranges::binary_search(withheld, term.reading.feature); });
  if (terms.empty())
    throw InputError("{}: no feature has values for {} ids or more", table.file, kLeastIdsBehindAValue);
  std::vector<float> columns = read_columns(table, rows, terms);
  const auto column = [&](size_t t) { return std::span(columns).subspan(t * rows.size(), rows.size()); };
  parallel_for(std::ssize(terms), [&](int64_t t, int /*thread*/) {
    fit_and_apply(terms[t], !paper && terms[t].reading.kind != kMissing, column(t));
  });

  Design design;
  std::vector<const float*> kept;
  std::unordered_set<std::string_view> seen;
  for (size_t t = 0; t < terms.size(); ++t) {
    if (std::ranges::adjacent_find(column(t), std::not_equal_to()) == column(t).end()) continue;
    if (!seen.emplace(reinterpret_cast<const char*>(column(t).data()), column(t).size_bytes()).second) continue;
    design.terms.push_back(terms[t]);
    kept.push_back(column(t).data());
  }
  if (kept.empty()) throw InputError("{}: no feature varies between the rows that have a label", table.file);
  design.values.resize(rows.size() * kept.size());
  parallel_for(std::ssize(rows), [&](int64_t at, int /*thread*/) {
    for (size_t t = 0; t < kept.size(); ++t) design.values[at * kept.size() + t] = kept[t][at];
  });
  return design;
}

Json describe_path(const stats::LassoPath& path) {
  std::vector<float> penalties;
  std::vector<int64_t> terms;
  std::vector<float> deviances;
  std::vector<float> errors;
  for (const stats::LassoFit& fit : path.fits) {
    penalties.push_back(static_cast<float>(fit.penalty));
    terms.push_back(std::ssize(fit.coefficients) - std::ranges::count(fit.coefficients, 0));
    deviances.push_back(static_cast<float>(fit.deviance));
    errors.push_back(static_cast<float>(fit.deviance_error));
  }
  return Json::object({{"penalties", penalties}, {"terms", terms}, {"deviances", deviances}, {"errors", errors}});
}

}  // namespace

std::unique_ptr<Model> fit_lasso(const data::Table& table, const LassoSettings& settings, const Context& context) {
  if (table.label_names.size() != 1) throw InputError("a LASSO learns one label, not {}", table.label_names.size());
  require_learnable(table);
  const Ids all_ids(table);
  std::vector<int64_t> rows;
  std::vector<float> labels;
  std::vector<int32_t> ids;
  for (const int64_t row : table.order) {
    if (std::isnan(table.labels[row])) continue;
    rows.push_back(row);
    labels.push_back(table.labels[row]);
    ids.push_back(all_ids.of_row[row]);
  }
  const std::vector<int32_t> folds = stats::folds_by_id(ids, labels, settings.folds, context.seed);
  const int fold_count = std::ranges::max(folds) + 1;
  if (fold_count < 2) throw InputError("{}: only one id has labels, and cross-validation needs two", table.file);

  Design design = make_design(table, rows, settings.paper);
  stats::LassoSettings path_settings{.progress = context.progress};
  if (settings.paper) path_settings.patience = 0;
  const stats::LassoPath path =
      stats::fit_lasso_path(design.values, static_cast<int>(design.terms.size()), labels, folds, path_settings);
  const stats::LassoFit& fit = path.fits[settings.simplest ? path.simplest : path.best];
  for (size_t t = 0; t < design.terms.size(); ++t) design.terms[t].coefficient = fit.coefficients[t];
  const size_t candidates = design.terms.size();
  std::erase_if(design.terms, [](const Term& term) { return term.coefficient == 0; });

  Description description{"lasso", table.feature_names, table.label_names};
  description.settings = Json::object({{"preset", settings.paper ? "paper" : "default"},
                                       {"seed", context.seed},
                                       {"folds", fold_count},
                                       {"penalty", settings.simplest ? "simplest" : "best"}});
  description.training = Json::object({{"rows", table.rows},
                                       {"labelled", rows.size()},
                                       {"candidates", candidates},
                                       {"penalty", fit.penalty},
                                       {"deviance", fit.deviance},
                                       {"path", describe_path(path)}});
  description.background = summarize_sequences(table);
  description.range = TrainingRange::of(table);
  return std::make_unique<LassoModel>(std::move(description), fit.intercept, std::move(design.terms));
}

}  // namespace titrate::model
