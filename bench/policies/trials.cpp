#include "bench/policies/trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <mutex>
#include <sstream>

#include "base/parallel.h"
#include "model/policy_value.h"

namespace titrate::bench {

std::vector<Trials::Outcome> Trials::run(const std::string& name, int count,
                                         const std::function<Outcome(uint64_t)>& trial) const {
  std::vector<Outcome> outcomes(count);
  std::ifstream earlier(log_);
  for (std::string line; std::getline(earlier, line);) {
    std::istringstream words(line);
    std::string word;
    int seed = 0;
    if (!(words >> word >> seed) || word != name || seed < 1 || seed > count) continue;
    outcomes[seed - 1].clear();
    while (words >> word) outcomes[seed - 1].push_back(std::stod(word));
  }
  std::mutex lock;
  const auto run_missing = [&](int64_t index, int /*thread*/) {
    if (!outcomes[index].empty()) return;
    outcomes[index] = trial(index + 1);
    const std::scoped_lock held(lock);
    std::ofstream(log_, std::ios::app) << fmt::format("{} {} {}\n", name, index + 1, fmt::join(outcomes[index], " "));
  };
  parallel_for(count, run_missing, Schedule::on_demand);
  return outcomes;
}

Trials::Outcome evaluated_gain(const data::Table& table, std::span<const int32_t> actions, uint64_t seed) {
  const model::Json findings = model::evaluate_policy(table, actions, {.discount = kDiscount}, {.seed = seed});
  const model::Field found(findings, "the evaluation");
  Trials::Outcome outcome;
  for (const char* key : {"value", "low", "high"}) {
    outcome.push_back(found["difference"][key].is_null() ? NAN : found["difference"][key].number());
  }
  outcome.push_back(found["policy"]["verdict"].text() == "gain" ? 1 : 0);
  return outcome;
}

bool report_coverage(std::string_view title, std::span<const Trials::Outcome> outcomes, double truth) {
  int held = 0;
  int given = 0;
  double gains = 0;
  double widths = 0;
  for (const Trials::Outcome& found : outcomes) {
    if (std::isnan(found[1])) continue;
    held += found[1] <= truth && truth <= found[2] ? 1 : 0;
    ++given;
    gains += found[0];
    widths += found[2] - found[1];
  }
  fmt::print("{}: true gain {:.4f}, held in {} of {} ({} withheld); mean estimate {:.4f}, mean width {:.4f}\n", title,
             truth, held, outcomes.size(), std::ssize(outcomes) - given, gains / given, widths / given);
  return held >= 88 * std::ssize(outcomes) / 100;
}

}  // namespace titrate::bench
