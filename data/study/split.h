#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/record.h"

namespace titrate::data {

enum class Part { train, validation, test, external };

inline constexpr std::array<std::string_view, 4> kPartNames = {"train", "validation", "test", "external"};

// How a site's patients are divided. Without a column or a file, by lot.
struct SplitRule {
  double validation = 0.1;
  double test = 0.1;
  std::string column;                    // Of stays.csv. It holds train, validation or test,
  std::vector<std::string> test_levels;  // or anything, and these are the values of the test patients.
  std::filesystem::path file;            // With the columns stay_id and split.

  // Throws InputError for settings that contradict each other.
  void check() const;
};

// The part of each of `stays`, whose extra columns are `extra_columns`. A patient's lot depends on the seed and on that
// patient's id alone, so that no patient can move another. If a column or a file names no validation patients, they are
// drawn from its training patients. Throws InputError for a stay without a part and for a patient in two.
std::vector<Part> split_patients(std::span<const Stay> stays, std::span<const std::string> extra_columns,
                                 const SplitRule& rule, uint64_t seed);

// One of `folds` for each stay, by the same lot.
std::vector<int> fold_patients(std::span<const Stay> stays, int folds, uint64_t seed);

// The place of `name` among the extra columns of stays.csv. Throws an InputError that begins with `flag`.
size_t require_extra_column(std::span<const std::string> extra_columns, std::string_view name, std::string_view flag);

}  // namespace titrate::data
