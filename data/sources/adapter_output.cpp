#include "data/sources/adapter_output.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "data/numbers.h"
#include "data/record_files.h"
#include "data/sources/event_sorter.h"

namespace titrate::data {
namespace {

using Kind = Variable::Kind;

constexpr int kStandardColumns = 11;    // Of listed_stays; the rest are the source's own.
constexpr double kAdmissionHours = 24;  // A later weight would tell a model that the patient lived to be weighed.

void read_stays(CsvReader file, Record& record) {
  record.extra_columns.assign(file.columns().begin() + kStandardColumns, file.columns().end());
  file.for_each_row([&](CsvRow& row) {
    const auto text = [&](std::string_view column) { return std::string(row.text(file.require(column))); };
    const auto number = [&](const std::string& column, double low, double high) {
      const SpeltNumber cell = read_number(text(column));
      if (cell.kind == SpeltNumber::Kind::number && cell.value >= low && cell.value <= high) {
        return std::round(cell.value * 1e6) / 1e6;
      }
      if (cell.kind != SpeltNumber::Kind::missing) ++record.rejections[{column, kImpossibleValue}];
      return kUnknown;
    };
    const auto size = [&](const std::string& column, std::string_view name) {
      return number(column, record.variables[built_in(name)].low, record.variables[built_in(name)].high);
    };
    Stay& stay = record.stays.emplace_back(Stay{text("stay_id"), text("patient_id")});
    if (is_missing(stay.patient_id)) stay.patient_id = stay.id;
    stay.number = static_cast<int>(std::fmax(number("stay_number", 1, kMaxStayNumber), 1));
    stay.age = number("age", 0, kMaxAge);
    if (text("sex") == "F" || text("sex") == "M") stay.female = text("sex") == "F" ? 1 : 0;
    stay.height_cm = size("height_cm", "height");
    stay.weight_kg = size("weight_kg", "weight");
    stay.icu_hours = number("icu_hours", 0, kMaxHours);
    stay.died = std::round(number("died", 0, 1));
    stay.death_hours = number("death_hours", -kMaxHours, kMaxHours);
    stay.medications_recorded = number("medications_recorded", 0, 1);
    for (const std::string& column : record.extra_columns) stay.extras.push_back(text(column));
  });
}

// Null for an event that a record may hold.
const char* fault_of(const Event& event, const Variable& variable) {
  if (!(std::abs(event.hours) <= kMaxHours) || event.end_hours > kMaxHours || event.known_hours > kMaxHours) {
    return kNoUsableTime;
  }
  if (event.end_hours < event.hours) return "it ends before it starts";
  if (std::isnan(event.value) && variable.kind != Kind::amount && variable.kind != Kind::rate) return "no value";
  if (variable.kind == Kind::mark && event.value != 1) return kImpossibleValue;
  if (variable.kind == Kind::state && event.value != 0 && event.value != 1) return kImpossibleValue;
  return is_possible(event, variable) ? nullptr : kImpossibleValue;
}

class EventTaker {
 public:
  explicit EventTaker(Record& record) : record_(record) {
    for (int index = 0; index < std::ssize(record.stays); ++index) index_of_stay_[record.stays[index].id] = index;
    for (int index = 0; index < record.variables.size(); ++index) {
      index_of_variable_[record.variables[index].name] = index;
    }
  }

  void take(CsvReader& events, const std::filesystem::path& scratch, const std::filesystem::path& folder) {
    EventSorter sorter(record_, scratch);  // DuckDB's threads give the events in another order each time.
    events.read<Part>([&](CsvRow& row, Part& part) { parse(row, part); },
                      [&](const Part& part) {
                        for (const EventOfStay& event : part.events) sorter.add(event);
                        merge(part);
                      });
    CsvWriter file = start_events_file(folder);
    sorter.write(file);
    file.close();
    record_.provided.assign(provided_.begin(), provided_.end());
    for (const auto& [key, earliest] : sizes_) {
      Stay& stay = record_.stays[key.first];
      double& size = key.second == height_ ? stay.height_cm : stay.weight_kg;
      if (std::isnan(size)) size = earliest.second;
    }
  }

 private:
  enum Column { kStay, kVariable, kHours, kValue, kEnd, kKnown, kFault };  // In the order of after.sql.

  struct Part {
    std::vector<EventOfStay> events;
    Rejections rejections;
    std::vector<bool> has_variable;
  };

  void parse(CsvRow& row, Part& part) const {
    const std::string_view name = row.text(kVariable);
    const auto reject = [&](std::string_view reason) { ++part.rejections[{std::string(name), std::string(reason)}]; };
    if (const std::string_view fault = row.text(kFault); !fault.empty()) return reject(fault);
    const auto stay = index_of_stay_.find(row.text(kStay));
    if (stay == index_of_stay_.end()) return reject("its stay is not listed");
    Event event{index_of_variable_.at(name), row.number(kHours), row.number(kValue), row.number(kEnd),
                row.number(kKnown)};
    if (are_excessive_calories(event, record_.variables[event.variable])) {
      reject(kImpossibleValue);
      event.value = kUnknown;
    }
    if (const char* fault = fault_of(event, record_.variables[event.variable])) return reject(fault);
    if (!event.is_span()) event.end_hours = kUnknown;
    if (event.known() == event.hours) event.known_hours = kUnknown;
    part.events.push_back({stay->second, event});
    part.has_variable.resize(record_.variables.size());
    part.has_variable[event.variable] = true;
  }

  void merge(const Part& part) {
    for (const auto& [rejection, rows] : part.rejections) record_.rejections[rejection] += rows;
    for (int variable = 0; variable < std::ssize(part.has_variable); ++variable) {
      if (part.has_variable[variable]) provided_.insert(variable);
    }
    for (const auto& [stay, event] : part.events) {
      if ((event.variable != height_ && event.variable != weight_) || event.hours > kAdmissionHours) continue;
      const std::pair size(event.hours, event.value);
      auto& earliest = sizes_.try_emplace({stay, event.variable}, size).first->second;
      earliest = std::min(earliest, size);
    }
  }

  Record& record_;
  int height_ = built_in("height");
  int weight_ = built_in("weight");
  std::unordered_map<std::string_view, int> index_of_stay_;
  std::unordered_map<std::string_view, int> index_of_variable_;
  std::set<int> provided_;
  std::map<std::pair<int, int>, std::pair<double, double>> sizes_;  // From stay and variable to hours and value.
};

}  // namespace

void take_adapter_output(const std::filesystem::path& scratch, CsvReader& events, const std::filesystem::path& folder,
                         Record& record) {
  read_stays(CsvReader(scratch / "stays.csv"), record);
  EventTaker(record).take(events, scratch, folder);
}

}  // namespace titrate::data
