// What the policy sees.

#include <algorithm>
#include <cmath>

#include "apps/steroids/page/sections.h"

namespace titrate::steroids {
namespace {

using namespace report;

constexpr size_t kMostPaths = 30;
constexpr const char* kPenaltyLabel = "Penalty, log₁₀";

Table columns_table(const Node& state) {
  Table table{"state",
              "The variables: the share of steps at which each was still missing after carrying forward, its LASSO "
              "coefficient on death (log-odds a standard deviation), and whether the policy sees it.",
              {"Variable", "Missing", "Coefficient", "In the state"}};
  for (const Node& column : state["columns"].items()) {
    table.rows.push_back({Text(column["name"]),
                          {column["missing"], kFinePercent},
                          column["coefficient"].is_null() ? Text::missing("it was no candidate of a LASSO")
                                                          : Text(column["coefficient"], kFineScore),
                          column["in_state"].truth() ? "yes" : "no"});
  }
  return table;
}

Figure densities_figure(const Node& state) {
  Figure figure{"imputation", "The variables with the most gaps: densities before and after imputation."};
  for (const Node& density : state["densities"].items()) {
    const std::string name = density["name"].text();
    Chart chart{.at = {name}, .value = {.label = "Density of " + name, .low = 0}};
    const std::vector<Node> grid = density["at"].items();
    for (const auto& [key, title] : {std::pair("before", "Measured"), {"after", "After imputation"}}) {
      Series series{title, kFirstEstimatorStyle + static_cast<int>(chart.series.size())};
      for (const Node& value : density[key].items()) {
        series.marks.push_back({grid[series.marks.size()].number().value, value.number()});
      }
      chart.series.push_back(std::move(series));
    }
    figure.charts.push_back(std::move(chart));
  }
  return figure;
}

void add_lasso(const Node& state, Page& page) {
  const double chosen = state["lasso"]["penalty"].number().value;
  std::vector<double> penalties;
  Chart deviance{.at = {kPenaltyLabel},
                 .value = {"Held-out deviance"},
                 .series = {{"Mean and standard error", kFirstEstimatorStyle}, {"Chosen", kPolicyStyle}}};
  for (const Node& fit : state["lasso"]["deviance"].items()) {
    penalties.push_back(std::log10(fit["penalty"].number().value));
    deviance.series[0].marks.push_back(estimate_at(penalties.back(), fit));
    if (fit["penalty"].number().value == chosen) deviance.series[1].marks.push_back(deviance.series[0].marks.back());
  }
  page.add(Figure{"lasso-deviance", "The LASSO’s deviance in ten-fold cross-validation by patient.", {deviance}});

  std::vector<Node> columns = state["columns"].items();
  std::erase_if(columns, [](const Node& column) { return column["coefficient"].is_null(); });
  std::ranges::stable_sort(columns, std::greater(),
                           [](const Node& column) { return std::abs(column["coefficient"].number().value); });
  Chart paths{.kind = Chart::Kind::heatmap,
              .at = {kPenaltyLabel},
              .value = {"Coefficient, log-odds a standard deviation"},
              .diverging = true};
  const size_t stride = (penalties.size() + 9) / 10;
  for (size_t k = 0; k < penalties.size(); k += stride) paths.at.categories.push_back(formatted(penalties[k], kScore));
  for (const Node& column : std::span(columns).first(std::min(columns.size(), kMostPaths))) {
    Series& row = paths.series.emplace_back(Series{column["name"].text()});
    const std::vector<Node> path = column["path"].items();
    for (size_t k = 0; k < path.size(); k += stride) {
      row.marks.push_back({static_cast<double>(row.marks.size()), path[k].number()});
    }
  }
  page.add(Figure{"lasso-path", "The LASSO’s path: each coefficient as the penalty falls.", {paths}});
}

Figure map_figure(const Node& results) {
  Chart chart{.kind = Chart::Kind::points, .at = {"First axis"}, .value = {"Second axis"}};
  for (const AtSite& site : by_site(results, results["state"]["map"])) {
    Series series{site.title, site.style};
    for (const Node& group : site.results.items())
      series.marks.push_back({group["x"].number().value, group["y"].number()});
    chart.series.insert(chart.series.begin(), std::move(series));  // The smaller site goes on top.
  }
  return {
      "tsne",
      "The first states, mapped by t-SNE so that like patients lie near each other. Each point is the mean of ten or "
      "more neighbours from one site.",
      {chart}};
}

}  // namespace

void add_state(const Node& results, Page& page) {
  const Node state = results["state"];
  page.section("What the policy sees");
  page.paragraph(
      fill("A value is carried forward, and what is still missing is imputed by chained equations. {} This section is "
           "about the policy in models/, which was learned from {} patients.",
           {state["lasso"].is_null() ? "The state was fixed beforehand."
                                     : "A logistic LASSO on death in hospital then chooses among the candidates.",
            {state["training_patients"], kWhole}}));
  page.add(columns_table(state));
  if (!state["densities"].items().empty()) page.add(densities_figure(state));
  if (!state["lasso"].is_null()) add_lasso(state, page);
  page.add(map_figure(results));
}

}  // namespace titrate::steroids
