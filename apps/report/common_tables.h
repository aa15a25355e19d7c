#pragma once

// What every study's page says of its sites and of its making, from the keys "sites", "characteristics" and
// "provenance" of its results.

#include <string>

#include "apps/report/node.h"
#include "apps/report/page.h"
#include "apps/report/table.h"

namespace titrate::report {

// "Simulated data", "Partly simulated data" if a site is real, or nothing.
std::string simulation_label(const Node& results);

// Says which sites are simulated, if any is.
void warn_of_simulation(const Node& results, Page& page);

// The start of patients.html.
Page confidential_page(const Node& results);

// "Development site" or "External site".
std::string site_title(const Node& site);

Table characteristics_table(const Node& results);
Table flow_table(const Node& results);
Table published_table(const Node& results, const Text& caption);
Table provenance_table(const Node& results);

}  // namespace titrate::report
