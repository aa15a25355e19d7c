// What the policy sees: the imputation, the LASSO, and a map of the two sites.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "apps/report/aggregates.h"
#include "apps/steroids/results.h"
#include "base/random.h"
#include "data/study/simulation.h"
#include "explain/tsne.h"
#include "stats/descriptive.h"
#include "stats/quantile.h"
#include "stats/scaler.h"

namespace titrate::steroids {
namespace {

using model::Json;

constexpr size_t kMostDensities = 6;
constexpr int kDensityPoints = 41;
constexpr size_t kMostMappedStays = 4000;  // Of a site.

// Between round numbers near the 2nd and the 98th percentile, so that no end is a patient's own value.
std::vector<double> grid_for(std::vector<float> values) {
  const double low = stats::quantile(std::span(values), 0.02);
  const double high = stats::quantile(std::span(values), 0.98);
  if (!(low < high)) return {};
  const double unit = std::pow(10, std::floor(std::log10((high - low) / 2)));
  const double first = std::floor(low / unit);
  std::vector<double> grid(kDensityPoints);
  for (int k = 0; k < kDensityPoints; ++k) {
    grid[k] = data::round_to(unit * (first + (std::ceil(high / unit) - first) * k / (kDensityPoints - 1)), 9);
  }
  return grid;
}

Json describe_columns(const Findings& findings, const data::Table& table, std::span<const report::Sample> measured) {
  const State& state = findings.shipped.state;
  const stats::LassoPath& lasso = state.lasso;
  Json columns = Json::array();
  for (size_t c = 0; c < measured.size(); ++c) {
    const bool tried = !lasso.fits.empty() && c < findings.inputs.candidates().size();
    std::vector<float> path;
    for (size_t k = 0; tried && k < lasso.fits.size(); ++k) {
      path.push_back(lasso.fits[k].coefficients[c] * lasso.spreads[c]);
    }
    const double known = static_cast<double>(measured[c].values.size()) / static_cast<double>(table.rows);
    columns.push(Json::object({{"name", table.feature_names[c]},
                               {"missing", 1 - known},
                               {"in_state", std::ranges::contains(state.features, table.feature_names[c])},
                               {"coefficient", tried ? Json(path[lasso.best]) : Json()},
                               {"path", path}}));
  }
  return columns;
}

Json describe_densities(const Findings& findings, const data::Table& table, std::span<const report::Sample> measured) {
  std::vector<size_t> order(measured.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](size_t c) { return measured[c].values.size(); });
  const std::vector<float> filled = findings.shipped.state.filler.fill(table.features);
  std::vector<Json> densities;
  for (const size_t c : order) {
    if (densities.size() == kMostDensities || std::ssize(measured[c].values) == table.rows) break;
    if (measured[c].patient_count() < report::kSmallestGroup) continue;
    const std::vector<double> grid = grid_for(measured[c].values);
    if (grid.empty()) continue;
    std::vector<float> after;
    for (size_t at = c; at < filled.size(); at += measured.size()) after.push_back(filled[at]);
    densities.push_back(Json::object({{"name", table.feature_names[c]},
                                      {"at", grid},
                                      {"before", stats::kernel_density(measured[c].values, grid)},
                                      {"after", stats::kernel_density(after, grid)}}));
  }
  return densities;
}

Json describe_lasso(const stats::LassoPath& lasso) {
  if (lasso.fits.empty()) return {};
  Json fits = Json::array();
  for (const stats::LassoFit& fit : lasso.fits) {
    fits.push(Json::object({{"penalty", fit.penalty},
                            {"value", fit.deviance},
                            {"low", fit.deviance - fit.deviance_error},
                            {"high", fit.deviance + fit.deviance_error}}));
  }
  return Json::object({{"penalty", lasso.fits[lasso.best].penalty}, {"deviance", fits}});
}

using Point = std::array<float, 2>;

// Halves the points along their longer side until few are left, and gives each such group's mean.
void add_group_means(std::span<Point> points, Json& means) {
  const int64_t count = std::ssize(points);
  if (count < report::kSmallestGroup) return;
  std::array<double, 2> extent{};
  std::array<double, 2> mean{};
  for (const size_t axis : {0, 1}) {
    const auto [low, high] = std::ranges::minmax(points, {}, [&](const Point& point) { return point[axis]; });
    extent[axis] = high[axis] - low[axis];
    for (const Point& point : points) mean[axis] += point[axis] / static_cast<double>(count);
  }
  if (count < 2 * report::kSmallestGroup) {
    means.push(Json::object({{"x", data::round_to(mean[0], 2)}, {"y", data::round_to(mean[1], 2)}}));
    return;
  }
  std::ranges::stable_sort(points, {}, [&](const Point& point) { return point[extent[1] > extent[0] ? 1 : 0]; });
  const int64_t half = count / report::kSmallestGroup / 2 * report::kSmallestGroup;
  add_group_means(points.first(half), means);
  add_group_means(points.subspan(half), means);
}

Json describe_map(const Findings& findings, uint64_t seed) {
  std::vector<float> first_states;
  std::vector<size_t> counts;
  for (const Site& site : findings.sites) {
    std::vector<int32_t> stays = site.members();
    Random(seed).shuffle(std::span(stays));
    stays.resize(counts.emplace_back(std::min(stays.size(), kMostMappedStays)));
    for (const int32_t s : stays) {
      first_states.append_range(std::span(site.courses[s].states).first(findings.inputs.width()));
    }
  }
  std::vector<float> states = findings.shipped.policies.front().policy_states({first_states, findings.inputs.width()});
  const auto width = static_cast<int>(findings.shipped.state.features.size());
  const stats::Scaler scaler = stats::fit_scaler(states, width, stats::Scaling::standard);
  for (size_t at = 0; at < states.size(); ++at) states[at] = scaler.scale(at % width, states[at]);
  const std::vector<float> map = explain::tsne(states, width);
  Json sites = Json::array();
  size_t at = 0;
  for (const size_t count : counts) {
    std::vector<Point> points;
    for (; points.size() < count; at += 2) points.push_back({map[at], map[at + 1]});
    Json means = Json::array();
    add_group_means(points, means);
    sites.push(means);
  }
  return sites;
}

}  // namespace

Json summarise_state(const Findings& findings, uint64_t seed) {
  const data::Table table = tabulate(findings.sites.front(), findings.training, findings.inputs, {});
  std::vector<report::Sample> measured(table.width());
  for (int64_t row = 0; row < table.rows; ++row) {
    for (size_t c = 0; c < measured.size(); ++c) measured[c].add(table.id[row], table.row(row)[c]);
  }
  return Json::object({{"state", Json::object({{"training_patients", findings.training.size()},
                                               {"columns", describe_columns(findings, table, measured)},
                                               {"densities", describe_densities(findings, table, measured)},
                                               {"lasso", describe_lasso(findings.shipped.state.lasso)},
                                               {"map", describe_map(findings, seed)}})}});
}

}  // namespace titrate::steroids
