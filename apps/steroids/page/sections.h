#pragma once

// The sections of report.html, and what they share.

#include <string>
#include <vector>

#include "apps/report/node.h"
#include "apps/report/page.h"

namespace titrate::steroids {

void add_verdict(const report::Node& results, report::Page& page);
void add_state(const report::Node& results, report::Page& page);
void add_values(const report::Node& results, report::Page& page);
void add_subgroups(const report::Node& results, report::Page& page);
void add_returns(const report::Node& results, report::Page& page);
void add_doses(const report::Node& results, report::Page& page);
void add_importance(const report::Node& results, report::Page& page);

// No colour means two things.
inline constexpr int kPolicyStyle = 0;
inline constexpr int kClinicianStyle = 1;
inline constexpr int kFirstEstimatorStyle = 2;
inline constexpr int kFirstSiteStyle = 5;

// An item of a list that has one for each site.
struct AtSite {
  std::string title;
  int style;
  report::Node results;
};

std::vector<AtSite> by_site(const report::Node& results, const report::Node& list);

inline constexpr report::Format kPoints{1};

}  // namespace titrate::steroids
