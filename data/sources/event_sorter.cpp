#include "data/sources/event_sorter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>
#include <utility>

namespace titrate::data {
namespace {

constexpr size_t kMostBuckets = 128;  // Each is an open file.
constexpr size_t kEventsPerWrite = 2048;

}  // namespace

EventSorter::EventSorter(const Record& record, std::filesystem::path scratch)
    : record_(record),
      scratch_(std::move(scratch)),
      stays_per_bucket_(record.stays.size() / kMostBuckets + 1),
      buckets_((record.stays.size() + stays_per_bucket_ - 1) / stays_per_bucket_) {}

std::filesystem::path EventSorter::path_of(size_t bucket) const { return scratch_ / fmt::format("events-{}", bucket); }

void EventSorter::add(const EventOfStay& event) {
  const size_t bucket = event.stay / stays_per_bucket_;
  auto& [waiting, file] = buckets_[bucket];
  waiting.push_back(event);
  if (waiting.size() < kEventsPerWrite) return;
  if (!file) file = std::make_unique<FileWriter>(path_of(bucket));
  file->write({reinterpret_cast<const char*>(waiting.data()), waiting.size() * sizeof(EventOfStay)});
  waiting.clear();
}

std::vector<std::vector<Event>> EventSorter::take_stays(size_t bucket) {
  const size_t first = bucket * stays_per_bucket_;
  std::vector<std::vector<Event>> stays(std::min(stays_per_bucket_, record_.stays.size() - first));
  const Bucket taken = std::move(buckets_[bucket]);
  for (const auto& [stay, event] : taken.waiting) stays[stay - first].push_back(event);
  if (!taken.file) return stays;
  taken.file->close();
  const std::string bytes = read_file(path_of(bucket), std::numeric_limits<int64_t>::max());
  std::filesystem::remove(path_of(bucket));
  for (size_t at = 0; at < bytes.size(); at += sizeof(EventOfStay)) {
    EventOfStay stored;
    std::memcpy(&stored, &bytes[at], sizeof(stored));
    stays[stored.stay - first].push_back(stored.event);
  }
  return stays;
}

void EventSorter::write(CsvWriter& file) {
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    std::vector<std::vector<Event>> stays = take_stays(bucket);
    file.write(std::ssize(stays), [&](int64_t index, CsvRows& rows) {
      sort_events(stays[index]);
      const std::string& id = record_.stays[bucket * stays_per_bucket_ + index].id;
      for (const Event& event : stays[index]) format_event(id, event, record_.variables, rows);
    });
  }
}

}  // namespace titrate::data
