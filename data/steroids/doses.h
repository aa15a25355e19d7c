#pragma once

#include "data/record.h"
#include "data/steroids/protocol.h"

namespace titrate::steroids {

// The daily dose of the step that begins at `begin`, for a patient who is in the ICU until `end`; NaN if any of it is
// not known. It counts what was given, whenever that was charted.
//
// The sum given in a step that `end` cuts short would tell how the stay ended. So, unless the protocol is the paper's,
// each drug's regimen is continued to the end of the step, as it would have been for a patient who stayed.
double daily_dose(const data::Stay& stay, double begin, double end, const Protocol& protocol);

}  // namespace titrate::steroids
