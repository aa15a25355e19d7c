#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "data/sources/descriptor.h"

namespace titrate::data {

// The duckdb program beside the running one, where `cmake --install` puts it, or else on PATH.
std::optional<std::filesystem::path> find_duckdb();

// `text` as an SQL string.
std::string sql_text(std::string_view text);

// DuckDB running a script as a child process, which ends with this object at the latest.
class DuckDb {
 public:
  // It works in `folder`. Throws Error, saying how to get it, if there is no such program.
  DuckDb(std::string_view script, std::filesystem::path folder);
  ~DuckDb();
  DuckDb(const DuckDb&) = delete;
  DuckDb& operator=(const DuckDb&) = delete;

  // A path from which to read its standard output.
  std::string output() const { return output_.path(); }

  // Ends it if it still runs. Any thread may call this, but not during finish().
  void stop() const;

  // Stops reading its output, and waits until it has ended.
  void wait();

  // Waits for it. Throws Error with its message if it failed.
  void finish();

 private:
  std::filesystem::path folder_;
  Descriptor output_;
  pid_t process_ = 0;
};

}  // namespace titrate::data
