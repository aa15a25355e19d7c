#pragma once

// From findings to results.json, which holds aggregates only. Each function but the first gives some of its keys.

#include "apps/steroids/findings.h"
#include "model/json.h"
#include "model/model.h"

namespace titrate::steroids {

// `values` is from summarise_values.
model::Json summarise(const Findings& findings, const model::Json& values, const model::Context& context);

model::Json summarise_cohort(const Findings& findings);
model::Json summarise_state(const Findings& findings, uint64_t seed);
model::Json summarise_values(const Findings& findings, const model::Context& context);
model::Json summarise_returns(const Findings& findings, const model::Context& context);
model::Json summarise_doses(const Findings& findings, uint64_t seed);
model::Json summarise_importance(const Findings& findings, uint64_t seed);

}  // namespace titrate::steroids
