// The cohort, its doses, states and rewards, on cases worked by hand.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "tests/cli/program.h"

namespace titrate::steroids {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using Events = std::vector<std::string>;
using Numbers = std::vector<double>;

class Cohort : public cli::ProgramTest {
 protected:
  // Each event is hours,variable,value and then perhaps end_hours and known_hours. `ending` is icu_hours,died. Unless
  // it has an antibiotic of its own, the stay is septic by hour 4 with a SOFA of 2, so that steps begin at 4, 28, ...
  void add(const std::string& id, Events events, const std::string& ending = "28,0", const std::string& who = "1,60") {
    if (std::ranges::none_of(events, [](const std::string& event) { return event.contains("antibiotic"); })) {
      events.append_range(Events{"1,culture,1", "2,antibiotic,1", "1,platelets,90"});
    }
    stays_ += fmt::format("{0},{0},{1},F,170,70,{2},,{3}\n", id, who, ending, id == "unrecorded" ? 0 : 1);
    for (const std::string& event : events) {
      events_ += fmt::format("{},{}{}\n", id, event, std::string(4 - std::ranges::count(event, ','), ','));
    }
  }

  static Events every(double interval, const std::string& dose, double from, double until) {
    Events events;
    for (int k = 0; from + k * interval < until; ++k) events.push_back(fmt::format("{},{}", from + k * interval, dose));
    return events;
  }

  void run_cohort(const std::string& flags = "", const std::string& features = "age,sex,weight,sofa,glucose") {
    std::filesystem::remove_all(path("record"));
    std::filesystem::create_directory(path("record"));
    write("record/stays.csv", stays_);
    write("record/events.csv", events_);
    succeed(fmt::format("steroids --data record --cohort-only --features {} --out run --force {}", features, flags));
  }

  // Step by step; -99 for a gap.
  Numbers column(const std::string& id, const std::string& name) const {
    const cli::Cells cells = read_cells("run/trajectories.csv");
    const size_t at = std::ranges::find(cells[0], name) - cells[0].begin();
    Numbers values;
    for (const auto& row : cells) {
      if (row[0] == id) values.push_back(row.at(at).empty() ? -99 : std::stod(row[at]));
    }
    return values;
  }

  // Its line of cohort.csv.
  std::string fate(const std::string& id) const {
    const std::string text = read("run/cohort.csv");
    const size_t begin = text.find("\n" + id + ",") + id.size() + 2;
    return text.substr(begin, text.find('\n', begin) - begin);
  }

 private:
  std::string stays_ =
      "stay_id,patient_id,stay_number,age,sex,height_cm,weight_kg,icu_hours,died,death_hours,medications_recorded\n";
  std::string events_ = "stay_id,hours,variable,value,end_hours,known_hours\n";
};

TEST_F(Cohort, DosesAtTheEdgesOfTheirBands) {
  const std::map<std::string, int> cases = {
      {"hydrocortisone,0", 0}, {"hydrocortisone,0.1", 1}, {"hydrocortisone,50", 1},     {"hydrocortisone,50.1", 2},
      {"prednisone,12.5", 1},  {"prednisone,50", 4},      {"methylprednisolone,80", 8}, {"methylprednisolone,80.1", 9},
      {"dexamethasone,6", 4},  {"prednisolone,25", 2}};
  int number = 0;
  for (const auto& [dose, action] : cases) add(std::to_string(++number), {"10," + dose});
  add("spread", {"4,hydrocortisone,600,76"}, "76,0");
  add("boundary", {"3.99,hydrocortisone,100", "4,hydrocortisone,50", "28,hydrocortisone,150"}, "52,0");
  add("charted late", {"27,hydrocortisone,100,,30"}, "52,0");
  run_cohort();
  number = 0;
  for (const auto& [dose, action] : cases)
    EXPECT_THAT(column(std::to_string(++number), "action"), ElementsAre(action)) << dose;
  EXPECT_THAT(column("spread", "action"), ElementsAre(4, 4, 4));
  EXPECT_THAT(column("boundary", "action"), ElementsAre(1, 3));
  EXPECT_THAT(column("boundary", "previous_dose"), ElementsAre(100, 50));
  EXPECT_THAT(column("boundary", "cumulative_dose"), ElementsAre(100, 150));
  EXPECT_THAT(column("charted late", "action"), ElementsAre(2, 0));

  run_cohort("--dose-edges 0,100,200");
  EXPECT_THAT(column("boundary", "action"), ElementsAre(1, 2));
  run_cohort("--step 12 --days 1");
  EXPECT_THAT(column("spread", "action"), ElementsAre(4, 4));
  EXPECT_THAT(column("boundary", "action"), ElementsAre(2, 0));
  EXPECT_THAT(column("boundary", "day"), ElementsAre(1, 1.5));
}

TEST_F(Cohort, AStepThatIsCutShortTakesTheRegimenInForce) {
  struct Regimen {
    double interval;
    std::string dose;
    int action;
  };
  const std::vector<Regimen> regimens = {{6, "hydrocortisone,50", 4},
                                         {8, "hydrocortisone,100", 6},
                                         {12, "hydrocortisone,50", 2},
                                         {12, "methylprednisolone,40", 8},
                                         {24, "prednisone,20", 2}};
  const Numbers endings = {28.1, 29.5, 33, 36.5, 41, 47, 51.9};
  for (const double end : endings) {
    for (const auto& [interval, dose, action] : regimens) {
      add(fmt::format("{}-{}-{}", end, interval, action), every(interval, dose, 5, end), fmt::format("{},1", end));
    }
    add(fmt::format("{}-infused", end), {fmt::format("4,hydrocortisone,{},{}", 200 * (end - 4) / 24, end)},
        fmt::format("{},1", end));
    add(fmt::format("{}-ordered", end), {"4,hydrocortisone,1000,124"}, fmt::format("{},0", end));
  }
  add("stopped", every(6, "hydrocortisone,50", 5, 20), "40,1");
  add("first dose", {"5,hydrocortisone,50"}, "7,1");
  add("begun late", {"17,hydrocortisone,50"}, "20,1");
  add("disconnected", {"4,hydrocortisone,50,10"}, "10.5,1");
  add("two bags", {"4,hydrocortisone,50,10", "10,hydrocortisone,50,16"}, "10.5,1");
  add("survivor", {"5,hydrocortisone,50", "17,hydrocortisone,50"}, "9,0");
  add("rounded", {"4,hydrocortisone,16.7,6"}, "6,1");
  add("on the way in", {"-2,prednisone,40"}, "10,1");
  add("on the ward", {"20,prednisone,40"}, "10,0");
  add("charted early", {"4.2,hydrocortisone,50", "9.9,hydrocortisone,50"}, "12,1");
  run_cohort();
  for (const double end : endings) {
    for (const auto& [interval, dose, action] : regimens) {
      EXPECT_THAT(column(fmt::format("{}-{}-{}", end, interval, action), "action"), ElementsAre(action, action))
          << end << dose;
    }
    EXPECT_THAT(column(fmt::format("{}-infused", end), "action"), ElementsAre(4, 4)) << end;
    EXPECT_THAT(column(fmt::format("{}-ordered", end), "action"), ElementsAre(4, 4)) << end;
  }
  EXPECT_THAT(column("stopped", "action"), ElementsAre(3, 0));
  EXPECT_THAT(column("first dose", "action"), ElementsAre(4));
  EXPECT_THAT(column("begun late", "action"), ElementsAre(2));  // As for a patient who stayed: at hours 17 and 23.
  for (const char* id : {"rounded", "disconnected", "two bags", "survivor"}) {
    EXPECT_THAT(column(id, "action"), ElementsAre(4)) << id;
  }
  EXPECT_THAT(column("on the way in", "action"), ElementsAre(0));
  EXPECT_THAT(column("on the ward", "action"), ElementsAre(0));
  EXPECT_THAT(column("charted early", "action"), ElementsAre(4));
}

TEST_F(Cohort, BothRewards) {
  // SOFA is 2, 4, 0 and 10; glucose is over 180 by 120, 70, 0 and 0.
  const Events course = {"2,glucose,300",   "20,glucose,250",  "20,platelets,10",  "40,glucose,100",
                         "60,platelets,10", "60,bilirubin,15", "60,creatinine,2.5"};
  add("lives", course, "90,0");
  add("dies", {}, "10,1");
  add("outlasts", {}, "400,1");
  run_cohort();
  EXPECT_THAT(column("lives", "sofa"), ElementsAre(2, 4, 0, 10));
  EXPECT_THAT(column("lives", "reward"), ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(column("dies", "reward"), ElementsAre(-1));
  EXPECT_THAT(column("outlasts", "reward"), ElementsAre(0, 0, 0, 0, 0, 0, -1));
  run_cohort("--reward shaped");
  EXPECT_THAT(column("lives", "reward"), Pointwise(DoubleNear(1e-6), Numbers{-0.05 + 0.025, 0.1 + 0.035, -0.1, 1}));
  EXPECT_THAT(column("outlasts", "reward"), Pointwise(DoubleNear(1e-6), Numbers{0.05, 0, 0, 0, 0, 0, -1}));
  run_cohort("--reward shaped --sofa-weight 0 --glucose-weight 1");
  EXPECT_THAT(column("lives", "reward"), Pointwise(DoubleNear(1e-6), Numbers{0.5, 0.7, 0, 1}));
}

TEST_F(Cohort, TheFirstDecisionWaitsUntilSepsisIsKnown) {
  add("early", {});
  add("antibiotic", {"-5,culture,1", "9.5,antibiotic,1", "1,platelets,90"});
  add("culture", {"12,culture,1", "2,antibiotic,1", "1,platelets,90"});
  add("result", {"1,culture,1", "2,antibiotic,1", "3,platelets,90,,6.5"});
  run_cohort();
  EXPECT_EQ(fate("early"), "1,,development,4");
  EXPECT_EQ(fate("antibiotic"), "1,,development,9.5");
  EXPECT_EQ(fate("culture"), "1,,development,12");
  EXPECT_EQ(fate("result"), "1,,development,7");
}

TEST_F(Cohort, AStateIsTheDayBeforeItsDose) {
  add("a",
      {"-30,glucose,90", "20,glucose,200", "22,glucose,100", "27,glucose,400,,29", "2,norepinephrine,0.1,27",
       "27,norepinephrine,0.3,30", "0,iv_fluid,1000,8"},
      "90,0");
  run_cohort("", "age,glucose,iv_fluid,Heart_Rate");
  EXPECT_THAT(column("a", "glucose"), ElementsAre(90, 150, 400, 400));
  EXPECT_THAT(column("a", "heart_rate"), ElementsAre(-99, -99, -99, -99));
  EXPECT_THAT(column("a", "iv_fluid"), ElementsAre(500, 500, 0, 0));
  EXPECT_THAT(column("a", "pressor_dose"), ElementsAre(0.1, 0.3, 0, 0));
  EXPECT_THAT(column("a", "pressor_hours"), ElementsAre(2, 24, 2, 0));
  EXPECT_THAT(column("a", "hours_in_icu"), ElementsAre(4, 28, 52, 76));
}

TEST_F(Cohort, EachExclusionIsNamed) {
  add("child", {}, "28,0", "1,17");
  add("again", {}, "28,0", "2,60");
  add("no culture", {"2,antibiotic,1", "1,platelets,90"});
  add("in the ICU", {}, ",");
  add("no outcome", {}, "28,");
  add("unrecorded", {});
  add("gone", {}, "3,1");
  add("unknown", {"10,prednisone,"});
  add("unmeasured", {});
  add("in", {"1,glucose,100", "1,heart_rate,80"});
  run_cohort("", "age,glucose,heart_rate");
  for (const auto& [id, reason] : std::map<std::string, std::string>{{"child", "under 18"},
                                                                     {"again", "first ICU stay"},
                                                                     {"no culture", "Sepsis-3"},
                                                                     {"in the ICU", "outcome not known"},
                                                                     {"no outcome", "outcome not known"},
                                                                     {"unrecorded", "medications"},
                                                                     {"gone", "before the first decision"},
                                                                     {"unknown", "dose not known"},
                                                                     {"unmeasured", "30%"}}) {
    EXPECT_THAT(fate(id), testing::AllOf(testing::StartsWith("0,"), HasSubstr(reason)));
  }
  EXPECT_THAT(fate("in"), testing::StartsWith("1,"));
}

TEST_F(Cohort, ThePapersPresetLooksAhead) {
  Events events = every(6, "hydrocortisone,50", 1, 56);
  events.append_range(Events{"20,glucose,200", "30,glucose,100", "30,dexamethasone,10"});
  add("treated", events, "56,1");
  add("untreated", {"30,dexamethasone,10"}, "56,1");
  add("short", {"1,prednisone,10"}, "48,0");
  add("on the ward", {"200,prednisone,10"}, "50,0");
  run_cohort("--preset paper");
  EXPECT_THAT(column("treated", "action"), ElementsAre(4, 4, 2));
  EXPECT_THAT(column("treated", "glucose"), ElementsAre(200, 100, 100));
  EXPECT_THAT(column("on the ward", "action"), ElementsAre(0, 0, 0));
  EXPECT_THAT(fate("untreated"), HasSubstr("no steroid"));
  EXPECT_THAT(fate("short"), HasSubstr("fewer than 3"));
}

}  // namespace
}  // namespace titrate::steroids
