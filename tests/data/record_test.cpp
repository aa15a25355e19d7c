#include <string>
#include <vector>

#include "data/grid.h"
#include "data/record_files.h"
#include "tests/data/data_test.h"

namespace titrate::data {
namespace {

constexpr const char* kStaysHeader =
    "stay_id,patient_id,stay_number,age,sex,height_cm,weight_kg,icu_hours,died,death_hours\n";
constexpr const char* kEventsHeader = "stay_id,hours,variable,value,end_hours,known_hours\n";

class RecordTest : public DataTest {
 protected:
  Record parse(const std::string& events, const std::string& stays = "a,p,1,60,F,170,80,12,1,30\n",
               const RecordRequest& request = {}) const {
    write("record/stays.csv", kStaysHeader + stays);
    write("record/events.csv", kEventsHeader + events);
    return read_record(path("record"), request);
  }

  std::string grid(const Record& record, double step, double until) const {
    write_grid(path("grid.csv"), record, record.provided, step, until);
    return read("grid.csv");
  }

  // The one variable's column of a grid with steps of 4 h, as "1,,3".
  std::string column(const std::string& events, double step = 4, double until = 12) const {
    const Record record = parse(events);
    const int variable = record.provided.at(0);
    CsvRows cells;
    for (const StepValue& cell : summarise(record.stays[0].events_of(variable), record.variables[variable].kind,
                                           grid_steps(record.stays[0], step, until))) {
      cells.number(static_cast<float>(cell.value));
      if (cell.unknown_dose) cells.text("?");
    }
    return std::string(cells.bytes());
  }
};

TEST_F(RecordTest, GridHasARowForEachStepUntilDischarge) {
  const Record record = parse("b,1,glucose,100,,\nb,3,Glucose,120,,\nb,-1,glucose,300,,\nb,5,urine,50,,\n",
                              "c,q,1,40,,,,,,\nb,p,2,60,F,170,80,5.5,1,30\na,p,1,59,m,171,81,0,0,\n");
  EXPECT_EQ(grid(record, 4, 10),
            "id,step,age,sex,height_cm,weight_kg,glucose,urine,died\n"
            "a,0,59,0,171,81,,,0\n"
            "b,0,60,1,170,80,110,,\nb,1,60,1,170,80,,50,1\n"
            "c,0,40,,,,,,\nc,1,40,,,,,,\nc,2,40,,,,,,\n");
}

TEST_F(RecordTest, NothingCountsBeforeItIsKnown) {
  EXPECT_EQ(column("a,3.983,glucose,100,,\na,4,glucose,200,,\n"), "100,200,");
  EXPECT_EQ(column("a,1,glucose,100,,9\na,-2,glucose,150,,0.5\n"), "150,,100");
  EXPECT_EQ(column("a,0,enteral_kcal,120,12,6\n"), ",80,40");
  EXPECT_EQ(column("a,0,norepinephrine,0.2,6,5\n"), ",0.2,");
  EXPECT_EQ(column("a,9,glucose,100,,\na,10,glucose,200,,\n", 4, 10), ",,100");
  EXPECT_EQ(column("a,0.3,glucose,100,,\n", 0.1, 0.4), ",,,100");
}

TEST_F(RecordTest, AmountsAreSpreadAndRatesHold) {
  EXPECT_EQ(column("a,-2,enteral_kcal,800,6,\na,5,enteral_kcal,7,,\n"), "400,207,");
  EXPECT_EQ(column("a,2,norepinephrine,0.1,6,\na,6,norepinephrine,0.3,8,\n"), "0.1,0.2,");
  EXPECT_EQ(column("a,0,norepinephrine,0.1,4,\na,2,norepinephrine,0.2,4,\na,9,norepinephrine,0.5,,\n"), "0.2,,0.5");
  EXPECT_EQ(column("a,3,invasive_ventilation,1,5,\na,4,invasive_ventilation,1,8,\n"), "1,1,");
  EXPECT_EQ(column("a,1,culture,1,,\na,2,culture,1,,\n"), "1,,");
}

TEST_F(RecordTest, AnUnknownDoseIsNeverZeroOrASmallerSum) {
  const std::string events = "a,1,hydrocortisone,50,,\na,2,hydrocortisone,,,\na,5,hydrocortisone,50,,\n";
  EXPECT_EQ(column(events), "50,?,50,");
  EXPECT_TRUE(grid(parse(events), 4, 8).ends_with("a,0,60,1,170,80,,\na,1,60,1,170,80,50,1\n"));
}

TEST_F(RecordTest, ImpossibleValuesAreDroppedAndCounted) {
  const std::string events = "a,1,iv_fluid,500,,\na,2,iv_fluid,500,,\na,3,iv_fluid,6000000,,\n";
  EXPECT_EQ(column(events), "1000,,");
  EXPECT_EQ(parse(events).rejections, (Rejections{{{"iv_fluid", kImpossibleValue}, 1}}));
  EXPECT_TRUE(parse("a,0,enteral_kcal,14000,168,\n").rejections.empty());
  EXPECT_TRUE(std::isnan(parse("", "a,p,1,60,F,17,80,12,1,\n").stays[0].height_cm));
}

TEST_F(RecordTest, EitherOptionalColumnMayComeAlone) {
  write("record/stays.csv", std::string(kStaysHeader) + "a,p,1,60,F,170,80,12,1,30\n");
  write("record/events.csv", "stay_id,hours,variable,value,end_hours\na,1,urine,100,3\n");
  EXPECT_EQ(read_record(path("record")).stays[0].events.at(0).end(), 3);
  write("record/events.csv", "stay_id,hours,variable,value,known_hours\na,1,urine,100,3\n");
  EXPECT_EQ(read_record(path("record")).stays[0].events.at(0).known(), 3);
}

TEST_F(RecordTest, RefusesAVariableInTheWrongUnit) {
  EXPECT_TRUE(refuses([&] { parse("a,1,glucose,5.5,,\na,2,glucose,7,,\na,3,glucose,12,,\n"); }, {"glucose", "mg/dL"}));
  std::string stays;
  std::string micromolar;
  for (int stay = 0; stay < 60; ++stay) {
    stays += fmt::format("{0},{0},1,60,F,170,80,12,0,\n", stay);
    micromolar += fmt::format("{},1,bilirubin,{},,\n", stay, 8 + stay % 20);
  }
  EXPECT_TRUE(refuses([&] { parse(micromolar, stays); }, {"events.csv", "bilirubin"}));
  EXPECT_EQ(parse(micromolar, stays, {.refuse_unit_mistakes = false}).unit_mistakes.size(), 1);
  const RecordRequest one_stay{.keep_stay = [](const Stay& stay) { return stay.id == "3"; }};
  EXPECT_TRUE(refuses([&] { parse(micromolar, stays, one_stay); }, {"bilirubin"}));
  EXPECT_TRUE(refuses([&] { parse(micromolar.substr(0, micromolar.find("10,1,")), stays); }, {"bilirubin"}));
  EXPECT_TRUE(parse("a,1,bilirubin,20,,\na,2,bilirubin,22,,\na,3,bilirubin,25,,\n").unit_mistakes.empty());
  EXPECT_TRUE(refuses([&] { parse("", "a,a,1,6,F,1.7,80,1,0,\nb,b,1,6,F,1.6,80,1,0,\nc,c,1,6,F,1.8,80,1,0,\n"); },
                      {"stays.csv", "height", "cm"}));
}

TEST_F(RecordTest, NamesThePlaceAndCauseOfAFault) {
  EXPECT_TRUE(refuses([&] { parse("z,1,glucose,100,,\n"); }, {"events.csv, line 2, column 'stay_id'", "'z'"}));
  EXPECT_TRUE(refuses([&] { parse("a,1,glucos,100,,\n"); }, {"column 'variable'", "did you mean glucose"}));
  EXPECT_TRUE(refuses([&] { parse("a,5,urine,100,4,\n"); }, {"column 'end_hours'", "before the start"}));
  EXPECT_TRUE(refuses([&] { parse("a,,urine,100,,\n"); }, {"column 'hours'", "no value"}));
  EXPECT_TRUE(refuses([&] { parse("a,1700000000,urine,100,,\n"); }, {"column 'hours'", "limit"}));
  EXPECT_TRUE(refuses([&] { parse("a,1,culture,0,,\n"); }, {"column 'value'", "must be 1"}));
  EXPECT_TRUE(refuses([&] { parse("", "a,p,1,60,X,,,,,\n"); }, {"stays.csv, line 2, column 'sex'"}));
  EXPECT_TRUE(refuses([&] { parse("", "a,p,1,,,,,,,\na,p,2,,,,,,,\n"); }, {"line 3", "repeated"}));
  parse("");
  write("record/events.csv", "stay_id,hours,variable,value,end_hour\n");
  EXPECT_TRUE(refuses([&] { read_record(path("record")); }, {"line 1", "did you mean end_hours"}));
  write("record/events.csv", "stay_id,hours,variable,value,,note\n");
  EXPECT_NO_THROW(read_record(path("record")));
  write("record/manifest.csv", "key,value\nformat_version,2\n");
  EXPECT_TRUE(refuses([&] { read_record(path("record")); }, {"manifest.csv", "newer version"}));
  EXPECT_TRUE(refuses([&] { read_record(path()); }, {"no stays.csv"}));
}

TEST_F(RecordTest, KeepsOnlyWhatIsAskedFor) {
  RecordRequest request{.keep_stay = [](const Stay& stay) { return stay.age >= 18; }};
  request.keep_variables = {request.variables.require("urine")};
  const Record record =
      parse("a,1,urine,5,,\nb,1,urine,6,,\nb,1,glucose,90,,\n", "a,p,1,9,,,,,,\nb,q,1,50,,,,,,\n", request);
  ASSERT_EQ(record.stays.size(), 1);
  ASSERT_EQ(record.stays[0].events.size(), 1);
  EXPECT_EQ(record.stays[0].events[0].value, 6);
}

TEST_F(RecordTest, AHospitalCanDeclareVariables) {
  const auto declare = [](const std::string& declaration) { return Variables(std::vector{declaration}); };
  const Record record = parse("a,1,insulin,4,,\na,2,Insulin,6,,\na,3,insulin,900,,\n", "a,p,1,,,,,2,,\n",
                              {.variables = declare("insulin:amount:U:0:300")});
  EXPECT_TRUE(grid(record, 4, 4).ends_with("insulin,died\na,0,,,,,10,\n"));
  EXPECT_TRUE(refuses([&] { declare("insulin:dose"); }, {"kind must be"}));
  EXPECT_TRUE(refuses([&] { declare("glucose:measurement"); }, {"already"}));
  EXPECT_TRUE(refuses([&] { declare("died:mark"); }, {"another use"}));
}

// These four files are format 1, which every later release must read.
TEST_F(RecordTest, FormatOneReadsAndWritesBackUnchanged) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"stays.csv",
       "stay_id,patient_id,stay_number,age,sex,height_cm,weight_kg,icu_hours,died,death_hours,medications_recorded,"
       "site\n"
       "007,'=p,2,61.5,F,170,80,30.25,1,99,1,\"north, east\"\n8,q,1,,,,,,,,,\n"},
      {"events.csv", kEventsHeader + std::string("007,-1.5,glucose,100,,0.25\n8,2,hydrocortisone,,3,\n")},
      {"manifest.csv", "key,value\nformat_version,1\nsource,eicu\nvariable,glucose\nvariable,hydrocortisone\n"},
      {"rejected.csv", "origin,reason,rows\nlab,malformed row,3\n"}};
  for (const auto& [name, text] : files) write("old/" + name, text);
  const Record record = read_record(path("old"));
  EXPECT_EQ(record.stays[0].patient_id, "=p");
  write_record(path(), record);
  for (const auto& [name, text] : files) EXPECT_EQ(read(name), text);
}

}  // namespace
}  // namespace titrate::data
