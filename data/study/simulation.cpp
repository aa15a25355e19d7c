#include "data/study/simulation.h"

#include "data/record_files.h"

namespace titrate::data {
namespace {

constexpr std::string_view kSimulated = "simulated ";

}  // namespace

std::string simulated_source(std::string_view name) { return std::string(kSimulated).append(name); }

bool is_simulated(const Record& record) { return record.source.starts_with(kSimulated); }

void write_simulated_record(const std::filesystem::path& folder, std::string_view name, int64_t stays,
                            const std::function<Stay(int64_t)>& simulate) {
  Record record{.source = simulated_source(name), .stays = std::vector<Stay>(stays)};
  CsvWriter events = start_events_file(folder);
  events.write(stays, [&](int64_t index, CsvRows& rows) {
    Stay stay = simulate(index);
    for (const Event& event : stay.events) format_event(stay.id, event, record.variables, rows);
    stay.events = std::vector<Event>();
    record.stays[index] = std::move(stay);
  });
  events.close();
  write_all_but_events(folder, record);
}

double round_to(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::round(value * scale) / scale + 0.0;  // Adding 0 turns -0 into 0.
}

}  // namespace titrate::data
