#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/csv_writer.h"
#include "data/record.h"

namespace titrate::data {

inline constexpr int kRecordFormatVersion = 1;

struct EventOfStay {
  int stay = 0;  // An index into Record::stays.
  Event event;
};

struct RecordRequest {
  Variables variables;

  // What stays in memory; if unset, everything. Rows that are not kept are still checked.
  std::optional<std::vector<int>> keep_variables;
  std::function<bool(const Stay&)> keep_stay;  // Sees the stay without its events.

  // If false, they are only listed in Record::unit_mistakes.
  bool refuse_unit_mistakes = true;

  // Sees every usable event, kept or not, in the file's order and one at a time, with its index in Record::stays.
  std::function<void(int, const Event&)> observe;
};

// Reads a record's folder in parallel. Impossible values are dropped and counted; any other fault throws InputError.
Record read_record(const std::filesystem::path& folder, const RecordRequest& request = {});

// Writes the files of a record into an existing folder, usually an Output's draft.
void write_record(const std::filesystem::path& folder, const Record& record);

// The pieces of write_record, for a record that does not fit in memory.
void write_all_but_events(const std::filesystem::path& folder, const Record& record);
CsvWriter start_events_file(const std::filesystem::path& folder);
void format_event(std::string_view stay_id, const Event& event, const Variables& variables, CsvRows& rows);

}  // namespace titrate::data
