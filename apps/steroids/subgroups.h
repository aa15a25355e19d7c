#pragma once

// The quantities by which patients are described and divided.

#include <span>
#include <vector>

#include "apps/steroids/settings.h"
#include "data/steroids/site.h"
#include "data/study/subgroups.h"

namespace titrate::steroids {

std::span<const data::Quantity> quantities();
// In that order, at the first decision.
std::vector<float> quantities_of(const Course& course);

// Throws InputError for a wrong rule.
std::vector<data::Grouping> make_groupings(std::span<const Site> sites, const Settings& settings);

}  // namespace titrate::steroids
