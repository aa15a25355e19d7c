#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/record.h"

namespace titrate::data {

// A number that a study knows of each stay.
struct Quantity {
  std::string_view key;
  std::string_view title;
  // If it is 0 or 1, the names of the two.
  std::string_view no = {};
  std::string_view yes = {};
};

// The included stays of a site.
struct Included {
  const Record* record = nullptr;
  std::vector<const Stay*> stays;
};

// One way of dividing patients: a flag such as "sex", a quantity with its edges such as "age:50:65", or a further
// column of stays.csv.
class Grouping {
 public:
  // Throws InputError for a rule that is not one of those. A column's levels are those of the sites' stays.
  Grouping(const std::string& rule, std::span<const Quantity> quantities, std::span<const Included> sites);

  const std::string& name() const { return name_; }
  const std::vector<std::string>& levels() const { return levels_; }

  // Or -1. `values` holds the stay's quantities.
  int level_of(const Record& record, const Stay& stay, std::span<const float> values) const;

 private:
  void read_edges(std::span<const std::string_view> edges, const std::string& rule);
  void read_levels(std::span<const Included> sites);

  std::string name_;
  std::vector<std::string> levels_;
  std::optional<size_t> quantity_;
  std::vector<float> edges_;  // Each starts a level.
};

}  // namespace titrate::data
