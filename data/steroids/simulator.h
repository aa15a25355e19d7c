#pragma once

// Simulated septic patients. Results on them say that the software works, and nothing about patients.
//
// Steroids help in shock that needs a pressor, and harm otherwise. Clinicians decide once a day from what is charted,
// and treat the sicker more.

#include <cstdint>
#include <filesystem>
#include <functional>

#include "data/steroids/site.h"
#include "data/study/simulation.h"

namespace titrate::steroids {

struct World {
  data::SimulatedSite site = data::SimulatedSite::a;  // Like the published MIMIC-IV cohort, or b like its eICU cohort.
  double effect = 1;                                  // Scales all that the drug does. With 0 it is inert.
  // How far clinicians act on a frailty that raises mortality and is charted nowhere, in log-odds a deviation.
  double confounding = 0;
  uint64_t seed = 0;
};

// The daily dose for a stay so far. Many threads call it at once. An empty one stands for the clinicians.
using Dosing = std::function<double(const data::Stay&, const Decision&)>;

// 200 mg while a pressor runs, and nothing otherwise.
Dosing shock_only();

// Fills an existing folder. The record has gaps, late results and a few impossible values, as a real one has.
void simulate_record(const std::filesystem::path& folder, const World& world, int64_t stays);

// What read_site gives for such a record, without the files.
Site simulate_site(const World& world, int64_t stays, const Inputs& inputs, const Dosing& dosing = {});

// Means over the stays that the default preset includes, each with its standard error.
struct TrueValue {
  struct Mean {
    double value = 0;
    double error = 0;
  };

  int64_t stays = 0;
  Mean value;  // The discounted return.
  Mean logged;
  Mean gain;  // Over the clinicians, on the same patients.
  Mean survival;
  Mean logged_survival;
};

TrueValue roll_out(const World& world, int64_t stays, const Dosing& dosing, const Reward& reward, double discount);

}  // namespace titrate::steroids
