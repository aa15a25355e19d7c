#include "apps/report/common_tables.h"

#include <algorithm>

namespace titrate::report {
namespace {

std::vector<Node> simulated_sites(const Node& results) {
  std::vector<Node> sites = results["sites"].items();
  std::erase_if(sites, [](const Node& site) { return !site["simulated"].truth(); });
  return sites;
}

Text named(const Node& site) { return fill("{}: {}", {site_title(site), Text(site["name"])}); }

Text share_cell(const Node& share) {
  if (share["count"].is_null()) return Text::missing(share["reason"].text());
  return fill("{} of {} {}", {{share["count"], kWhole},
                              {share["known"], kWhole},
                              Text::aside(fill("({})", {{share["share"], kFinePercent}}))});
}

// A row for each value or list of values within `node`.
void add_leaves(const std::string& name, const Node& node, Table& table) {
  if (node.is_object()) {
    const std::string prefix = name.empty() ? "" : name + " › ";
    for (const auto& [key, member] : node.members()) add_leaves(prefix + key, member, table);
    return;
  }
  const std::vector<Node> items = node.is_array() ? node.items() : std::vector{node};
  if (std::ranges::any_of(items, &Node::is_object)) {
    for (size_t i = 0; i < items.size(); ++i) add_leaves(name + " " + std::to_string(i + 1), items[i], table);
    return;
  }
  Text list;
  for (const Node& item : items) {
    if (!item.is_null()) (list += list.html().empty() ? "" : ", ") += Text(item);
  }
  table.rows.push_back({name, list.plain().empty() ? "none" : list});
}

}  // namespace

std::string simulation_label(const Node& results) {
  const size_t simulated = simulated_sites(results).size();
  if (simulated == 0) return "";
  return simulated == results["sites"].items().size() ? "Simulated data" : "Partly simulated data";
}

void warn_of_simulation(const Node& results, Page& page) {
  const std::vector<Node> sites = simulated_sites(results);
  if (sites.empty()) return;
  const bool all = sites.size() == results["sites"].items().size();
  const Text whose = all ? "Every patient here" : fill("Every patient of the {} site", {sites.front()["role"].text()});
  page.warning(
      fill("{} {} was made up by a simulator. These results show that the software works, and say nothing "
           "about how to treat real patients.",
           {Text::strong(simulation_label(results) + "."), whose}));
}

Page confidential_page(const Node& results) {
  const std::string simulated = simulation_label(results);
  Page page("Single patients", simulated.empty() ? "Confidential" : "Confidential. " + simulated);
  page.warning(fill("{} This page shows single patients. Keep it with the record, and pass on report.html instead.",
                    {Text::strong("Confidential.")}));
  warn_of_simulation(results, page);
  return page;
}

std::string site_title(const Node& site) {
  return site["role"].text() == "external" ? "External site" : "Development site";
}

Table characteristics_table(const Node& results) {
  Table table{"characteristics", "The included stays: median (quartiles), or count (share).", {"Characteristic"}};
  const std::vector<Node> sites = results["sites"].items();
  const bool compared = sites.size() > 1;
  table.rows = {{"Stays"}, {"Patients"}};
  for (const Node& site : sites) {
    table.header.push_back(named(site));
    table.rows[0].emplace_back(site["included"], kWhole);
    table.rows[1].emplace_back(site["patients"], kWhole);
  }
  if (compared) {
    table.caption += " The p values are from the Mann-Whitney U test and the chi-squared test, uncorrected.";
    table.header.emplace_back("p");
    for (std::vector<Text>& row : table.rows) row.emplace_back();
  }
  for (const Node& characteristic : results["characteristics"].items()) {
    std::vector<Text> row = {Text(characteristic["name"])};
    for (const Node& site : characteristic["sites"].items()) {
      row.push_back(site.has("median") ? quartiles(site, {static_cast<int>(characteristic["decimals"].number().value)})
                                       : share_cell(site));
    }
    if (compared) row.push_back(p_value(characteristic["p"]));
    table.rows.push_back(std::move(row));
  }
  return table;
}

Table flow_table(const Node& results) {
  Table table{.name = "flow",
              .caption = "Patient flow. A stay is counted under the first reason that excludes it.",
              .header = {"Site", "Step", "Stays excluded", "Stays left"},
              .grouped = true};
  for (const Node& site : results["sites"].items()) {
    table.rows.push_back({named(site), "In the record", "", {site["stays"], kWhole}});
    for (const Node& step : site["flow"].items()) {
      table.rows.push_back({named(site), Text(step["reason"]), {step["excluded"], kWhole}, {step["left"], kWhole}});
    }
    table.rows.push_back({named(site), Text::strong("Included"), "", Text::strong({site["included"], kWhole})});
  }
  return table;
}

Table published_table(const Node& results, const Text& caption) {
  Table table{"published", caption, {"Site", "Measure", "Published", "This run"}, {}, /*grouped=*/true};
  for (const Node& site : results["published"].items()) {
    for (const Node& figure : site["figures"].items()) {
      const Format format{static_cast<int>(figure["decimals"].number().value), figure["percent"].truth()};
      const Node ours = results.at_place(figure["ours"].text());
      Text shown = Text::missing("this run has no such figure");
      if (ours.is_object()) {
        shown = ours.has("median") ? quartiles(ours, format) : estimate(ours, format);
      } else if (!ours.is_null()) {
        shown = Text(ours, format);
      }
      table.rows.push_back({site_title(site), Text(figure["measure"]), {figure["value"], format}, shown});
    }
  }
  return table;
}

Table provenance_table(const Node& results) {
  Table table{.name = "provenance", .caption = "Settings and inputs.", .header = {"Item", "Value"}, .prose = true};
  for (const char* key : {"preset", "seed"}) add_leaves(key, results[key], table);
  if (!results["provenance"].is_null()) add_leaves("", results["provenance"], table);
  return table;
}

}  // namespace titrate::report
