// Tables on which a careless default would give a wrong result, or give a patient away.

#include <fmt/core.h>

#include <functional>

#include "base/random.h"
#include "tests/cli/program.h"

namespace titrate::cli {
namespace {

class Defaults : public ProgramTest {
 protected:
  void write_rows(const std::string& name, std::string text, int rows, const std::function<std::string(int)>& row) {
    for (int number = 0; number < rows; ++number) text += "\n" + row(number);
    write(name, text + "\n");
  }

  std::vector<double> predicted(const std::string& table) {
    write("new.csv", table);
    succeed("predict m new.csv --out p.csv --force");
    const Cells cells = read_cells("p.csv");
    std::vector<double> last_output;
    for (size_t row = 1; row < cells.size(); ++row) last_output.push_back(std::stod(cells[row].end()[-2]));
    return last_output;
  }

  int event(double probability) { return random.uniform() < probability ? 1 : 0; }

  Random random{1};
};

TEST_F(Defaults, APolicysValueIsWithheldWhereTheDataDoNotShowItsActions) {
  const auto write_episodes = [&](const std::string& name, int length, int first_action, bool varies_later) {
    write_rows(name, "id,step,first,action,reward", 60 * length, [&](int row) {
      const bool first = row % length == 0;
      const int later = varies_later ? event(0.5) : 0;
      return fmt::format("{},{},{:d},{},{}", row / length, row % length, first, first ? first_action : later,
                         -10 * first);
    });
  };
  write_episodes("other.csv", 3, 1, false);
  write_episodes("never.csv", 120, 0, false);
  write_episodes("elsewhere.csv", 3, 0, true);
  succeed("train cql other.csv --steps 500 --gamma 0.5 --out policy");
  for (const char* table : {"never.csv", "elsewhere.csv"}) {
    const model::Json findings = succeed_with_json(fmt::format("evaluate policy {}", table));
    EXPECT_TRUE(model::Field(findings, table)["policy"]["fqe"]["value"].is_null()) << table;
    EXPECT_EQ(model::Field(findings, table)["policy"]["unsupported"].number(), 1) << table;
  }
  succeed("train fqe elsewhere.csv --policy policy --steps 50 --out values");
  EXPECT_TRUE(run("predict values elsewhere.csv --out q.csv").err.contains("guesses"));
}

// The action is inert, but was logged more often at the codes that pay.
TEST_F(Defaults, APolicysValueIsAdjustedForCodesAndForFurtherColumns) {
  write_rows("ones.csv", "id,step,x,action,reward", 20, [&](int row) { return fmt::format("{},0,0,1,1", row); });
  succeed("train cql ones.csv --steps 10 --out policy");
  write_rows("t.csv", "id,step,x,code,action,reward", 2000, [&](int row) {
    const int pays = 0x9a65 >> row % 16 & 1;
    return fmt::format("{},0,0,{},{},{}", row, row % 16, event(pays == 1 ? 0.8 : 0.2), pays);
  });
  const model::Json naive = succeed_with_json("evaluate policy t.csv");
  EXPECT_GT(model::Field(naive, "")["difference"]["value"].number(), 0.2);
  EXPECT_EQ(model::Field(naive, "")["adjusted_for"].names(), std::vector<std::string>{"x"});
  const model::Json adjusted = succeed_with_json("evaluate policy t.csv --adjust code,X");
  EXPECT_NEAR(model::Field(adjusted, "")["difference"]["value"].number(), 0, 0.002);
}

TEST_F(Defaults, AnActionThatWasNeverLoggedIsNeverChosen) {
  write_rows("t.csv", "id,step,x,action,reward", 200,
             [&](int row) { return fmt::format("{},0,{},{},{}", row, random.normal(), 2 * (row % 2), row % 2 - 5); });
  succeed("train sarsa t.csv --steps 500 --out m");
  succeed("predict m t.csv --out p.csv");
  const Cells cells = read_cells("p.csv");
  for (size_t row = 1; row < cells.size(); ++row) ASSERT_EQ(cells[row][2], "2");
}

TEST_F(Defaults, AModelDoesNotKeepAValueThatOnePatientAloneHas) {
  write_rows("t.csv", "id,step,x,rare,action,reward,y", 600, [&](int row) {
    return fmt::format("{},{},{},{},{},1,{}", row / 6, row % 6, random.normal(), row / 6 == 7 ? "4321.5" : "",
                       event(0.5), event(0.5));
  });
  for (const char* kind : {"transformer --label y --epochs 1", "lasso --label y", "cql --steps 10"}) {
    succeed(fmt::format("train {} --out m --force t.csv", kind));
    EXPECT_FALSE(read("m/model.json").contains("4321.5")) << kind;
  }
}

TEST_F(Defaults, ARareDoseIsLearntDespiteOneWildValue) {
  write_rows("t.csv", "x,dose,y", 5000, [&](int row) {
    const double dose = row == 0 ? 9999 : row % 140 == 0 ? 1 + random.uniform() : 0;
    return fmt::format("{},{},{}", random.normal(), dose, event(dose > 0 ? 0.95 : 0.02));
  });
  for (const char* kind : {"trees", "lasso", "transformer --ensemble 1"}) {
    succeed(fmt::format("train {} --label y --out m --force t.csv", kind));
    const std::vector<double> risks = predicted("x,dose\n0,0\n0,1.5\n");
    EXPECT_LT(risks[0], 0.05) << kind;
    EXPECT_GT(risks[1], 0.5) << kind;
  }
}

TEST_F(Defaults, OneWildValueDoesNotMoveTheBackground) {
  write_rows("t.csv", "a,y", 400,
             [&](int row) { return fmt::format("{},{}", row == 0 ? 1e9 : random.normal(), row % 2); });
  succeed("train transformer t.csv --label y --epochs 1 --out m");
  const model::Json manifest = model::Json::parse(read("m/model.json"), "");
  for (const model::Field& value : model::Field(manifest, "")["background"]["values"].items())
    EXPECT_LT(value.number(), 3);
}

TEST_F(Defaults, TreesLearnAmountsFarFromZero) {
  write_rows("t.csv", "x,y", 1000, [&](int) {
    const double x = random.normal();
    return fmt::format("{},{}", x, 1e6 + x);
  });
  succeed("train trees t.csv --label y --loss squared --out m");
  const std::vector<double> amounts = predicted("x\n-1\n1\n");
  EXPECT_NEAR(amounts[0], 1e6 - 1, 0.2);
  EXPECT_NEAR(amounts[1], 1e6 + 1, 0.2);
}

TEST_F(Defaults, TheTransformerSeesSkippedStepsAndAsksForThem) {
  write_rows("t.csv", "id,step,x,y", 1000, [&](int row) {
    const int64_t step = row % 2 == 0 ? 0 : 1 + random.below(19);
    return fmt::format("{},{},{},{:d}", row / 2, step, random.normal(), step >= 10);
  });
  succeed("train transformer t.csv --label y --ensemble 1 --epochs 30 --out m");
  const std::vector<double> risks = predicted("id,step,x\na,0,0\na,3,0\nb,0,0\nb,17,0\n");
  EXPECT_LT(risks[1], 0.1);
  EXPECT_GT(risks[3], 0.9);

  write("stepless.csv", "id,x\na,0\na,1\n");
  expect_refusal("predict m stepless.csv --out q.csv", {"stepless.csv", "no column 'step'"});
  expect_refusal("explain m stepless.csv --out q.csv", {"stepless.csv", "no column 'step'"});
}

}  // namespace
}  // namespace titrate::cli
