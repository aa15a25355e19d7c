#pragma once

// The parts of results.json that every study has, as common_tables.h draws them.

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "data/study/flow.h"
#include "model/json.h"

namespace titrate::report {

// Its folder's own name.
std::string site_name(const std::filesystem::path& record);

struct SiteCounts {
  std::string name;
  bool simulated = false;
  int64_t stays = 0;  // In the record.
  data::Flow flow;
};

// An entry of "sites". `patients` are those of the included stays.
model::Json describe_site(const SiteCounts& site, bool external, int64_t patients);

// Of the development site's record, and then the external one's.
model::Json describe_checksums(std::span<const std::filesystem::path> records);

struct PublishedFigure {
  const char* measure;
  const char* ours;  // The place of this run's figure, with {site} (0 or 1) and {part} (test or external) to fill in.
  int decimals;
  bool percent;
  std::array<double, 2> values;  // At the development site and at the external one; NaN if none was published.
};

// {"published"}
model::Json describe_published(std::span<const PublishedFigure> figures);

}  // namespace titrate::report
