#include "apps/report/common_results.h"

#include <fmt/core.h>

#include <cmath>

#include "data/study/checksum.h"

namespace titrate::report {
namespace {

using model::Json;

const char* role_of(bool external) { return external ? "external" : "development"; }

}  // namespace

std::string site_name(const std::filesystem::path& record) {
  return std::filesystem::weakly_canonical(record / "stays.csv").parent_path().filename().string();
}

Json describe_site(const SiteCounts& site, bool external, int64_t patients) {
  Json flow = Json::array();
  int64_t left = site.stays;
  for (const data::FlowStep& step : site.flow) {
    left -= step.excluded;
    flow.push(Json::object({{"reason", step.reason}, {"excluded", step.excluded}, {"left", left}}));
  }
  return Json::object({{"role", role_of(external)},
                       {"name", site.name},
                       {"simulated", site.simulated},
                       {"stays", site.stays},
                       {"flow", flow},
                       {"included", left},
                       {"patients", patients}});
}

Json describe_checksums(std::span<const std::filesystem::path> records) {
  Json checksums = Json::object();
  for (size_t site = 0; site < records.size(); ++site) {
    Json of_site = Json::object();
    for (const auto& [file, checksum] : data::record_checksums(records[site])) of_site.set(file, checksum);
    checksums.set(role_of(site > 0), of_site);
  }
  return checksums;
}

Json describe_published(std::span<const PublishedFigure> figures) {
  Json sites = Json::array();
  for (const int site : {0, 1}) {
    Json of_site = Json::array();
    for (const PublishedFigure& figure : figures) {
      if (std::isnan(figure.values[site])) continue;
      const std::string ours = fmt::format(fmt::runtime(figure.ours), fmt::arg("site", site),
                                           fmt::arg("part", site == 0 ? "test" : "external"));
      of_site.push(Json::object({{"measure", figure.measure},
                                 {"value", figure.values[site]},
                                 {"decimals", figure.decimals},
                                 {"percent", figure.percent},
                                 {"ours", ours}}));
    }
    sites.push(Json::object({{"role", role_of(site > 0)}, {"figures", of_site}}));
  }
  return Json::object({{"published", sites}});
}

}  // namespace titrate::report
