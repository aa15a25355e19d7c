#pragma once

// Predictions and explanations on several ranks. A row's result depends on no other sequence, so it is the same
// whichever rank works it out.

#include <functional>

#include "base/ranks.h"
#include "model/explainer.h"
#include "model/model.h"

namespace titrate::model {

// The first rank has the rows, and runs `lead` with a stand-in for `own` that deals their sequences out among the
// ranks. The others work on what they are dealt until `lead` has returned.
void share_rows(const Ranks& ranks, const Model& own, const std::function<void(const Model&)>& lead);
void share_rows(const Ranks& ranks, Explainer& own, const std::function<void(Explainer&)>& lead);

}  // namespace titrate::model
