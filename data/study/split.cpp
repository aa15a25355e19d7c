#include "data/study/split.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/random.h"
#include "base/spelling.h"
#include "data/csv_reader.h"
#include "data/text.h"

namespace titrate::data {
namespace {

// In [0, 1).
double lot_of(const Stay& stay, uint64_t seed) {
  for (const unsigned char byte : stay.patient_id) seed = Random(seed, byte).bits();
  return Random(seed).uniform();
}

std::optional<Part> part_named(std::string_view name) {
  for (const Part part : {Part::train, Part::validation, Part::test}) {
    if (lower_case(name) == kPartNames[static_cast<size_t>(part)]) return part;
  }
  return std::nullopt;
}

std::vector<Part> parts_in_file(std::span<const Stay> stays, const std::filesystem::path& path) {
  CsvReader file(path);
  const int id = file.require("stay_id");
  const int split = file.require("split");
  std::map<std::string, Part, std::less<>> listed;
  file.for_each_row([&](CsvRow& row) {
    const std::optional<Part> part = part_named(row.text(split));
    if (!part) row.fail(split, excerpt(row.text(split)) + " is not train, validation or test");
    if (listed.emplace(row.key(id), *part).first->second != *part) row.fail(id, "this stay is in two parts");
  });
  std::vector<Part> parts;
  for (const Stay& stay : stays) {
    const auto found = listed.find(stay.id);
    if (found == listed.end()) throw InputError("{}: it gives stay {} no part", path.string(), excerpt(stay.id));
    parts.push_back(found->second);
  }
  return parts;
}

std::vector<Part> parts_in_column(std::span<const Stay> stays, size_t column, const SplitRule& rule) {
  for (const std::string& level : rule.test_levels) {
    if (std::ranges::none_of(stays, [&](const Stay& stay) { return stay.extras[column] == level; })) {
      throw InputError("--test-levels: no included stay has {} in column {}", excerpt(level), excerpt(rule.column));
    }
  }
  std::vector<Part> parts;
  for (const Stay& stay : stays) {
    const std::string& cell = stay.extras[column];
    std::optional<Part> part = part_named(cell);
    if (!rule.test_levels.empty()) part = std::ranges::count(rule.test_levels, cell) > 0 ? Part::test : Part::train;
    if (!part) {
      throw InputError("--split-column: stay {} has {}, which is not train, validation or test; or give --test-levels",
                       excerpt(stay.id), excerpt(cell));
    }
    parts.push_back(*part);
  }
  return parts;
}

void require_whole_patients(std::span<const Stay> stays, std::span<const Part> parts) {
  std::map<std::string_view, Part> of_patient;
  for (size_t s = 0; s < stays.size(); ++s) {
    if (of_patient.emplace(stays[s].patient_id, parts[s]).first->second == parts[s]) continue;
    throw InputError("the split puts patient {} in two parts; all of a patient's stays belong in one",
                     excerpt(stays[s].patient_id));
  }
}

}  // namespace

void SplitRule::check() const {
  if (validation + test >= 1) throw InputError("--validation and --test leave no patients to train on");
  if (!column.empty() && !file.empty()) throw InputError("give --split-column or --split-file, not both");
  if (column.empty() && !test_levels.empty()) throw InputError("--test-levels needs --split-column");
}

std::vector<int> fold_patients(std::span<const Stay> stays, int folds, uint64_t seed) {
  std::vector<int> of_stay;
  for (const Stay& stay : stays) of_stay.push_back(static_cast<int>(lot_of(stay, seed) * folds));
  return of_stay;
}

size_t require_extra_column(std::span<const std::string> extra_columns, std::string_view name, std::string_view flag) {
  const auto found = std::ranges::find(extra_columns, folded(name));
  if (found != extra_columns.end()) return found - extra_columns.begin();
  throw InputError("{}: stays.csv has no further column {}{}", flag, excerpt(name), did_you_mean(name, extra_columns));
}

std::vector<Part> split_patients(std::span<const Stay> stays, std::span<const std::string> extra_columns,
                                 const SplitRule& rule, uint64_t seed) {
  rule.check();
  std::vector<Part> parts;
  if (rule.column.empty() && rule.file.empty()) {
    for (const Stay& stay : stays) {
      const double lot = lot_of(stay, seed);
      parts.push_back(lot < rule.test ? Part::test
                                      : (lot < rule.test + rule.validation ? Part::validation : Part::train));
    }
    return parts;
  }
  parts = rule.file.empty()
              ? parts_in_column(stays, require_extra_column(extra_columns, rule.column, "--split-column"), rule)
              : parts_in_file(stays, rule.file);
  require_whole_patients(stays, parts);
  if (std::ranges::count(parts, Part::validation) > 0) return parts;
  for (size_t s = 0; s < stays.size(); ++s) {
    if (parts[s] == Part::train && lot_of(stays[s], seed) < rule.validation) parts[s] = Part::validation;
  }
  return parts;
}

}  // namespace titrate::data
