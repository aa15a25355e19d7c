#include "base/files.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/random.h"

namespace titrate {
namespace {

namespace fs = std::filesystem;

std::string last_cause() { return std::generic_category().message(errno); }

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw Error("{}: cannot write: {}", path.string(), last_cause());
}

// A CSV file has no room to say who wrote it, so titrate signs the fraction of a second in a file's modification
// time. Any edit breaks the signature; moving the file, or copying it with its times, keeps it.
int64_t signature(time_t second, off_t bytes) { return (1 + Random(second, bytes).below(999'999)) * 1000; }

void sign(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) fail_to_write(file);
  timespec time{status.st_mtim.tv_sec, signature(status.st_mtim.tv_sec, status.st_size)};
  if (time.tv_nsec > status.st_mtim.tv_nsec) time = {time.tv_sec - 1, signature(time.tv_sec - 1, status.st_size)};
  const std::array times{time, time};
  utimensat(AT_FDCWD, file.c_str(), times.data(), 0);  // If it fails, --force will refuse the file, which is safe.
}

bool is_signed(const fs::path& file) {
  struct stat status{};
  return lstat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_mtim.tv_nsec == signature(status.st_mtim.tv_sec, status.st_size);
}

// The path itself and, for a folder, everything below it.
std::vector<fs::path> tree(const fs::path& root) {
  std::vector<fs::path> paths{root};
  if (fs::is_directory(root)) paths.insert(paths.end(), fs::recursive_directory_iterator(root), {});
  return paths;
}

bool contains(const fs::path& outer, const fs::path& inner) {
  return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first == outer.end();
}

fs::path resolve(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::current_path() / path, error);
  if (error) throw InputError("{}: {}", path.string(), error.message());
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

dev_t device_of(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status.st_dev;
}

void flush_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool flushed = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
  if (descriptor >= 0) close(descriptor);
  if (!flushed) fail_to_write(path);
}

// What an Output has put on disk, to be removed when it ends.
struct Litter {
  fs::path workspace;
  std::vector<fs::path> new_parents;  // Innermost first. They stay unless they are empty.

  void remove_drafts() const {
    constexpr int kTries = 20;  // After a signal, other threads may still be adding files.
    for (const char* name : {"draft", "scratch", "replaced"}) {
      std::error_code failure;
      for (int tries = 0; tries == 0 || (failure && tries < kTries); ++tries) fs::remove_all(workspace / name, failure);
    }
  }

  void remove_lock() const { unlink((workspace / "lock").c_str()); }

  void remove_folders() const {
    rmdir(workspace.c_str());
    for (const fs::path& parent : new_parents) rmdir(parent.c_str());
  }
};

// Signals belong to the process, and so does this. Whoever makes, commits or removes a draft holds the mutex.
struct Drafts {
  std::recursive_mutex mutex;
  std::vector<const Litter*> open;
  sem_t signalled{};
  std::atomic<int> signal = 0;
};

Drafts& drafts() {
  static Drafts& all = *new Drafts;  // Never destroyed: a signal may come during exit.
  return all;
}

// A handler may do next to nothing, so it wakes a thread that does the work.
void note_signal(int signal) {
  drafts().signal = signal;
  sem_post(&drafts().signalled);
}

void remove_drafts_once_signalled() {
  while (sem_wait(&drafts().signalled) != 0) {
  }
  const std::scoped_lock until_the_end(drafts().mutex);
  for (const Litter* litter : drafts().open) {
    litter->remove_drafts();
    litter->remove_lock();
    litter->remove_folders();
  }
  std::signal(drafts().signal, SIG_DFL);
  kill(getpid(), drafts().signal);
  pause();
}

}  // namespace

void remove_drafts_on_signals() {
  std::signal(SIGXFSZ, SIG_IGN);
  sem_init(&drafts().signalled, 0, 0);
  std::thread(remove_drafts_once_signalled).detach();
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

std::string read_file(const fs::path& path, int64_t max_bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), &std::fclose);
  if (!file) throw InputError("{}: cannot open: {}", path.string(), last_cause());
  const auto check_size = [&](uintmax_t size) {
    if (std::cmp_greater(size, max_bytes)) {
      throw InputError("{}: the file is larger than the limit of {} bytes", path.string(), max_bytes);
    }
  };
  std::string bytes;
  if (fs::is_regular_file(path)) {
    check_size(fs::file_size(path));
    bytes.reserve(fs::file_size(path));
  }
  std::array<char, 1 << 16> block;
  while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    check_size(bytes.size() + count);
    bytes.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) throw InputError("{}: cannot read: {}", path.string(), last_cause());
  return bytes;
}

FileWriter::FileWriter(fs::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_to_write(path_);
}

FileWriter::~FileWriter() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void FileWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_to_write(path_);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void FileWriter::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to_write(path_);
}

void write_file(const fs::path& path, std::string_view bytes) {
  FileWriter file(path);
  file.write(bytes);
  file.close();
}

// The hidden folder beside the output in which it is drafted. Its lock keeps a second run out, and dies with the
// process, so that the next run knows that it may clear what a killed one left.
class Output::Workspace {
 public:
  Workspace(const fs::path& target, const fs::path& shown)
      : litter_{target.parent_path() / fmt::format(".{}.titrate-partial", target.filename().string())} {
    const std::scoped_lock guard(drafts().mutex);
    for (fs::path parent = target.parent_path(); !fs::exists(parent); parent = parent.parent_path()) {
      litter_.new_parents.push_back(parent);
    }
    std::error_code reported_by_lock;
    fs::create_directories(target.parent_path(), reported_by_lock);
    lock(shown);
    // A run that was killed between the two renames of commit() left the earlier result here.
    if (!fs::exists(target)) rename((folder() / "replaced").c_str(), target.c_str());
    litter_.remove_drafts();
    drafts().open.push_back(&litter_);
  }

  ~Workspace() {
    const std::scoped_lock guard(drafts().mutex);
    std::erase(drafts().open, &litter_);
    litter_.remove_drafts();
    litter_.remove_lock();
    close(lock_);  // NFS keeps a folder that holds an open file.
    litter_.remove_folders();
  }

  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  const fs::path& folder() const { return litter_.workspace; }

 private:
  void lock(const fs::path& shown) {
    const bool made = mkdir(folder().c_str(), 0700) == 0;
    struct stat status{};
    if (!made && errno == EEXIST && lstat(folder().c_str(), &status) == 0 &&
        (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())) {
      throw InputError("{}: cannot write here: {} is in the way", shown.string(), folder().string());
    }
    if (made || errno == EEXIST) lock_ = open((folder() / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock_ < 0) {
      const std::string cause = last_cause();
      if (made) litter_.remove_folders();
      throw InputError("{}: cannot write here: {}", shown.string(), cause);
    }
    const bool held_by_another = flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (held_by_another || fstat(lock_, &status) != 0 || status.st_nlink == 0) {
      close(lock_);
      throw InputError("{}: another run of titrate is writing it", shown.string());
    }
  }

  Litter litter_;
  int lock_ = -1;
};

Output::Output(Kind kind, fs::path path, OutputRules rules)
    : kind_(kind), path_(std::move(path)), target_(resolve(path_)), rules_(std::move(rules)) {
  if (path_.empty()) throw InputError("the output path is empty");
  check_replaceable();
  fs::path first_new = target_;
  while (!fs::exists(first_new.parent_path())) first_new = first_new.parent_path();
  const Workspace trial(first_new, path_);
  check_replaceable();  // Again: the trial may have put an earlier result back.
}

Output::~Output() = default;

void Output::check_replaceable() const {
  const std::string shown = path_.string();
  if (!fs::exists(target_)) return;
  for (const fs::path& input : rules_.inputs) {
    if (!fs::exists(input) || fs::is_fifo(input)) continue;
    const bool part_of_input = kind_ == Kind::file && resolve(input) == target_.parent_path();
    if (part_of_input || contains(target_, resolve(input))) {
      throw InputError("{}: writing it would destroy the input {}; choose another --out", shown, input.string());
    }
  }
  if (kind_ == Kind::folder ? !fs::is_directory(target_) : !fs::is_regular_file(target_)) {
    throw InputError("{}: it exists and is not a {}; choose another --out", shown,
                     kind_ == Kind::folder ? "folder" : "regular file");
  }
  if (kind_ == Kind::folder) {
    if (contains(target_, fs::current_path()) || device_of(target_) != device_of(target_.parent_path())) {
      throw InputError("{}: the working folder or a mount point cannot be replaced; name a new folder inside it",
                       shown);
    }
    if (fs::is_empty(target_)) return;
  }
  if (!rules_.force) throw InputError("{}: it already exists; choose another --out, or add --force", shown);
  if (fs::is_empty(target_)) return;
  for (const fs::path& path : tree(target_)) {
    if (fs::is_directory(fs::symlink_status(path)) || is_signed(path)) continue;
    throw InputError(
        "{}: --force replaces only what titrate wrote, and {} is not as titrate left it; "
        "remove it yourself or choose another --out",
        shown, path == target_ ? "this file" : path.lexically_relative(target_).string());
  }
}

const fs::path& Output::workspace() {
  if (!workspace_) workspace_ = std::make_unique<Workspace>(target_, path_);
  return workspace_->folder();
}

fs::path Output::draft() {
  const std::scoped_lock guard(drafts().mutex);
  fs::path draft = workspace() / "draft";
  if (kind_ == Kind::folder && mkdir(draft.c_str(), 0777) != 0 && errno != EEXIST) fail_to_write(path_);
  return draft;
}

fs::path Output::scratch() {
  const std::scoped_lock guard(drafts().mutex);
  fs::path scratch = workspace() / "scratch";
  if (mkdir(scratch.c_str(), 0700) != 0 && errno != EEXIST) fail_to_write(path_);
  return scratch;
}

void Output::commit() {
  const std::scoped_lock guard(drafts().mutex);
  const fs::path finished = draft();
  check_replaceable();  // Again: something may have appeared there during the work.
  const bool replacing = fs::exists(target_);
  for (const fs::path& path : tree(finished)) {
    std::error_code no_modes_on_this_disk;
    if (rules_.confidential) {
      fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                      no_modes_on_this_disk);
    }
    if (!fs::is_directory(path)) sign(path);
    if (replacing) flush_to_disk(path);  // A power cut must not cost both the old result and the new.
  }
  if (replacing && kind_ == Kind::folder) {
    if (renameat2(AT_FDCWD, finished.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) != 0) {
      // NFS cannot swap two names in one step.
      const fs::path replaced = workspace() / "replaced";
      if (rename(target_.c_str(), replaced.c_str()) != 0) fail_to_write(path_);
      if (rename(finished.c_str(), target_.c_str()) != 0) {
        rename(replaced.c_str(), target_.c_str());
        fail_to_write(path_);
      }
      rename(replaced.c_str(), finished.c_str());  // Under its old name, a later run could put half of it back.
    }
  } else if (rename(finished.c_str(), target_.c_str()) != 0) {
    fail_to_write(path_);
  }
  workspace_.reset();
}

}  // namespace titrate
