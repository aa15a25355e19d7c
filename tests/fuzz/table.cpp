// CSV as people save it, its numbers, and tables and trajectories. What is read must write and read back the same.

#include "data/table.h"

#include <algorithm>
#include <cmath>

#include "data/csv_writer.h"
#include "tests/fuzz/target.h"

namespace titrate::fuzz {
namespace {

bool same_numbers(std::span<const float> a, std::span<const float> b) {
  return std::ranges::equal(a, b, [](float x, float y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

void write_table(const data::Table& table, const std::filesystem::path& path) {
  std::vector<std::string> header = {"y"};
  if (!table.id.empty()) header.emplace_back("id");
  if (!table.step.empty()) header.emplace_back("step");
  for (int64_t c = 0; c < table.width(); ++c) header.push_back(fmt::format("x{}", c));
  data::CsvRows rows;
  for (int64_t row = 0; row < table.rows; ++row) {
    rows.integer(0);  // No row may be empty.
    if (!table.id.empty()) rows.text(table.ids[table.id[row]]);
    if (!table.step.empty()) rows.integer(table.step[row]);
    rows.numbers(table.row(row)).end_row();
  }
  data::CsvWriter file(path, header);
  file.write(rows);
  file.close();
}

}  // namespace

std::vector<std::string> seeds() {
  return {"id,step,x,y\n007,0,1.5,0\n007,1,-2e3,TRUE\nJosé,0,NA,\n",
          "\xef\xbb\xbfTitle\r\n\r\n;ID;X 2;y\r\n0;\"a;\"\"b\n\";1,25;1\r\n1;'=c; \u22120,5 ;NULL\r\n",
          "x\tz\r1\t1.250\t.5\r2\t+3\t#N/A\r", "Unnamed: 0|a|b|\n1|12345678.9|1e-60|\n",
          "id,step,x,action,reward,terminal\na,1,0,2,-1,\na,0,0,1,0,\nb,0,0,0,0.5,0\n"};
}

void try_input(std::string_view input, const std::filesystem::path& folder) {
  data::TableRequest request{.trajectories = input.contains("reward")};
  if (input.contains("y\n")) request.labels = {"y"};
  write_file(folder / "in.csv", input);
  const data::Table table = data::read_table(folder / "in.csv", request);

  require(std::ranges::none_of(table.features, [](float value) { return std::isinf(value); }));
  require(std::ranges::all_of(table.labels, [](float y) { return y == 0 || y == 1 || std::isnan(y); }));
  require(table.starts.front() == 0 && table.starts.back() == table.rows && std::ssize(table.order) == table.rows);

  write_table(table, folder / "out.csv");
  const data::Table again = without_refusal([&] { return data::read_table(folder / "out.csv", {.labels = {"y"}}); });
  require(again.ids == table.ids && again.id == table.id && again.step == table.step);
  require(same_numbers(again.features, table.features));
}

}  // namespace titrate::fuzz
