#include "data/sources/database.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "data/csv_reader.h"
#include "data/embedded.h"
#include "data/record_files.h"
#include "data/sources/adapter_output.h"
#include "data/sources/duckdb.h"
#include "data/sources/items.h"
#include "data/sources/source_table.h"

namespace titrate::data {
namespace {

namespace fs = std::filesystem;

constexpr int kMostThreads = 8;  // One thread unpacks a file, and cannot keep more busy; each costs memory.
constexpr int64_t kMegabyte = 1'000'000;

std::vector<SourceTable> open_tables(const Extraction& extraction) {
  if (!fs::is_directory(extraction.source)) {
    throw InputError("{}: {}", extraction.source.string(),
                     fs::exists(extraction.source) ? "this is not a folder; unpack the download and name its folder"
                                                   : "there is no such folder");
  }
  const std::string path = fmt::format("sources/{}/tables.csv", extraction.database);
  CsvReader list(CsvChunks(path, embedded_file(path)));
  std::vector<SourceTable> tables;
  list.for_each_row([&](CsvRow& row) {
    tables.emplace_back(extraction.source, row.text(list.require("file")),
                        std::string(row.text(list.require("encoding"))), row.text(list.require("columns")));
  });
  return tables;
}

std::string sql_number(double value) { return std::isnan(value) ? "NULL::DOUBLE" : fmt::format("'{}'::DOUBLE", value); }

// A pipe tells DuckDB nothing of its size, so joins run as the adapter wrote them.
std::string write_script(const Extraction& extraction, std::span<const SourceTable> tables,
                         std::span<const Item> items) {
  std::string script = fmt::format(
      "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;\n"
      "SET threads = {}; SET memory_limit = '{}GB'; SET temp_directory = 'spilled';\n"
      "SET preserve_insertion_order = false; SET disabled_optimizers = 'join_order,build_side_probe_side';\n"
      "SET VARIABLE impossible_value = {};\n",
      std::min(thread_count(), kMostThreads), extraction.memory_gb, sql_text(kImpossibleValue));
  for (const SourceTable& table : tables) script += table.create_view();

  script += "CREATE TABLE variables AS FROM (VALUES\n";
  for (int index = 0; index < extraction.variables.size(); ++index) {
    const Variable& variable = extraction.variables[index];
    script += fmt::format("({}, '{}', {}, {}),\n", sql_text(variable.name), kind_name(variable.kind),
                          sql_number(variable.low), sql_number(variable.high));
  }
  script += ") AS rows(name, kind, low, high);\nCREATE TABLE listed_items AS FROM (VALUES\n";
  for (const Item& item : items) {
    script += fmt::format("({}, {}, {}, {}, {}, {}),\n", sql_text(item.table), sql_text(item.item), sql_text(item.unit),
                          sql_text(extraction.variables[item.variable].name), sql_number(item.factor),
                          sql_number(item.shift));
  }
  script += ") AS rows(\"table\", item, unit, variable, factor, shift);\n";
  for (const std::string& part : {std::string("before"), extraction.database + "/adapter", std::string("after")}) {
    script += embedded_file(fmt::format("sources/{}.sql", part));
  }
  return script;
}

// A thread for each table, which sleeps until DuckDB reads it. A damaged file stops DuckDB before it sees an end.
class Senders {
 public:
  Senders(std::span<SourceTable> tables, DuckDb& duckdb, Progress& progress)
      : tables_(tables), duckdb_(duckdb), progress_(progress) {}
  ~Senders() {
    duckdb_.stop();
    join();
  }
  Senders(const Senders&) = delete;
  Senders& operator=(const Senders&) = delete;

  void start() {
    for (SourceTable& table : tables_) threads_.emplace_back([this, &table] { send(table); });
  }

  // Waits for DuckDB. Throws the first fault of a file, or else DuckDB's.
  void finish() {
    join();
    if (fault_) std::rethrow_exception(fault_);
    duckdb_.finish();
  }

 private:
  void join() {
    duckdb_.wait();
    for (SourceTable& table : tables_) table.stop_reading();
    threads_.clear();
  }

  void send(SourceTable& table) {
    try {
      table.send([&](int64_t bytes) {
        const std::scoped_lock lock(mutex_);
        progress_.update((bytes_ += bytes) / kMegabyte, table.name());
      });
    } catch (const std::exception&) {
      const std::scoped_lock lock(mutex_);
      if (!fault_) fault_ = std::current_exception();
      duckdb_.stop();
    }
    table.close();
  }

  std::span<SourceTable> tables_;
  DuckDb& duckdb_;
  Progress& progress_;
  std::mutex mutex_;
  int64_t bytes_ = 0;
  std::exception_ptr fault_;
  std::vector<std::jthread> threads_;
};

void count_dropped_rows(const fs::path& path, std::span<const SourceTable> tables, Record& record) {
  CsvReader file(path);
  file.for_each_row([&](CsvRow& row) {
    std::string origin(row.text(file.require("origin")));
    const auto rows = static_cast<int64_t>(row.required_number(file.require("rows")));
    if (const auto table = std::ranges::find(tables, origin, &SourceTable::pipe); table != tables.end()) {
      const double place = row.number(file.require("place"));
      table->require_mostly_readable(rows, static_cast<int64_t>(row.required_number(file.require("line"))),
                                     place >= 0 ? std::optional(static_cast<size_t>(place)) : std::nullopt);
      origin = table->name();
    }
    if (rows > 0) record.rejections[{origin, std::string(row.text(file.require("reason")))}] += rows;
  });
}

// The largest tables' times are converted by the adapters, so a wrong format shows only as variables that lost every
// row.
void require_usable_times(const fs::path& source, const Record& record) {
  constexpr int64_t kFew = 100;
  for (int variable = 0; variable < record.variables.size(); ++variable) {
    const auto lost = record.rejections.find({record.variables[variable].name, kNoUsableTime});
    if (lost == record.rejections.end() || lost->second < kFew || std::ranges::count(record.provided, variable) > 0)
      continue;
    throw InputError("{}: none of the {} rows of {} has a time that can be read; use the files as they were downloaded",
                     source.string(), lost->second, record.variables[variable].name);
  }
}

}  // namespace

Record extract_database(const Extraction& extraction, Output& out) {
  const std::vector<Item> items = read_items(extraction.database, extraction.variables, extraction.more_items);
  std::vector<SourceTable> tables = open_tables(extraction);
  int64_t bytes = 0;
  for (const SourceTable& table : tables) bytes += table.bytes();

  Record record{.source = extraction.database, .variables = extraction.variables};
  Progress progress(extraction.progress, "extract", bytes / kMegabyte, "MB");
  write_file(out.scratch() / SourceTable::kEmptyFile, "");
  DuckDb duckdb(write_script(extraction, tables, items), out.scratch());
  Senders senders(tables, duckdb, progress);
  senders.start();
  try {
    CsvReader events(duckdb.output());  // By the time that events come, the stays are written.
    take_adapter_output(out.scratch(), events, out.draft(), record);
  } catch (const InputError&) {
    // Output that is cut short is a symptom: the cause lies with a file or with DuckDB.
    senders.finish();
    throw;
  }
  senders.finish();
  progress.finish();

  count_dropped_rows(out.scratch() / "dropped.csv", tables, record);
  if (record.stays.empty()) throw InputError("{}: it holds no stay that can be read", extraction.source.string());
  require_usable_times(extraction.source, record);
  write_all_but_events(out.draft(), record);
  return record;
}

}  // namespace titrate::data
