#include "model/record_model.h"

#include "base/error.h"
#include "data/record_files.h"
#include "data/study/simulation.h"
#include "data/text.h"

namespace titrate::model {

std::vector<data::Stay> stays_at(const Bedside& bedside, const data::Variables& variables, std::vector<int> kept) {
  bool found = bedside.stay.empty();
  const auto is_wanted = [&](const data::Stay& stay) {
    found = found || stay.id == bedside.stay;
    return (bedside.stay.empty() || stay.id == bedside.stay) && !(stay.icu_hours < bedside.hours.value_or(HUGE_VAL));
  };
  data::Record record = data::read_record(bedside.record, {variables, std::move(kept), is_wanted});
  if (!found) throw InputError("--stay: {} has no stay {}", bedside.record.string(), data::excerpt(bedside.stay));
  return std::move(record.stays);
}

std::string describe_coverage(const Bedside& bedside, std::string_view what, size_t stays, std::string_view meaning,
                              const std::map<std::string_view, int64_t>& left_out) {
  const std::string when = bedside.hours ? fmt::format("at ICU hour {}", *bedside.hours) : "now";
  if (stays == 0 && left_out.empty()) {
    return fmt::format("the file has no rows: no stay is in the ICU {}{}", when,
                       bedside.hours ? "" : "; --at HOURS replays stays that have ended");
  }
  std::string text = fmt::format("{} for {} stay{} {}; {}", what, stays, stays == 1 ? "" : "s", when, meaning);
  for (const auto& [reason, count] : left_out) text += fmt::format("\n  none for {}: {}", count, reason);
  return text;
}

std::vector<std::string> explanation_header(const FeatureGroups& groups) {
  std::vector<std::string> header = {"stay_id", "hours", "step", "output", "base", "prediction"};
  header.append_range(groups.names);
  return header;
}

Json describe_record(const data::Record& record, const data::Flow& flow) {
  Json exclusions = Json::array();
  int64_t included = std::ssize(record.stays);
  for (const data::FlowStep& step : flow) {
    exclusions.push(Json::object({{"reason", step.reason}, {"excluded", step.excluded}}));
    included -= step.excluded;
  }
  return Json::object(
      {{"flow", Json::object({{"stays", record.stays.size()}, {"exclusions", exclusions}, {"included", included}})},
       {"simulated", data::is_simulated(record)}});
}

}  // namespace titrate::model
