// What each policy is worth, and whether the estimates can be believed.

#include <array>

#include "apps/steroids/page/sections.h"

namespace titrate::steroids {
namespace {

using namespace report;

struct Named {
  const char* key;
  const char* title;
};

constexpr auto kPolicies = std::to_array<Named>({{"cql", "CQL"},
                                                 {"cql_shaped", "CQL, shaped reward"},
                                                 {"imitation", "Imitation"},
                                                 {"never", "Never treat"},
                                                 {"always", "Always 200 mg"},
                                                 {"random", "Random dose"}});
constexpr auto kRewards = std::to_array<Named>({{"terminal", "survival alone"}, {"shaped", "shaped reward"}});
constexpr auto kEstimators =
    std::to_array<Named>({{"fqe", "FQE"}, {"wis", "Importance sampling"}, {"dr", "Doubly robust"}});

// One site under one reward.
struct Setting {
  std::string title;
  Node results;
};

std::vector<Setting> settings_of(const Node& results) {
  std::vector<Setting> settings;
  for (const AtSite& site : by_site(results, results["values"])) {
    for (const auto& [key, title] : kRewards) settings.push_back({site.title + ", " + title, site.results[key]});
  }
  return settings;
}

Text number_or_dash(const Node& policy, const char* key, Format format) {
  return policy[key].is_null() ? Text::missing(policy["reason"].text()) : Text(policy[key], format);
}

Table values_table(const Node& results) {
  Table table{
      .name = "values",
      .caption =
          "Expected return (95% interval). The clinicians’ importance sampling is their observed return, and the "
          "difference from them is by FQE.",
      .header = {"Site and reward", "Policy", "FQE", "Importance sampling", "Doubly robust", "Difference"},
      .grouped = true};
  for (const auto& [title, found] : settings_of(results)) {
    const Node logged = found["clinicians"];
    table.rows.push_back(
        {title, "Clinicians", estimate(logged["fqe"], kScore), estimate(logged["observed"], kScore), "", ""});
    for (const auto& [key, name] : kPolicies) {
      std::vector<Text>& row = table.rows.emplace_back(std::vector<Text>{title, name});
      for (const char* column : {"fqe", "wis", "dr", "difference"}) {
        row.push_back(estimate(found["policies"][key][column], kScore));
      }
    }
  }
  return table;
}

Table checks_table(const Node& results) {
  Table table{
      .name = "checks",
      .caption =
          "How far the data carry each estimate. Agreement is the share of steps at which the clinicians gave the "
          "policy’s dose. The effective sample size is that of importance sampling, in patients. A check fails if "
          "the whole interval of an estimator’s difference from FQE lies beyond ±0.02; under an effective 30 "
          "patients it has no vote.",
      .header = {"Site and reward", "Policy", "Agreement", "Effective sample size", "Importance sampling",
                 "Doubly robust", "Verdict"},
      .grouped = true};
  for (const auto& [title, found] : settings_of(results)) {
    table.rows.push_back(
        {title, "Clinicians", "", "", Text(found["clinicians"]["fqe_matches_observed"]["outcome"]), "", ""});
    for (const auto& [key, name] : kPolicies) {
      const Node policy = found["policies"][key];
      table.rows.push_back({title, name, number_or_dash(policy, "agreement", kPercent),
                            number_or_dash(policy, "effective_sample_size", kWhole),
                            Text(policy["wis_matches_fqe"]["outcome"]), Text(policy["dr_matches_fqe"]["outcome"]),
                            Text(policy["verdict"])});
    }
  }
  return table;
}

Figure values_figure(const Node& results) {
  Figure figure{
      .name = "values",
      .caption = "Expected return by each estimator, with 95% intervals. The dotted line is the clinicians’ FQE.",
      .columns = 2};
  for (const auto& [title, found] : settings_of(results)) {
    Chart chart{.kind = Chart::Kind::intervals, .title = title, .value = {"Expected return"}};
    const Node logged = found["clinicians"]["fqe"]["value"];
    if (!logged.is_null()) chart.guides.push_back({logged.number().value});
    for (const auto& [key, name] : kPolicies) chart.at.categories.emplace_back(name);
    for (const auto& [estimator, name] : kEstimators) {
      Series series{name, kFirstEstimatorStyle + static_cast<int>(chart.series.size())};
      for (size_t at = 0; at < kPolicies.size(); ++at) {
        const Node value = found["policies"][kPolicies[at].key][estimator];
        if (!value["value"].is_null()) series.marks.push_back(estimate_at(static_cast<double>(at), value));
      }
      chart.series.push_back(std::move(series));
    }
    figure.charts.push_back(std::move(chart));
  }
  return figure;
}

Figure convergence_figure(const Node& results) {
  Figure figure{"convergence", "FQE’s estimate as its sweeps go on, for survival alone. It must level off."};
  for (const AtSite& site : by_site(results, results["values"])) {
    Chart chart{.title = site.title, .at = {"Sweeps, log₂"}, .value = {"Expected return"}};
    const Node found = site.results["terminal"];
    for (const auto& [name, style, of] :
         {std::tuple("Policy", kPolicyStyle, found["policies"][results["subject"].text()]),
          {"Clinicians", kClinicianStyle, found["clinicians"]}}) {
      Series& series = chart.series.emplace_back(Series{name, style});
      if (of["fqe"]["value"].is_null()) continue;
      for (const Node& value : of["trace"]["values"].items()) {
        series.marks.push_back({static_cast<double>(series.marks.size()), value.number()});
      }
    }
    figure.charts.push_back(std::move(chart));
  }
  return figure;
}

}  // namespace

void add_values(const Node& results, Page& page) {
  page.section("What each policy is worth");
  page.paragraph(
      "A return is about 1 for a survivor and −1 for a patient who dies. Fitted Q evaluation (FQE) gives the headline. "
      "Weighted importance sampling and the doubly robust estimate check it, but rest on the few patients whose every "
      "dose happened to be the policy’s. Imitation always gives the clinicians’ likeliest dose.");
  page.add(values_figure(results));
  page.add(values_table(results));
  page.add(checks_table(results));
  page.add(convergence_figure(results));
}

void add_subgroups(const Node& results, Page& page) {
  page.section("Subgroups");
  page.paragraph(
      "Patients are grouped by their first state. With so many intervals, one will often miss 0 by chance, so these "
      "are "
      "leads and not findings.");
  Table table{.name = "subgroups",
              .caption = "The policy’s gain in survival over the clinicians, in points (95% interval).",
              .header = {"Group", "Level"},
              .grouped = true};
  Chart chart{.kind = Chart::Kind::intervals, .value = {"Gain in survival, percentage points"}, .guides = {{0}}};
  for (const AtSite& site : by_site(results, results["sites"])) {
    table.header.append_range(std::vector<Text>{site.title + ": patients", "Gain"});
    chart.series.push_back({site.title, site.style});
  }
  for (const Node& group : results["subgroups"].items()) {
    for (const Node& level : group["levels"].items()) {
      std::vector<Text>& row = table.rows.emplace_back(std::vector{Text(group["name"]), Text(level["name"])});
      const std::vector<Node> sites = level["sites"].items();
      for (size_t s = 0; s < sites.size(); ++s) {
        row.append_range(
            std::vector<Text>{{sites[s]["patients"], kWhole}, estimate(sites[s]["survival_points"], kPoints)});
        chart.series[s].marks.push_back(estimate_at(std::ssize(chart.at.categories), sites[s]["survival_points"]));
      }
      chart.at.categories.push_back(group["name"].text() + ": " + level["name"].text());
    }
  }
  page.add(Figure{"subgroups", "The policy’s gain over the clinicians, with 95% intervals.", {chart}});
  page.add(table);
}

void add_returns(const Node& results, Page& page) {
  page.section("Return against survival");
  page.paragraph(fill(
      "SARSA learned what return to expect under the clinicians. If that means anything, survival rises with it among "
      "the {} held-out patients.",
      {{results["returns"]["patients"], kWhole}}));
  Chart chart{.kind = Chart::Kind::points,
              .at = {"Expected return at the first decision"},
              .value = {"Left hospital alive, %", 0, 1, true},
              .series = {{"", kClinicianStyle}},
              .guides = {{0.5, 0.5}}};
  for (const Node& bin : results["returns"]["bins"].items()) {
    chart.series[0].marks.push_back(estimate_at(bin["expected_return"].number().value, bin["survival"]));
  }
  page.add(
      Figure{"return-and-survival",
             "Survival in equal groups of patients, with 95% intervals. The dotted line is where a well calibrated "
             "return would about lie.",
             {chart}});
}

}  // namespace titrate::steroids
