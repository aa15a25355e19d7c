#include "base/long_work.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/checkpoint.h"
#include "base/parallel.h"
#include "base/progress.h"

namespace titrate {
namespace {

bool stop_requested(const Stage& stage) { return stage.checkpoint() && stage.checkpoint()->stop_requested(); }

// All ranks call it, and none leaves before all have saved.
[[noreturn]] void save_and_stop(const Stage& stage) {
  stage.checkpoint()->save();
  stage.ranks().any(true);
  throw Stopped();
}

// Only the first rank reads, so that the ranks cannot disagree on what there is.
std::optional<std::string> load(const Stage& stage, const std::string& key) {
  if (!stage.checkpoint()) return std::nullopt;
  const Ranks& ranks = stage.ranks();
  return from_bytes<std::optional<std::string>>(
      ranks.broadcast(to_bytes(ranks.first() ? stage.checkpoint()->load(key) : std::nullopt)));
}

void put_finished(const Stage& stage, const std::string& key, std::string bytes) {
  if (!stage.checkpoint() || !stage.ranks().first()) return;
  stage.checkpoint()->put(key, std::move(bytes));
  stage.checkpoint()->save_if_due();
}

std::string run_task(const Turn& turn, const std::string& key, const std::function<std::string(const Turn&)>& body) {
  const Stage& stage = turn.stage;
  if (std::optional<std::string> saved = load(stage, key)) return std::move(*saved);
  stop_if_asked(stage);
  std::string result = body(turn);
  put_finished(stage, key, result);
  return result;
}

}  // namespace

void stop_if_asked(const Stage& stage) {
  if (stage.checkpoint() && stage.ranks().any(stop_requested(stage))) save_and_stop(stage);
}

ResumableLoop::ResumableLoop(Stage stage, std::function<void(Archive&)> state)
    : stage_(std::move(stage)), key_(stage_.next_key()), state_(std::move(state)) {
  const std::optional<std::string> saved = load(stage_, key_);
  if (!saved) return;
  try {
    Archive archive(*saved);
    state_(archive);
    archive.require_end();
  } catch (const InputError& error) {
    throw InputError("{}, part {}: {}", stage_.checkpoint()->folder().string(), key_, error.what());
  }
}

std::string ResumableLoop::state_bytes() const {
  Archive archive;
  state_(archive);
  return archive.take_bytes();
}

void ResumableLoop::pause() {
  if (!stage_.checkpoint()) return;
  const bool stopping = stage_.ranks().any(stop_requested(stage_));
  if (stage_.ranks().first() && (stopping || stage_.checkpoint()->is_due(last_save_))) {
    stage_.checkpoint()->put(key_, state_bytes());
    stage_.checkpoint()->save();
    last_save_ = std::chrono::steady_clock::now();
  }
  if (stopping) save_and_stop(stage_);
}

void ResumableLoop::finish() {
  if (stage_.checkpoint()) put_finished(stage_, key_, state_bytes());
}

// Group g of the ranks takes tasks g, g + groups, and so on. Ranks that are left over take none.
std::vector<std::string> detail::share_out(const Stage& stage, int64_t tasks, const Sharing& sharing,
                                           const std::function<std::string(const Turn&)>& body) {
  if (tasks == 0) return {};
  const std::string prefix = stage.next_key();
  if (const std::optional<std::string> saved = load(stage, prefix)) {
    auto results = from_bytes<std::vector<std::string>>(*saved);
    Archive::require(std::ssize(results) == tasks);
    return results;
  }
  const Ranks& all = stage.ranks();
  const int64_t groups = std::min<int64_t>(tasks, all.count());
  const int group_size = sharing.in_groups ? static_cast<int>(all.count() / groups) : 1;
  const int group = all.rank() / group_size;
  const Ranks own_ranks = group_size > 1 ? all.split(group) : Ranks();

  std::vector<std::string> own(group < groups ? (tasks - group - 1) / groups + 1 : 0);
  const bool side_by_side = group_size == 1 && own.size() > 1 && std::ssize(own) >= sharing.least_side_by_side;
  Progress progress(tasks > 1 && !sharing.name.empty() ? sharing.progress : nullptr, sharing.name, tasks, sharing.unit);
  std::mutex progress_lock;
  int64_t done = 0;
  const auto run = [&](int64_t at, int thread) {
    const int64_t task = group + at * groups;
    const std::string key = fmt::format("{}-{}", prefix, task);
    const Turn turn = {task, Stage(own_ranks, stage.checkpoint(), key + "-"), side_by_side,
                       thread == 0 ? sharing.progress : nullptr};
    own[at] = run_task(turn, key, body);
    const std::scoped_lock lock(progress_lock);
    progress.update(std::min(done += groups, tasks));
  };
  bool stopped = false;
  try {
    if (side_by_side) parallel_for(std::ssize(own), run, Schedule::on_demand);
    for (int64_t at = 0; !side_by_side && at < std::ssize(own); ++at) run(at, 0);
  } catch (const Stopped&) {
    stopped = true;
  }
  if (stopped) stage.checkpoint()->save();  // Now, since the other ranks may not come in time.
  if (stopped || !own_ranks.first()) own.clear();
  const std::vector<std::string> gathered = all.exchange(to_bytes(std::move(own)));
  if (all.any(stopped)) save_and_stop(stage);

  std::vector<std::string> results(tasks);
  for (int64_t from = 0; from < groups; ++from) {
    int64_t task = from;
    for (std::string& result : from_bytes<std::vector<std::string>>(gathered[from * group_size])) {
      results[std::exchange(task, task + groups)] = std::move(result);
    }
  }
  put_finished(stage, prefix, to_bytes(results));
  progress.update(tasks);
  progress.finish();
  return results;
}

}  // namespace titrate
