#pragma once

// The steroid study, from records to a run's folder.

#include <filesystem>
#include <span>

#include "apps/steroids/settings.h"
#include "data/steroids/site.h"
#include "model/model.h"

namespace titrate::steroids {

// `sites` is the development site, and then the external one if there is one. Writes cohort.csv and the trajectories.
void write_cohort(std::span<const Site> sites, const Settings& settings, const std::filesystem::path& run_folder);

// Learns and values the policies, and writes the rest of the run. Throws InputError for a cohort that is too small.
// Of several ranks, only the first writes.
void run_study(std::span<const Site> sites, const Settings& settings, const model::Context& context,
               const std::filesystem::path& run_folder);

}  // namespace titrate::steroids
