// Nothing that came later reaches a state or a dose, on simulated stays; and the simulator is what it claims.

#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.h"
#include "data/steroids/doses.h"
#include "data/steroids/patient.h"
#include "stats/descriptive.h"
#include "tests/cli/program.h"

namespace titrate::steroids {
namespace {

using data::Event;

// The stay as it would have been exported at that hour.
data::Stay as_of(data::Stay stay, double hours) {
  std::erase_if(stay.events, [&](const Event& event) { return event.known() > hours; });
  for (Event& event : stay.events) {
    if (event.end() <= hours) continue;
    if (data::built_in_variables()[event.variable].kind == data::Variable::Kind::amount) {
      event.value *= (hours - event.hours) / (event.end() - event.hours);
    }
    event.end_hours = hours;
  }
  stay.icu_hours = stay.died = stay.death_hours = data::kUnknown;
  return stay;
}

TEST(Leaks, DeletingAllEventsAfterADecisionLeavesItsState) {
  const Inputs inputs;
  int compared = 0;
  for (int index = 0; index < 150; ++index) {
    const data::Stay stay = simulate_stay({}, index, {}).stay;
    const Course course = follow(stay, inputs);
    for (int step = 0; step < std::ssize(course.steps); ++step, ++compared) {
      const double hours = course.first_decision + step * kDayHours;
      const Moment moment = moment_at(as_of(stay, hours), hours, inputs);
      ASSERT_EQ(moment.exclusion, "") << index << " at " << step;
      for (int column = 0; column < inputs.width(); ++column) {
        const float whole = course.states[step * inputs.width() + column];
        if (std::isnan(whole) && std::isnan(moment.state[column])) continue;
        ASSERT_FLOAT_EQ(moment.state[column], whole) << inputs.columns()[column] << " of " << index << " at " << step;
      }
    }
  }
  EXPECT_GT(compared, 400);
}

// A step's first dose comes within half an hour. A stay that ends before it cannot show what was decided.
TEST(Leaks, EndingAStayInsideAStepLeavesItsDose) {
  const Protocol protocol;
  Random random(1);
  int compared = 0;
  int changed = 0;
  int changed_in_the_paper = 0;
  for (int index = 0; index < 600; ++index) {
    const data::Stay stay = simulate_stay({}, index, {}).stay;
    const Course course = screen(stay, protocol);
    for (int step = 0; step + 1 < std::ssize(course.steps); ++step, ++compared) {
      const double begin = course.first_decision + step * kDayHours;
      const double end = begin + random.uniform(0.6, kDayHours);
      const auto differs = [&](const Protocol& rules) {
        return protocol.action_of(daily_dose(as_of(stay, end), begin, end, rules)) !=
               protocol.action_of(course.steps[step].dose);
      };
      changed += differs(protocol) ? 1 : 0;
      changed_in_the_paper += differs({.paper = true}) ? 1 : 0;
    }
  }
  // What remains are regimens that changed at this step and were cut off before their pattern showed.
  EXPECT_LT(changed, compared / 25);
  EXPECT_GT(changed_in_the_paper, compared / 4);
}

TEST(Simulator, SitesAreLikeThePublishedCohorts) {
  struct Published {
    data::SimulatedSite site;
    double died, treated, age, sofa, heart_rate;
  };
  for (const auto& [name, died, treated, age, sofa, heart_rate] :
       {Published{data::SimulatedSite::a, 0.386, 0.628, 66, 6, 89.6},
        {data::SimulatedSite::b, 0.323, 0.465, 63, 9, 96}}) {
    const Site site = simulate_site({name}, 1500, Inputs());
    const std::vector<int32_t> members = site.members();
    std::array<double, 2> sums{};
    for (const int32_t s : members) {
      sums[0] += site.courses[s].died ? 1 : 0;
      sums[1] += site.courses[s].steps[0].dose > 0 ? 1 : 0;
    }
    EXPECT_NEAR(sums[0] / members.size(), died, 0.04);
    EXPECT_NEAR(sums[1] / members.size(), treated, 0.04);
    const auto median = [&](const char* feature) {
      const std::vector<std::string> names = baseline_features();
      std::vector<float> values;
      values.reserve(members.size());
      for (const int32_t s : members)
        values.push_back(site.courses[s].baseline[std::ranges::find(names, feature) - names.begin()]);
      return stats::quartiles(values).median;
    };
    EXPECT_NEAR(median("age"), age, 2);
    EXPECT_NEAR(median("sofa"), sofa, 1);
    EXPECT_NEAR(median("heart_rate"), heart_rate, 3);
  }
}

TEST(Simulator, TheDrugHelpsInShockHarmsOtherwiseAndCanBeMadeInert) {
  const auto always = [](double dose) { return [dose](const data::Stay&, const Decision&) { return dose; }; };
  const double targeted = roll_out({.effect = 2}, 1500, shock_only(), {}, 0.99).value.value;
  EXPECT_GT(targeted, roll_out({.effect = 2}, 1500, always(0), {}, 0.99).value.value + 0.05);
  EXPECT_GT(targeted, roll_out({.effect = 2}, 1500, always(200), {}, 0.99).value.value + 0.05);
  const TrueValue inert = roll_out({.effect = 0}, 300, always(400), {.shaped = true}, 0.99);
  EXPECT_EQ(inert.gain.value, 0);
  EXPECT_EQ(inert.gain.error, 0);
}

using SimulatedRecord = cli::ProgramTest;

TEST_F(SimulatedRecord, GivesTheTrajectoriesThatRolloutsSee) {
  succeed("simulate steroids --stays 300 --seed 4 --out record");
  const Inputs inputs;
  const Site stored = read_site(path("record"), inputs);
  const Site direct = simulate_site({.seed = 4}, 300, inputs);
  ASSERT_EQ(stored.members(), direct.members());
  EXPECT_FALSE(stored.record.rejections.empty());
  const data::Table first = tabulate(stored, stored.members(), inputs, {});
  const data::Table second = tabulate(direct, direct.members(), inputs, {});
  ASSERT_EQ(first.action, second.action);
  EXPECT_EQ(first.reward, second.reward);
  EXPECT_TRUE(std::ranges::equal(first.features, second.features,
                                 [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
}

}  // namespace
}  // namespace titrate::steroids
