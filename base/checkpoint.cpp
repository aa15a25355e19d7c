#include "base/checkpoint.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "base/archive.h"
#include "base/error.h"
#include "base/files.h"

namespace titrate {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic = "titrate-checkpoint\n";
constexpr std::string_view kSaved = ".state";
constexpr std::string_view kDraft = ".state-draft";
constexpr int64_t kLargestFile = int64_t{16} << 30;

uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

[[noreturn]] void fail_to_save(const fs::path& folder) {
  throw Error("{}: cannot save a checkpoint: {}", folder.string(), std::generic_category().message(errno));
}

std::vector<fs::path> files_ending_in(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, no_folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  return files;
}

// In words, the first value in which they differ. Empty if there is none.
std::string difference(const Checkpoint::Identity& saved, const Checkpoint::Identity& present) {
  std::map<std::string, std::pair<std::optional<std::string>, std::optional<std::string>>> both;
  for (const auto& [name, value] : saved) both[name].first = value;
  for (const auto& [name, value] : present) both[name].second = value;
  for (const auto& [name, values] : both) {
    if (values.first == values.second) continue;
    return fmt::format("{:.80} was {:.200} and is now {:.200}", name, values.first.value_or("not given"),
                       values.second.value_or("not given"));
  }
  return "";
}

}  // namespace

Checkpoint::Checkpoint(Settings settings) : settings_(std::move(settings)) {}

fs::path Checkpoint::file_of(const std::string& key) const { return folder() / (key + std::string(kSaved)); }

std::vector<fs::path> Checkpoint::saved_files() const { return files_ending_in(folder(), kSaved); }

void Checkpoint::require_own_folder() const {
  struct stat status{};
  if (lstat(folder().c_str(), &status) == 0 && (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())) {
    throw InputError("{}: a checkpoint belongs here, but this is not a folder of yours", folder().string());
  }
}

const Checkpoint::Identity& Checkpoint::identity() {
  if (!identity_) identity_ = settings_.identity();
  return *identity_;
}

void Checkpoint::verify() {
  const std::scoped_lock guard(lock_);
  require_own_folder();
  for (const fs::path& file : saved_files()) read(file);
}

void Checkpoint::remove() {
  require_own_folder();
  for (const std::string_view extension : {kSaved, kDraft}) {
    for (const fs::path& file : files_ending_in(folder(), extension)) unlink(file.c_str());
  }
  rmdir(folder().c_str());
}

bool Checkpoint::is_due(std::chrono::steady_clock::time_point last_save) const {
  return std::chrono::steady_clock::now() - last_save >= settings_.interval;
}

std::string Checkpoint::read(const fs::path& file) {
  const std::string whole = read_file(file, kLargestFile);
  constexpr size_t kWord = sizeof(uint32_t);
  if (!whole.starts_with(kMagic) || whole.size() < kMagic.size() + 2 * kWord) {
    throw InputError("{}: it is not a checkpoint of titrate's; remove it to do that part again", file.string());
  }
  const std::string_view rest = std::string_view(whole).substr(kMagic.size());
  if (const auto version = from_bytes<uint32_t>(rest.substr(0, kWord)); version > kFormatVersion) {
    throw InputError("{}: it was written by a newer titrate, in format version {}; this one reads up to version {}",
                     file.string(), version, kFormatVersion);
  }
  const std::string_view body = rest.substr(2 * kWord);
  Identity saved;
  std::string key;
  std::string bytes;
  try {
    Archive::require(from_bytes<uint32_t>(rest.substr(kWord, kWord)) == checksum(body));
    Archive{body}(saved, key, bytes);
    Archive::require(key == file.stem());
  } catch (const InputError&) {
    throw InputError("{}: it is damaged; remove it to do that part again", file.string());
  }
  if (const std::string change = difference(saved, identity()); !change.empty()) {
    throw InputError("{}: it is from other data or settings: {}", folder().string(), change);
  }
  return bytes;
}

std::optional<std::string> Checkpoint::load(const std::string& key) {
  const std::scoped_lock guard(lock_);
  if (!settings_.resume || !fs::exists(file_of(key))) return std::nullopt;
  on_disk_.insert(key);
  return read(file_of(key));
}

void Checkpoint::put(const std::string& key, std::string bytes) {
  const std::scoped_lock guard(lock_);
  std::erase_if(unsaved_, [&](const auto& entry) { return entry.first.starts_with(key + "-"); });
  unsaved_[key] = std::move(bytes);
}

void Checkpoint::write(const std::string& key, std::string& bytes) {
  Archive archive;
  Identity run = identity();
  std::string name = key;
  archive(run, name, bytes);
  const std::string body = archive.take_bytes();

  std::string draft = (folder() / fmt::format("{}.XXXXXX{}", key, kDraft)).string();
  const int descriptor = mkostemps(draft.data(), kDraft.size(), O_CLOEXEC);  // For its owner alone.
  if (descriptor < 0) fail_to_save(folder());
  try {
    FileWriter file(draft);
    file.write(std::string(kMagic) + to_bytes(kFormatVersion) + to_bytes(checksum(body)));
    file.write(body);
    file.close();
    if ((fsync(descriptor) != 0 && errno != EINVAL) || rename(draft.c_str(), file_of(key).c_str()) != 0) {
      fail_to_save(folder());
    }
  } catch (...) {
    close(descriptor);
    unlink(draft.c_str());
    throw;
  }
  close(descriptor);
}

void Checkpoint::save() {
  const std::scoped_lock guard(lock_);
  if (!unsaved_.empty()) {
    std::error_code reported_by_mkdir;
    fs::create_directories(folder().parent_path(), reported_by_mkdir);
    if (mkdir(folder().c_str(), 0700) != 0 && errno != EEXIST) fail_to_save(folder());
    require_own_folder();
  }
  for (auto& [key, bytes] : std::exchange(unsaved_, {})) {
    write(key, bytes);
    on_disk_.insert(key);
    for (auto part = on_disk_.lower_bound(key + "-"); part != on_disk_.end() && part->starts_with(key + "-");) {
      unlink(file_of(*part).c_str());
      part = on_disk_.erase(part);
    }
  }
  last_save_ = std::chrono::steady_clock::now();
}

void Checkpoint::save_if_due() {
  const std::scoped_lock guard(lock_);
  if (is_due(last_save_)) save();
}

}  // namespace titrate
