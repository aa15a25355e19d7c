#pragma once

// From a record on disk to trajectories. The record is read twice, so that most events are held only for the cohort.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "data/steroids/cohort.h"
#include "data/table.h"

namespace titrate::steroids {

struct Site {
  std::filesystem::path folder;
  data::Record record;          // Every stay, without its events.
  std::vector<Course> courses;  // One for each.

  // The places of the included stays.
  std::vector<int32_t> members() const;
  std::string describe_flow(const Protocol& protocol) const;
};

Site read_site(const std::filesystem::path& folder, const Inputs& inputs);

// The second half of that, for a `record` that has the screening_variables().
Site complete_site(const std::filesystem::path& folder, data::Record record, const Inputs& inputs,
                   bool refuse_unit_mistakes = true);

// Leaves out of the external cohort each stay that the development record has too.
void exclude_copies(Site& external, const Site& development);

// Trajectories of the stays at these places, end to end in that order. The features are the inputs' columns.
data::Table tabulate(const Site& site, std::span<const int32_t> stays, const Inputs& inputs, const Reward& reward);

}  // namespace titrate::steroids
