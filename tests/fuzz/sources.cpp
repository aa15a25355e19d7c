// What titrate itself parses of raw databases. Every input goes to the mender of rows, whose result must not depend on
// where blocks end, and then to the reader of Challenge 2012, with the outcomes after a form feed.

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "data/sources/challenge_2012.h"
#include "data/sources/row_mender.h"
#include "tests/fuzz/target.h"

namespace titrate::fuzz {
namespace {

std::string mended(std::string_view text, size_t block_bytes) {
  data::RowMender mender(',');
  std::string result;
  for (size_t at = 0; at < text.size(); at += block_bytes) result += mender.mend(text.substr(at, block_bytes));
  return result += mender.mend("");
}

}  // namespace

std::vector<std::string> seeds() {
  return {
      "Time,Parameter,Value\r\n00:00,RecordID,1\r\n00:00,Age,54\r\n00:00,Gender,0\r\n00:00,Height,-1\n00:00,ICUType,4\n"
      "00:00,Weight,80\n00:07,\"HR\",73\n47:59, \"Fi\"\"O2\" ,0.5\n01:00,MechVent,1\n\f"
      "RecordID,In-hospital_death\n1,0\n"};
}

void try_input(std::string_view input, const std::filesystem::path& folder) {
  const std::string whole = mended(input, input.size() + 1);
  require(!whole.contains('\r') && mended(input, 1 + input.size() % 7) == whole);

  const size_t outcomes = input.find('\f');
  write_file(folder / "1.txt", input.substr(0, outcomes));
  std::filesystem::remove(folder / "Outcomes.txt");
  if (outcomes != std::string_view::npos) write_file(folder / "Outcomes.txt", input.substr(outcomes + 1));
  const data::Record record = data::read_challenge_2012(folder);
  require(std::ranges::all_of(record.stays.at(0).events, [&](const data::Event& event) {
    const data::Variable& variable = record.variables[event.variable];
    const bool is_state = variable.kind == data::Variable::Kind::state;
    return event.hours <= data::kMaxHours && std::isfinite(event.value) && data::is_possible(event, variable) &&
           (!is_state || event.value == 0 || event.value == 1);
  }));
}

}  // namespace titrate::fuzz
