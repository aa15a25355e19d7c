// Runs a fuzz target without libFuzzer: on its seeds, and on seeded damage to them.

#include "base/random.h"
#include "tests/base/folder_test.h"
#include "tests/fuzz/target.h"

namespace titrate::fuzz {
namespace {

using Reader = FolderTest;

TEST_F(Reader, AcceptsItsSeedsAndReadsOrRefusesDamagedOnes) {
  const std::vector<std::string> whole = seeds();
  for (const std::string& seed : whole) EXPECT_NO_THROW(try_input(seed, path())) << seed;

  Random random(1);
  int refusals = 0;
  constexpr int kTrials = 200;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::string text = whole[random.below(std::ssize(whole))];
    const std::string piece = text.substr(random.below(std::ssize(text)), random.below(4));
    text.replace(random.below(std::ssize(text)), random.below(3), piece);
    SCOPED_TRACE(text);
    refusals += refuses([&] { try_input(text, path()); }, {}) ? 1 : 0;
  }
  EXPECT_GT(refusals, 0);
  EXPECT_LT(refusals, kTrials);
}

}  // namespace
}  // namespace titrate::fuzz
