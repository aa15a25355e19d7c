#pragma once

// What a run of the study found, patient by patient. results.json is computed from this alone.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "apps/report/common_results.h"
#include "data/nutrition/protocol.h"
#include "data/study/flow.h"
#include "data/study/split.h"
#include "model/json.h"

namespace titrate::nutrition {

using data::FlowStep;
using data::Part;

// A number that is not known is NaN, here and below.
struct DayFindings {
  bool ventilated = false;  // Alive, in the ICU and ventilated through all of it.
  float enteral_ml = 0;
  float enteral_kcal = 0;
  float propofol_kcal = 0;
  float underfed = 0;  // 0, 1 or NaN.
};

struct StayFindings {
  std::string stay_id;
  int32_t patient = 0;  // Stays of one patient share it; bootstrap draws take whole patients.
  Part part = Part::train;
  float age = 0;
  float female = 0;
  float height_cm = 0;
  float weight_kg = 0;
  float bmi = 0;
  float need_kcal = 0;
  float ventilation_hours = 0;
  float died = 0;
  std::array<DayFindings, kDays> days;
  std::vector<int> groups;  // For each of Findings::subgroups, the level, or -1.
};

using SiteFindings = report::SiteCounts;

struct Subgroup {
  std::string name;
  std::vector<std::string> levels;
};

// One labelled prediction. Days count from 1.
struct Cell {
  int32_t stay = 0;  // In Findings::stays.
  int16_t step = 0;
  int8_t prediction_day = 0;  // In which the step lies.
  int8_t outcome_day = 0;
  uint8_t underfed = 0;
};

struct ModelFindings {
  std::string name;          // "transformer" (always the first), "trees", "lasso", "persistence" or "bmi".
  std::vector<float> risks;  // [cells]
};

// The transformer's risk for one cell: base plus the values.
struct Explanation {
  Cell cell;
  float base = 0;
  float risk = 0;
  std::vector<float> values;  // [variables]
};

struct ShapFindings {
  std::vector<std::string> variables;
  int64_t samples = 0;
  std::string background;  // In words.
  std::vector<Explanation> explanations;
};

struct Findings {
  bool paper = false;
  uint64_t seed = 0;
  double step_hours = 4;
  double threshold = 0.7;  // Underfed is under this share of the need.
  // Copied into results.json as it is: settings, version, input checksums, kept and dropped features, recalibration.
  model::Json provenance;
  std::vector<SiteFindings> sites;  // The development site, and then the external one if there is one.
  std::vector<Subgroup> subgroups;
  std::vector<StayFindings> stays;  // The included ones, of all sites.
  std::vector<Cell> cells;
  std::vector<ModelFindings> models;
  ShapFindings shap;
};

}  // namespace titrate::nutrition
