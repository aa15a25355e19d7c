#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "data/table.h"
#include "model/json.h"
#include "model/model.h"
#include "rl/assessment.h"

namespace titrate::model {

inline constexpr std::string_view kNoHiddenConfounding =
    "the state holds everything that drove both the logged actions and the outcome";

Json to_json(const rl::LoggedValue& value);
Json to_json(const rl::PolicyValue& value);
// {"verdict", "reason"}
Json describe_verdict(const rl::PolicyValue& value);

// Adds a feature for each level of a column that may hold codes. A small network cannot tell code 7 from codes 6 and 8,
// and what it cannot tell apart it cannot adjust for.
data::Table with_code_indicators(data::Table table);

// A table's trajectories in the order of its sequences, as an assessor sees them: scaled on themselves, with gaps
// marked.
rl::Trajectories episodes_to_assess(const data::Table& table, int action_count);

// What `evaluate` reports for a policy that takes `actions` [rows] at the rows of these trajectories.
Json evaluate_policy(const data::Table& table, std::span<const int32_t> actions, rl::AssessmentSettings settings,
                     const Context& context);

}  // namespace titrate::model
