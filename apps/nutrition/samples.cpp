#include "apps/nutrition/samples.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "base/error.h"
#include "data/study/simulation.h"
#include "data/study/subgroups.h"
#include "model/nutrition/gap_filler.h"

namespace titrate::nutrition {
namespace {

constexpr int64_t kLeastTrainingStays = 30;
constexpr double kMostEmptyShare = 0.4;

std::vector<int32_t> members_in(std::span<const Part> parts, Part part) {
  std::vector<int32_t> chosen;
  for (size_t member = 0; member < parts.size(); ++member) {
    if (parts[member] == part) chosen.push_back(static_cast<int32_t>(member));
  }
  return chosen;
}

void require_enough(const Site& site, const Members& members, std::span<const Part> parts) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError("{}: the cohort is too small to train on: {}; --cohort-only works on any number",
                     site.folder.string(), cause);
  };
  const std::vector<int32_t> training = members_in(parts, Part::train);
  if (std::ssize(training) < kLeastTrainingStays) {
    refuse(fmt::format("of its {} stays {} are for training, and the least is {}", parts.size(), training.size(),
                       kLeastTrainingStays));
  }
  for (int day = kFirstOutcomeDay; day <= kDays; ++day) {
    for (const double underfed : {0, 1}) {
      if (std::ranges::none_of(training,
                               [&](int32_t m) { return members.courses[m].days[day - 1].underfed == underfed; })) {
        refuse(fmt::format("no training patient is {} on day {}", underfed == 1 ? "underfed" : "fed enough", day));
      }
    }
  }
  if (members_in(parts, Part::validation).empty()) refuse("no stay is left for validation");
}

// Sorts the features by whether they are still empty in too many training rows after carrying forward.
Samples choose_features(const Members& members, std::span<const int32_t> training, const Inputs& offered) {
  const data::Table table = tabulate(members, training, offered);
  const std::vector<float> values = carried_forward(model::Rows::of(table));
  std::vector<double> empty(offered.width());
  for (size_t at = 0; at < values.size(); ++at) empty[at % empty.size()] += std::isnan(values[at]) ? 1 : 0;
  std::vector<std::string> kept;
  std::vector<std::string> dropped;
  for (int feature = 0; feature < std::ssize(offered.features()); ++feature) {
    const auto column = std::ranges::find(offered.feature_of_column(), feature) - offered.feature_of_column().begin();
    (empty[column] > kMostEmptyShare * static_cast<double>(table.rows) ? dropped : kept)
        .push_back(offered.features()[feature]);
  }
  if (kept.empty()) throw InputError("--features: each is empty in over 40% of the training patients' steps");
  return {Inputs(kept, offered.variables(), offered.protocol()), dropped};
}

SiteFindings describe_site(const Site& site) {
  return {report::site_name(site.folder), data::is_simulated(site.record), std::ssize(site.record.stays),
          site.cohort.flow};
}

StayFindings describe_stay(const data::Stay& stay, const Course& course) {
  const auto single = [](double value) { return static_cast<float>(value); };
  StayFindings found{.stay_id = stay.id,
                     .age = single(stay.age),
                     .female = single(stay.female),
                     .height_cm = single(course.body.height_cm),
                     .weight_kg = single(course.body.weight_kg),
                     .bmi = single(course.body.bmi()),
                     .need_kcal = single(course.need_kcal),
                     .ventilation_hours = single(course.ventilation_hours),
                     .died = single(stay.died)};
  std::ranges::transform(course.days, found.days.begin(), [&](const Day& day) -> DayFindings {
    return {day.ventilated, single(day.enteral_ml), single(day.enteral_kcal), single(day.propofol_kcal),
            single(day.underfed)};
  });
  return found;
}

using data::Grouping;

constexpr auto kQuantities = std::to_array<data::Quantity>({{"sex", "Sex", "male", "female"},
                                                            {"age", "Age, years"},
                                                            {"bmi", "BMI, kg/m²"},
                                                            {"height", "Height, cm"},
                                                            {"weight", "Weight, kg"}});

std::array<float, kQuantities.size()> quantities_of(const StayFindings& stay) {
  return {stay.female, stay.age, stay.bmi, stay.height_cm, stay.weight_kg};
}

class SampleAdder {
 public:
  SampleAdder(Samples& samples, Findings& findings, std::span<const Grouping> groupings)
      : samples_(samples), findings_(findings), groupings_(groupings) {}

  void add(const Site& site, const Members& members, std::span<const Part> parts, std::span<const int32_t> chosen) {
    Sample& sample = samples_.parts.emplace_back(static_cast<int32_t>(findings_.stays.size()),
                                                 tabulate(members, chosen, samples_.inputs));
    for (size_t sequence = 0; sequence < chosen.size(); ++sequence) {
      const data::Stay& stay = members.stays[chosen[sequence]];
      StayFindings& found = findings_.stays.emplace_back(describe_stay(stay, members.courses[chosen[sequence]]));
      found.patient = patients_ + sample.table.id[sample.table.starts[sequence]];
      found.part = parts[chosen[sequence]];
      for (const Grouping& grouping : groupings_) {
        found.groups.push_back(grouping.level_of(site.record, stay, quantities_of(found)));
      }
      add_cells(sample, static_cast<int32_t>(sequence));
    }
    patients_ += static_cast<int32_t>(sample.table.ids.size());
    const data::Table recent = tabulate(members, chosen, Inputs({"need_met_24h"}, {}, samples_.inputs.protocol()));
    for (const int64_t output : sample.outputs) samples_.need_met_24h.push_back(recent.features[output / kOutcomeDays]);
  }

 private:
  void add_cells(Sample& sample, int32_t sequence) {
    const data::Table& table = sample.table;
    for (int64_t at = table.starts[sequence] * kOutcomeDays; at < table.starts[sequence + 1] * kOutcomeDays; ++at) {
      if (std::isnan(table.labels[at])) continue;
      const int step = table.step[at / kOutcomeDays];
      sample.outputs.push_back(at);
      findings_.cells.push_back({sample.first_stay + sequence, static_cast<int16_t>(step),
                                 static_cast<int8_t>(samples_.inputs.protocol().day_of(step)),
                                 static_cast<int8_t>(kFirstOutcomeDay + at % kOutcomeDays),
                                 static_cast<uint8_t>(table.labels[at])});
    }
  }

  Samples& samples_;
  Findings& findings_;
  std::span<const Grouping> groupings_;
  int32_t patients_ = 0;
};

}  // namespace

Samples draw_samples(std::span<const Site> sites, const Settings& settings, uint64_t seed, Findings& findings) {
  for (const Site& site : sites) {
    if (std::ranges::none_of(site.cohort.courses, &Course::included)) {
      throw InputError("{}: the cohort is empty: no stay meets the study's rules", site.folder.string());
    }
    findings.sites.push_back(describe_site(site));
  }
  std::vector<data::Included> included;
  for (const Site& site : sites) {
    included.push_back({&site.record});
    for (size_t s = 0; s < site.record.stays.size(); ++s) {
      if (site.cohort.courses[s].included()) included.back().stays.push_back(&site.record.stays[s]);
    }
  }
  std::vector<Grouping> groupings;
  for (const std::string& rule : settings.subgroups) {
    const Grouping& grouping = groupings.emplace_back(rule, kQuantities, included);
    findings.subgroups.push_back({grouping.name(), grouping.levels()});
  }

  const Site& home = sites.front();
  const Inputs offered = settings.inputs();
  Members members = read_members(home, offered);
  const std::vector<Part> parts = data::split_patients(members.stays, home.record.extra_columns, settings.split, seed);
  require_enough(home, members, parts);
  std::vector<int32_t> learning = members_in(parts, Part::train);
  Samples samples = choose_features(members, learning, offered);
  samples.split.training.resize(learning.size());
  std::ranges::iota(samples.split.training, 0);
  for (const int32_t member : members_in(parts, Part::validation)) {
    samples.split.validation.push_back(static_cast<int32_t>(learning.size()));
    learning.push_back(member);
  }

  SampleAdder adder(samples, findings, groupings);
  adder.add(home, members, parts, learning);
  adder.add(home, members, parts, members_in(parts, Part::test));
  for (const Site& site : sites.subspan(1)) {
    members = {};  // Two sites' events are never held at once.
    members = read_members(site, samples.inputs);
    const std::vector<Part> all(members.stays.size(), Part::external);
    adder.add(site, members, all, members_in(all, Part::external));
  }
  return samples;
}

}  // namespace titrate::nutrition
