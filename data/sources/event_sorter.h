#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "base/files.h"
#include "data/csv_writer.h"
#include "data/record_files.h"

namespace titrate::data {

// Takes more events than fit in memory, in any order, and writes them stay by stay in the order of sort_events.
// They wait in temporary files, each for a run of stays, of which one at a time is read back.
class EventSorter {
 public:
  EventSorter(const Record& record, std::filesystem::path scratch);

  void add(const EventOfStay& event);
  void write(CsvWriter& file);

 private:
  struct Bucket {
    std::vector<EventOfStay> waiting;
    std::unique_ptr<FileWriter> file;  // Null until `waiting` first fills.
  };

  std::filesystem::path path_of(size_t bucket) const;
  std::vector<std::vector<Event>> take_stays(size_t bucket);

  const Record& record_;
  std::filesystem::path scratch_;
  size_t stays_per_bucket_;
  std::vector<Bucket> buckets_;
};

}  // namespace titrate::data
