// Models and records that earlier releases wrote must go on giving the results that they gave then.

#include <fmt/core.h>

#include "data/record_files.h"
#include "tests/cli/program.h"

namespace titrate::cli {
namespace {

namespace fs = std::filesystem;

using StoredModels = ProgramTest;

TEST_F(StoredModels, PredictAsTheyDidWhenTheyWereWritten) {
  int checked = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::path(TITRATE_FIXTURES) / "models")) {
    if (!entry.is_directory()) continue;
    const std::string folder = entry.path().string();
    SCOPED_TRACE(folder);
    const char* input = fs::exists(entry.path() / "record") ? "record" : "input.csv";
    succeed(fmt::format("predict '{0}/model' '{0}/{1}' --out found.csv --force", folder, input));
    const Cells found = read_cells("found.csv");
    const Cells expected = read_cells(entry.path() / "expected.csv");
    ASSERT_EQ(found.size(), expected.size());
    ASSERT_EQ(found[0], expected[0]);
    for (size_t row = 1; row < found.size(); ++row) {
      for (size_t column = 0; column < found[0].size(); ++column) {
        if (found[row][column] == expected[row][column]) continue;
        // Instruction sets add in different orders.
        EXPECT_NEAR(std::stod(found[row][column]), std::stod(expected[row][column]), 1e-5) << "row " << row;
      }
    }
    ++checked;
  }
  EXPECT_GE(checked, 4);
}

using StoredRecords = ProgramTest;

TEST_F(StoredRecords, GiveTheGridThatTheyGaveWhenTheyWereWritten) {
  for (int version = 1; version <= data::kRecordFormatVersion; ++version) {
    const std::string folder = fmt::format("{}/records/{}", TITRATE_FIXTURES, version);
    succeed(fmt::format("grid '{0}/record' --config '{0}/grid.toml' --out found.csv --force", folder));
    EXPECT_EQ(read("found.csv"), read(folder + "/expected.csv"));
  }
}

}  // namespace
}  // namespace titrate::cli
