// What holds for every database, shown on MIMIC-IV's layout.

#include <gmock/gmock.h>

#include "base/random.h"
#include "data/coverage.h"
#include "data/sources/row_mender.h"
#include "tests/data/database_test.h"

namespace titrate::data {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

constexpr const char* kChartHeader = "stay_id,charttime,itemid,value,valuenum\n";
constexpr const char* kHeartRate = "1,2150-01-01 01:00:00,220045,80,80\n";

class ExtractionTest : public DatabaseTest {
 protected:
  ExtractionTest() : DatabaseTest("mimic-iv") {
    table("icu/icustays", "subject_id,hadm_id,stay_id,intime,outtime",
          {"7,8,1,2150-01-01 00:00:00,2150-01-05 00:00:00"});
    write("source/icu/chartevents.csv", std::string(kChartHeader) + kHeartRate);
  }

  // More than is read to check a header, so that it meets DuckDB at work.
  static std::string long_chart(int rows = 200'000) {
    std::string text = kChartHeader;
    for (int row = 0; row < rows; ++row) text += kHeartRate;
    return text;
  }

  std::vector<std::string> entries() const {
    std::vector<std::string> names;
    for (const fs::path& entry : fs::directory_iterator(path())) names.push_back(entry.filename());
    return names;
  }
};

TEST_F(ExtractionTest, ABadRowIsCountedAndCostsNoOther) {
  const std::vector<std::string> malformed{"1,2150-01-01 01:00:00\n",
                                           "this,row,has,far,too,many,words,in,it\n",
                                           "1,2150-01-01 01:00:00,heart,80,80\n",
                                           "1,2150-01-01 01:00:00,220045,\xb5,80\n",
                                           "1,2150-01-01 01:00:00,220045,\"open,80\n",
                                           "1,2150-01-01 01:00:00,220045, \"open,80\n"};
  std::string text = kChartHeader;
  for (const std::string& row : malformed) text += row + kHeartRate;
  text +=
      "1,noon,220045,80,80\n2,2150-01-01 01:00:00,220045,80,80\n,2150-01-01 01:00:00,220045,80,80\n"
      "1,2150-01-01 01:00:00,220045,x,fast\n1,2150-01-01 01:00:00,220045,x,inf\n1,2150-01-01 01:00:00,220045,x,999\n\n"
      "1,2150-01-01 01:00:00,220045,\"a \"\"quoted\"\",\nline\",80\r\n1,2150-01-01 01:00:00,220045,5\" long,80\n";
  write("source/icu/chartevents.csv", text + malformed[4] + long_chart().substr(std::string(kChartHeader).size()));
  table("icu/icustays", "subject_id,hadm_id,stay_id,intime,outtime",
        {"7,8,1,2150-01-01 00:00:00,", "7,8,1,2150-01-01 00:00:00,", "7,8,3,,", "7,8,,2150-01-01 00:00:00,",
         "7,8,4,2150-01-02 00:00:00,2150-01-01 00:00:00"});
  table("hosp/prescriptions", "hadm_id,drug", {"8,"});

  ASSERT_EQ(extract().stays.size(), 1);
  EXPECT_EQ(stay("1").events.size(), 6 + 2 + 200'000);
  EXPECT_EQ(record_.rejections,
            (Rejections{{{"chartevents", "malformed row"}, 7},
                        {{"heart_rate", "no usable time"}, 1},
                        {{"heart_rate", "its stay is not listed"}, 2},
                        {{"heart_rate", "no value"}, 1},
                        {{"heart_rate", kImpossibleValue}, 2},
                        {{"prescriptions", "no drug name"}, 1},
                        {{"stays", "repeated, without an id or admission time, or ending before it starts"}, 4}}));
}

TEST_F(ExtractionTest, AFileWithAnotherFormatOfDatesIsRefused) {
  std::string chart = kChartHeader;
  for (int row = 0; row < 200; ++row) chart += "1,01/01/2150 01:00,220045,80,80\n";
  write("source/icu/chartevents.csv", chart);
  EXPECT_TRUE(refuses([&] { extract(); }, {"none of the 200 rows of heart_rate"}));
  std::string outputs = "stay_id,charttime,itemid,value\n";
  for (int row = 0; row < 30; ++row) outputs += "1,01/01/2150 01:00,226559,80\n";
  write("source/icu/outputevents.csv", outputs);
  EXPECT_TRUE(refuses([&] { extract(); }, {"outputevents.csv, line 2, column 'charttime'"}));
  EXPECT_THAT(entries(), ElementsAre("source"));
}

TEST_F(ExtractionTest, AMissingFileOrColumnIsNamedBeforeAnyTableIsRead) {
  write_gzip("source/icu/chartevents.csv.gz", long_chart());  // Reading it would fail, for another reason.
  fs::resize_file(path("source/icu/chartevents.csv.gz"), fs::file_size(path("source/icu/chartevents.csv.gz")) - 9);
  fs::remove(path("source/icu/chartevents.csv"));
  write("source/hosp/microbiologyevents.csv", "subject_id,micro_specimen_id,charttime\n");
  EXPECT_TRUE(refuses([&] { extract(); }, {"microbiologyevents.csv", "no column 'chartdate'"}));
  fs::remove(path("source/hosp/microbiologyevents.csv"));
  EXPECT_TRUE(refuses([&] { extract(); }, {"no hosp/microbiologyevents.csv"}));
  EXPECT_THAT(entries(), ElementsAre("source"));
}

TEST_F(ExtractionTest, ColumnsAreFoundByNameInPlainOrCompressedFiles) {
  fs::remove(path("source/icu/chartevents.csv"));
  write_gzip("source/icu/ChartEvents.csv.gz",
             "\xef\xbb\xbfVALUENUM,\"it's new\",itemid,value,charttime,stay_id\r\n"
             "80,x,220045,,2150-01-01 01:00:00,1\r\n");
  EXPECT_TRUE(extract().rejections.empty());
  EXPECT_EQ(events("heart_rate"), "1:80");
}

TEST_F(ExtractionTest, ACutOffOrDamagedGzipFileLeavesNoRecord) {
  fs::remove(path("source/icu/chartevents.csv"));
  write_gzip("source/icu/chartevents.csv.gz", long_chart());
  std::string packed = read("source/icu/chartevents.csv.gz");
  for (const size_t lost : {size_t{4}, packed.size() / 10}) {
    write("source/icu/chartevents.csv.gz", packed.substr(0, packed.size() - lost));
    EXPECT_TRUE(refuses([&] { extract(); }, {"chartevents.csv.gz", "cut off"}));
  }
  packed[packed.size() - 6] ^= 1;  // In the checksum.
  write("source/icu/chartevents.csv.gz", packed);
  EXPECT_TRUE(refuses([&] { extract(); }, {"chartevents.csv.gz", "damaged"}));
  EXPECT_THAT(entries(), ElementsAre("source"));
}

TEST_F(ExtractionTest, TheOrderOfASourcesRowsChangesNoByte) {
  std::vector<std::string> stays;
  std::vector<std::string> rows;
  for (int stay = 1; stay <= 300; ++stay) {
    stays.push_back(fmt::format("{0},{0},{0},2150-01-01 00:00:00,2150-01-05 00:00:00", stay));
    for (int row = 0; row < (stay == 7 ? 5000 : 2); ++row) {  // One stay's events go through a temporary file.
      rows.push_back(fmt::format("{},2150-01-01 {:02}:00:00,220045,,{}", stay, row % 24, 60 + row % 41));
    }
  }
  table("icu/icustays", "subject_id,hadm_id,stay_id,intime,outtime", stays);
  std::vector<std::string> written;
  for (const uint64_t seed : {1, 2}) {
    Random(seed).shuffle(std::span(rows));
    table("icu/chartevents", "stay_id,charttime,itemid,value,valuenum", rows);
    extract();
    written.push_back(read("record/events.csv"));
  }
  EXPECT_TRUE(written[0] == written[1]);
  EXPECT_EQ(stay("7").events.size(), 5000);
  EXPECT_EQ(events("heart_rate", "300"), "0:60 1:61");
}

TEST_F(ExtractionTest, AFullDiskLeavesTheEarlierRecord) {
  extract();
  write("source/icu/chartevents.csv", long_chart(500'000));
  for (const rlim_t bytes : {100, 1'000'000}) {
    const FullDisk full(bytes);
    EXPECT_THAT([&] { extract(); }, testing::ThrowsMessage<Error>(testing::HasSubstr("cannot write")));
  }
  EXPECT_THAT(entries(), testing::UnorderedElementsAre("source", "record"));
  EXPECT_EQ(read_record(path("record")).stays.at(0).events.size(), 1);
}

TEST_F(ExtractionTest, PathsAndItemsStayText) {
  const std::string odd = "it's \"a\" [b]* $(c); --";
  extraction_.source = path(odd);
  fs::rename(path("source"), extraction_.source);
  extraction_.more_items = write(odd + ".csv", "table,item,variable,factor\ndrug_names,o'cillin (x,antibiotic,1\n");
  write(odd + "/hosp/prescriptions.csv",
        "hadm_id,pharmacy_id,starttime,stoptime,drug_type,drug,dose_val_rx,dose_unit_rx,doses_per_24_hrs,route\n"
        "8,,2150-01-01 02:00:00,,,O'Cillin (X),,,,IV\n");
  Output out(Output::Kind::folder, extraction_.source / odd);
  extract_database(extraction_, out);
  out.commit();
  record_ = read_record(out.path());
  EXPECT_EQ(events("heart_rate"), "1:80");
  EXPECT_EQ(events("antibiotic"), "2:1");
}

TEST_F(ExtractionTest, AFileOfItemsExtendsTheAdapter) {
  write("source/icu/chartevents.csv", std::string(kChartHeader) + kHeartRate + "1,2150-01-01 02:00:00,220074,,10\n");
  extraction_.variables = Variables(std::vector<std::string>{"cvp:measurement:cmH2O:0:60"});
  extraction_.more_items = write("items.csv", "table,item,variable,factor\nchartevents,220074,cvp,1.36\n");
  extract();
  EXPECT_EQ(events("cvp"), "2:13.6");
  EXPECT_EQ(events("heart_rate"), "1:80");
  write("items.csv", "table,item,variable,factor\nchartevent,220074,cvp,1\n");
  EXPECT_TRUE(refuses([&] { extract(); }, {"items.csv, line 2", "did you mean chartevents"}));
}

TEST_F(ExtractionTest, NeedsAStayButNoEvent) {
  write("source/icu/chartevents.csv", kChartHeader);
  EXPECT_TRUE(extract().stays.at(0).events.empty());
  table("icu/icustays", "stay_id", {});
  EXPECT_TRUE(refuses([&] { extract(); }, {"no stay"}));
}

TEST_F(ExtractionTest, ValuesDroppedForAWrongUnitShowInTheSurvey) {
  std::string text = kChartHeader;
  for (int row = 0; row < 40; ++row) text += fmt::format("1,2150-01-01 01:00:00,223762,,{}\n", row < 25 ? 37 : 98.6);
  write("source/icu/chartevents.csv", text);
  extract();
  EXPECT_THAT(survey_record(path("record"), {}).record.unit_mistakes,
              ElementsAre("temperature may be partly in another unit than °C: 15 of its 40 values are impossible"));
}

std::string mended(std::string_view text, size_t block) {
  RowMender mender(',');
  std::string result;
  for (size_t at = 0; at < text.size(); at += block) result += mender.mend(text.substr(at, block));
  return result += mender.mend("");
}

TEST(RowMender, ChangesOnlyLineEndsAndUnclosedQuotesWhereverBlocksEnd) {
  EXPECT_EQ(mended("\"a,\"\"\r\nb\",c\"d\r\n1,\"e\n2,\"f\"\r3,\"", 1),
            "\"a,\"\"\nb\",c\"d\n1,\xff"
            "e\n2,\"f\"\n3,\xff");
  EXPECT_EQ(mended("\"" + std::string(RowMender::kLongestQuotedCell + 1, 'a') + "\"", 1000)[0], '\xff');
  Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text(random.below(30), ' ');
    for (char& letter : text) letter = std::string_view("\"\",\r\n a")[random.below(7)];
    ASSERT_EQ(mended(text, 1 + random.below(5)), mended(text, 100)) << text;
  }
}

}  // namespace
}  // namespace titrate::data
