#pragma once

#include "apps/report/node.h"
#include "apps/report/page.h"
#include "apps/steroids/findings.h"

namespace titrate::steroids {

// From results.json alone.
report::Page draw_report(const report::Node& results);

report::Page draw_patients(const Findings& findings, const report::Node& results);

}  // namespace titrate::steroids
