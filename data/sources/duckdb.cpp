#include "data/sources/duckdb.h"

#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "data/text.h"

namespace titrate::data {
namespace {

namespace fs = std::filesystem;

int reap(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

std::optional<fs::path> find_duckdb() {
  std::error_code unknown;
  const fs::path beside = fs::read_symlink("/proc/self/exe", unknown).parent_path();
  std::vector<fs::path> folders{beside, beside.parent_path() / "libexec/titrate"};
  if (const char* path = std::getenv("PATH")) std::ranges::copy(split(path, ':'), std::back_inserter(folders));
  for (const fs::path& folder : folders) {
    fs::path program = folder / "duckdb";
    if (folder.is_absolute() && fs::is_regular_file(program, unknown) && access(program.c_str(), X_OK) == 0) {
      return program;
    }
  }
  return std::nullopt;
}

std::string sql_text(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted.append(letter == '\'' ? 2 : 1, letter);
  return quoted + "'";
}

DuckDb::DuckDb(std::string_view script, fs::path folder) : folder_(std::move(folder)) {
  const std::optional<fs::path> program = find_duckdb();
  if (!program) {
    throw Error(
        "this needs the duckdb program, beside titrate or on PATH; get it with 'pipx install duckdb-cli' or "
        "'pip install duckdb-cli', or in titrate's source folder with './run build'");
  }
  write_file(folder_ / "script.sql", script);
  Pipe output;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder_.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "script.sql", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.writing.number(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "errors.txt", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const std::array<const char*, 6> words{program->c_str(), "-init", "/dev/null", "-bail", "-csv", nullptr};
  const int failure =
      posix_spawn(&process_, program->c_str(), &actions, nullptr, const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error("{}: cannot start it: {}", program->string(), std::strerror(failure));
  output_ = std::move(output.reading);
}

DuckDb::~DuckDb() {
  stop();
  if (process_ > 0) reap(process_);
}

void DuckDb::stop() const {
  if (process_ > 0) kill(process_, SIGKILL);
}

void DuckDb::wait() {
  output_ = Descriptor();
  siginfo_t ended{};  // It stays a zombie, so that stop() cannot hit a process that has taken its number.
  while (process_ > 0 && waitid(P_PID, process_, &ended, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
  }
}

void DuckDb::finish() {
  const int status = reap(std::exchange(process_, 0));
  if (status == 0) return;
  std::string message;
  std::getline(std::ifstream(folder_ / "errors.txt"), message);  // The later lines may quote a patient's row.
  if (message.empty() && WIFSIGNALED(status)) message = strsignal(WTERMSIG(status));
  throw Error("duckdb failed: {}", message.empty() ? "it left no message; is the disk full?" : message);
}

}  // namespace titrate::data
