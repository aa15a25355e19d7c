#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace titrate {

// What a long run has done so far: a private folder with a file for each key. Each file appears whole, and says by
// itself which run it belongs to, so several processes may fill the folder and any of them may be killed.
// docs/clusters.md gives the format. Many threads may use it at once.
class Checkpoint {
 public:
  // Raise it when the keys or the contents change; every earlier version must still load.
  static constexpr uint32_t kFormatVersion = 1;

  // All that decides the run's result, as names and values.
  using Identity = std::vector<std::pair<std::string, std::string>>;

  struct Settings {
    std::filesystem::path folder;        // Made at the first save.
    std::function<Identity()> identity;  // Called once at most, and not by a run that never saves.
    bool resume = false;                 // Otherwise nothing is loaded.
    std::chrono::duration<double> interval = std::chrono::seconds(30);
    const std::atomic<bool>* stop = nullptr;  // Once it is true, the run saves and throws Stopped.
  };

  explicit Checkpoint(Settings settings);

  const std::filesystem::path& folder() const { return settings_.folder; }
  bool exists() const { return !saved_files().empty(); }
  // Throws InputError if a file is damaged, newer than this titrate, or of a run with another identity.
  void verify();
  void remove();

  bool stop_requested() const { return settings_.stop != nullptr && *settings_.stop; }
  bool is_due(std::chrono::steady_clock::time_point last_save) const;

  std::optional<std::string> load(const std::string& key);
  // Holds the bytes until a save, so that a short run writes nothing. They replace all keys that begin with "KEY-".
  void put(const std::string& key, std::string bytes);
  void save();
  void save_if_due();

 private:
  std::filesystem::path file_of(const std::string& key) const;
  std::vector<std::filesystem::path> saved_files() const;
  void require_own_folder() const;
  const Identity& identity();
  std::string read(const std::filesystem::path& file);
  void write(const std::string& key, std::string& bytes);

  Settings settings_;
  std::recursive_mutex lock_;
  std::optional<Identity> identity_;
  std::map<std::string, std::string> unsaved_;
  std::set<std::string> on_disk_;  // Those that this process has loaded or saved.
  std::chrono::steady_clock::time_point last_save_ = std::chrono::steady_clock::now();
};

}  // namespace titrate
