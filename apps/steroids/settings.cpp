#include "apps/steroids/settings.h"

#include "base/error.h"

namespace titrate::steroids {
namespace {

bool names_test_patients(const Settings& settings) {
  return settings.test || !settings.split.column.empty() || !settings.split.file.empty();
}

}  // namespace

Inputs Settings::inputs() const {
  single_split().check();
  if (folds && names_test_patients(*this)) {
    throw InputError("give --folds, or else --test, --split-column or --split-file for a single split");
  }
  const std::vector<std::string> usual = fixed_state ? published_state() : default_candidates();
  return {features.empty() ? usual : features, data::Variables(declarations), protocol};
}

int Settings::fold_count() const { return folds.value_or(protocol.paper || names_test_patients(*this) ? 1 : 5); }

data::SplitRule Settings::single_split() const {
  data::SplitRule rule = split;
  rule.validation = 0;
  rule.test = test.value_or(0.2);
  return rule;
}

}  // namespace titrate::steroids
