// Rows far from the training data are predicted, and marked.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "tests/cli/program.h"

namespace titrate::cli {
namespace {

using testing::HasSubstr;

class Outside : public ProgramTest {
 protected:
  // Glucose runs from 60 to 300, but for one slip. The flag is 1 in three rows. One id alone has `rare`.
  Outside() {
    Random random(1);
    std::string text = "id,step,glucose,balance,flag,rare,action,reward,y\n";
    for (int row = 0; row < 600; ++row) {
      text += fmt::format("{},{},{},{},{:d},{},{},0,{}\n", row / 3, row % 3, row == 9 ? 1e6 : random.uniform(60, 300),
                          random.normal(), row % 200 == 0, row == 5 ? "7" : "", row % 2, random.below(2));
    }
    write("t.csv", text);
  }

  std::string marks() const {
    const Cells cells = read_cells("p.csv");
    EXPECT_EQ(cells[0].back(), "outside_training");
    std::string marks;
    for (size_t row = 1; row < cells.size(); ++row) {
      EXPECT_NE(cells[row].end()[-2], "");
      marks += cells[row].back();
    }
    return marks;
  }
};

TEST_F(Outside, EveryKindMarksTheSameRows) {
  write("new.csv",
        "glucose,balance,flag,rare\n"
        "120,0,0,\n400,-4,1,\nNA,,,\n120,0,0,9000\n"  // Usual, extreme, gaps, and a column that was left out.
        "5.5,0,0,\n5000,0,0,\n120,-50,0,\n120,0,9,\n");
  for (const char* kind : {"transformer --label y --epochs 1 --ensemble 1", "trees --label y --rounds 2",
                           "lasso --label y", "sarsa --steps 5"}) {
    SCOPED_TRACE(kind);
    succeed(fmt::format("train {} t.csv --ignore y,action,reward --out m --force", kind));
    const Outcome outcome = run("predict m new.csv --out p.csv --force");
    EXPECT_EQ(marks(), "00001111");
    EXPECT_THAT(outcome.err, HasSubstr("in 4 of 8 rows"));
    EXPECT_THAT(outcome.err, HasSubstr("new.csv, line 6, column 'glucose': 5.5 is outside 15 to "));
  }
}

TEST_F(Outside, OfTheTrainingRowsOnlyTheSlipIsMarked) {
  succeed("train trees t.csv --label y --rounds 2 --out m");
  succeed("predict m t.csv --out p.csv");
  EXPECT_EQ(marks(), std::string(9, '0') + '1' + std::string(590, '0'));
}

}  // namespace
}  // namespace titrate::cli
