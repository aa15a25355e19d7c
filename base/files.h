#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace titrate {

// Throws InputError if the file cannot be read or holds more than `max_bytes`.
std::string read_file(const std::filesystem::path& path, int64_t max_bytes);

// Creates a file and reports every failure, a full disk included. For files inside an Output.
class FileWriter {
 public:
  explicit FileWriter(std::filesystem::path path);
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  void write(std::string_view bytes);
  void close();

 private:
  std::filesystem::path path_;
  int descriptor_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

struct OutputRules {
  bool force = false;                         // Replace what titrate wrote at this path before, and nothing else.
  std::vector<std::filesystem::path> inputs;  // Files and folders that must survive, whatever `force` says.
  bool confidential = true;                   // It holds patients' rows, so only its owner may read it.
};

// For a program's main(): Ctrl-C, a hang-up and SIGTERM then remove the drafts of every Output before they end the
// process, and a file size limit fails a write like a full disk. Signals that are ignored or handled stay so.
void remove_drafts_on_signals();

// A file or folder that appears whole or not at all.
//
//   Output out(Output::Kind::folder, "model", rules);   // Refuses an unusable path: construct it before the long work.
//   write_file(out.draft() / "model.json", text);
//   out.commit();                                       // Without this, the destructor removes the draft.
class Output {
 public:
  enum class Kind { file, folder };

  Output(Kind kind, std::filesystem::path path, OutputRules rules = {});
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  const std::filesystem::path& path() const { return path_; }

  // Where to write: an empty folder, or the path of a file to create. Nothing is on disk before the first call.
  std::filesystem::path draft();

  // A private folder for temporary files on the same disk, removed whether or not the output is committed.
  std::filesystem::path scratch();

  void commit();

 private:
  class Workspace;

  void check_replaceable() const;
  const std::filesystem::path& workspace();

  Kind kind_;
  std::filesystem::path path_;    // As the user spelt it.
  std::filesystem::path target_;  // Absolute, with links resolved.
  OutputRules rules_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace titrate
