#include "data/study/subgroups.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/error.h"
#include "data/study/split.h"
#include "data/text.h"

namespace titrate::data {
namespace {

constexpr size_t kMostLevels = 20;  // Levels are printed in the report, so a column of ids must not pass.

std::string cell_of(const Record& record, const Stay& stay, const std::string& column) {
  const auto found = std::ranges::find(record.extra_columns, column);
  return found == record.extra_columns.end() ? "" : stay.extras[found - record.extra_columns.begin()];
}

}  // namespace

Grouping::Grouping(const std::string& rule, std::span<const Quantity> quantities, std::span<const Included> sites) {
  const std::vector<std::string_view> parts = split(rule, ':');
  const auto quantity = std::ranges::find(quantities, parts.empty() ? "" : folded(parts.front()), &Quantity::key);
  if (quantity == quantities.end() || (!quantity->no.empty() && parts.size() > 1)) {
    const std::vector<std::string>& columns = sites.front().record->extra_columns;
    name_ = columns[require_extra_column(columns, rule, "--subgroups")];
    read_levels(sites);
    return;
  }
  name_ = quantity->title;
  quantity_ = quantity - quantities.begin();
  if (quantity->no.empty()) {
    read_edges(std::span(parts).subspan(1), rule);
  } else {
    levels_ = {std::string(quantity->no), std::string(quantity->yes)};
    edges_ = {1};
  }
}

void Grouping::read_edges(std::span<const std::string_view> edges, const std::string& rule) {
  for (const std::string_view text : edges) {
    float edge = NAN;
    const bool whole = std::from_chars(text.begin(), text.end(), edge).ptr == text.end();
    if (!whole || !std::isfinite(edge) || (!edges_.empty() && edge <= edges_.back())) break;
    levels_.push_back(edges_.empty() ? fmt::format("under {}", edge)
                                     : fmt::format("{} to under {}", edges_.back(), edge));
    edges_.push_back(edge);
  }
  if (edges.empty() || edges_.size() < edges.size() || edges.size() >= kMostLevels) {
    throw InputError("--subgroups: {} needs 1 to {} rising edges, as in age:50:65", excerpt(rule), kMostLevels - 1);
  }
  levels_.push_back(fmt::format("{} or more", edges_.back()));
}

void Grouping::read_levels(std::span<const Included> sites) {
  std::set<std::string> levels;
  for (const Included& site : sites) {
    for (const Stay* stay : site.stays) levels.insert(cell_of(*site.record, *stay, name_));
  }
  levels.erase("");
  if (levels.size() > kMostLevels) {
    throw InputError("--subgroups: column {} has {} different values, and the limit is {}", excerpt(name_),
                     levels.size(), kMostLevels);
  }
  levels_.assign(levels.begin(), levels.end());
}

int Grouping::level_of(const Record& record, const Stay& stay, std::span<const float> values) const {
  if (quantity_) {
    const float value = values[*quantity_];
    return std::isnan(value) ? -1 : static_cast<int>(std::ranges::upper_bound(edges_, value) - edges_.begin());
  }
  const auto level = std::ranges::find(levels_, cell_of(record, stay, name_));
  return level == levels_.end() ? -1 : static_cast<int>(level - levels_.begin());
}

}  // namespace titrate::data
