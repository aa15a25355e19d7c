#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "base/spelling.h"
#include "data/csv_reader.h"
#include "data/numbers.h"
#include "data/record_files.h"
#include "data/text.h"
#include "data/unit_check.h"

namespace titrate::data {
namespace {

namespace fs = std::filesystem;
using Kind = Variable::Kind;

fs::path require_file(const fs::path& folder, const std::string& name) {
  fs::path plain = folder / name;
  fs::path packed = folder / (name + ".gz");
  if (fs::exists(plain) && fs::exists(packed)) {
    throw InputError("{}: it holds both {} and {}.gz; keep one", folder.string(), name, name);
  }
  if (fs::exists(packed)) return packed;
  if (fs::exists(plain)) return plain;
  throw InputError("{}: there is no {}; a record is a folder with stays.csv and events.csv", folder.string(), name);
}

double read_hours(CsvRow& row, std::optional<int> column) {
  const double hours = column ? row.number(*column) : kUnknown;
  if (std::abs(hours) > kMaxHours) {
    row.fail(*column, fmt::format("{} is past the limit of {} hours from ICU admission", hours, kMaxHours));
  }
  return hours;
}

double read_female(const CsvRow& row, int column) {
  const std::string sex = lower_case(row.text(column));
  if (sex == "f" || sex == "female") return 1;
  if (sex == "m" || sex == "male") return 0;
  if (!is_missing(sex)) row.fail(column, excerpt(row.text(column)) + " is not F, M or empty");
  return kUnknown;
}

// A misspelt optional column would silently turn every infusion into a bolus, or every result into an instant one.
void refuse_misspelt(const CsvReader& file, std::vector<std::string> optional, std::set<int> known) {
  for (const std::string& name : optional) known.insert(file.find(name).value_or(-1));
  std::erase_if(optional, [&](const std::string& name) { return file.find(name).has_value(); });
  for (int column = 0; column < std::ssize(file.columns()); ++column) {
    const std::string& name = file.columns()[column];
    const std::string hint = known.contains(column) ? "" : did_you_mean(name, optional);
    if (!hint.empty()) file.fail_header(fmt::format("column {} is not known{}", excerpt(name), hint));
  }
}

struct EventColumns {
  explicit EventColumns(const CsvReader& file)
      : stay(file.require("stay_id")),
        hours(file.require("hours")),
        variable(file.require("variable")),
        value(file.require("value")),
        end_hours(file.find("end_hours")),
        known_hours(file.find("known_hours")) {
    refuse_misspelt(file, {"end_hours", "known_hours"}, {hours});
  }

  int stay, hours, variable, value;
  std::optional<int> end_hours, known_hours;
};

class RecordReader {
 public:
  RecordReader(fs::path folder, const RecordRequest& request)
      : folder_(std::move(folder)),
        request_(request),
        record_{.variables = request.variables},
        kept_(request.variables.size(), !request.keep_variables),
        provided_(request.variables.size()),
        unit_checks_(request.variables.size()),
        impossible_(request.variables.size()) {
    for (const int variable : request.keep_variables.value_or(std::vector<int>())) kept_[variable] = true;
  }

  Record read() && {
    read_manifest();
    read_rejections();
    CsvReader stays(require_file(folder_, "stays.csv"));
    CsvReader events(require_file(folder_, "events.csv"));
    read_stays(stays);
    read_events(events);
    report_values();
    for (int variable = 0; variable < record_.variables.size(); ++variable) {
      if (provided_[variable]) record_.provided.push_back(variable);
    }
    return std::move(record_);
  }

 private:
  // A chunk of events.csv. Neighbouring rows mostly share their stay and their variable.
  struct Part {
    std::vector<EventOfStay> events;
    std::string stay_id;
    int stay = 0;
    std::string variable_name;
    int variable = 0;
  };

  void read_manifest() {
    if (!fs::exists(folder_ / "manifest.csv")) return;
    CsvReader file(folder_ / "manifest.csv");
    const int key = file.require("key");
    const int value = file.require("value");
    file.for_each_row([&](CsvRow& row) {
      if (row.text(key) == "format_version" && row.required_number(value) > kRecordFormatVersion) {
        row.fail(value, "the record was written by a newer version of titrate; upgrade to read it");
      }
      if (row.text(key) == "source") record_.source = row.text(value);
      const std::optional<int> variable = record_.variables.find(row.text(value));
      if (row.text(key) == "variable" && variable) provided_[*variable] = true;
    });
  }

  void read_rejections() {
    if (!fs::exists(folder_ / "rejected.csv")) return;
    CsvReader file(folder_ / "rejected.csv");
    file.for_each_row([&](CsvRow& row) {
      const Rejection rejection{std::string(row.text(file.require("origin"))),
                                std::string(row.text(file.require("reason")))};
      record_.rejections[rejection] += row.whole_number(file.require("rows"), int64_t{1} << 40);
    });
  }

  void read_stays(CsvReader& file) {
    std::set<int> standard;
    const auto require = [&](std::string_view name) { return *standard.insert(file.require(name)).first; };
    const int id = require("stay_id"), patient = require("patient_id"), number = require("stay_number");
    const int age = require("age"), sex = require("sex"), height = require("height_cm"), weight = require("weight_kg");
    const int icu_hours = require("icu_hours"), died = require("died"), death_hours = require("death_hours");
    const std::optional<int> medications = file.find("medications_recorded");
    std::map<std::string, int> extras;
    for (int column = 0; column < std::ssize(file.columns()); ++column) {
      const std::string& name = file.columns()[column];
      if (!name.empty() && !standard.contains(column) && column != medications) extras[folded(name)] = column;
    }
    for (const auto& [name, column] : extras) record_.extra_columns.push_back(name);

    file.for_each_row([&](CsvRow& row) {
      Stay stay{std::string(row.key(id)), std::string(row.key(patient))};
      const int not_kept = -1 - static_cast<int>(index_of_stay_.size());
      if (!index_of_stay_.emplace(stay.id, not_kept).second) row.fail(id, "stay " + excerpt(stay.id) + " is repeated");
      stay.number = static_cast<int>(row.whole_number(number, kMaxStayNumber));
      if (stay.number == 0) row.fail(number, "a patient's first stay is number 1, not 0");
      stay.age = row.number(age);
      if (stay.age < 0 || stay.age > kMaxAge) row.fail(age, fmt::format("{} is not an age in years", stay.age));
      stay.female = read_female(row, sex);
      stay.height_cm = possible_size("height", row.number(height));
      stay.weight_kg = possible_size("weight", row.number(weight));
      stay.icu_hours = read_hours(row, icu_hours);
      if (stay.icu_hours < 0) row.fail(icu_hours, "the stay ends before it starts");
      stay.died = row.flag(died);
      stay.death_hours = read_hours(row, death_hours);
      if (medications) stay.medications_recorded = row.flag(*medications);
      for (const auto& [name, column] : extras) {
        stay.extras.emplace_back(is_missing(row.text(column)) ? "" : row.text(column));
      }
      if (!request_.keep_stay || request_.keep_stay(stay)) record_.stays.push_back(std::move(stay));
    });
    if (index_of_stay_.empty()) file.fail_header("there are no rows below the header");
    std::ranges::sort(record_.stays, natural_less, &Stay::id);
    for (int index = 0; index < std::ssize(record_.stays); ++index) index_of_stay_[record_.stays[index].id] = index;
  }

  // The height or weight of the stay being read.
  double possible_size(const std::string& name, double value) {
    const Event event{.variable = record_.variables.require(name), .value = value};
    size_checks_[event.variable].add(static_cast<int>(index_of_stay_.size()), event, record_.variables[event.variable]);
    if (is_possible(event, record_.variables[event.variable])) return value;
    ++impossible_[event.variable];
    return kUnknown;
  }

  void parse_event(CsvRow& row, const EventColumns& columns, Part& part) const {
    if (const std::string_view id = row.text(columns.stay); id != part.stay_id || id.empty()) {
      part.stay_id = row.key(columns.stay);
      const auto found = index_of_stay_.find(part.stay_id);
      if (found == index_of_stay_.end()) row.fail(columns.stay, "stay " + excerpt(id) + " is not in stays.csv");
      part.stay = found->second;
    }
    if (const std::string_view name = row.text(columns.variable); name != part.variable_name || name.empty()) {
      part.variable_name = row.key(columns.variable);
      const std::optional<int> found = record_.variables.find(name);
      if (!found) row.fail(columns.variable, record_.variables.describe_unknown(name));
      part.variable = *found;
    }
    const Kind kind = record_.variables[part.variable].kind;
    if (kind == Kind::score) row.fail(columns.variable, excerpt(part.variable_name) + " is computed, never recorded");
    const Event event{part.variable, read_hours(row, columns.hours), row.number(columns.value),
                      read_hours(row, columns.end_hours), read_hours(row, columns.known_hours)};
    if (std::isnan(event.hours)) row.fail(columns.hours, "the cell has no value, and every row needs one");
    if (event.end_hours < event.hours) {
      row.fail(*columns.end_hours, fmt::format("the end, {}, is before the start, {}", event.end_hours, event.hours));
    }
    if (kind == Kind::mark && event.value != 1) row.fail(columns.value, "the value of a mark must be 1");
    if (kind == Kind::state && event.value != 0 && event.value != 1) {
      row.fail(columns.value, "the value of a state must be 0 or 1");
    }
    part.events.push_back({part.stay, event});
  }

  void take_event(int stay, Event event) {
    const Variable& variable = record_.variables[event.variable];
    unit_checks_[event.variable].add(stay, event, variable);  // The other stays may show what one alone cannot.
    if (stay < 0) return;
    provided_[event.variable] = true;
    if (are_excessive_calories(event, variable)) {
      ++impossible_[event.variable];
      event.value = kUnknown;
    }
    if (!is_possible(event, variable)) {
      ++impossible_[event.variable];
    } else if (variable.kind == Kind::measurement && std::isnan(event.value)) {
      ++record_.rejections[{variable.name, "no value"}];
    } else {
      if (request_.observe) request_.observe(stay, event);
      if (kept_[event.variable]) record_.stays[stay].events.push_back(event);
    }
  }

  void read_events(CsvReader& file) {
    const EventColumns columns(file);
    file.read<Part>([&](CsvRow& row, Part& part) { parse_event(row, columns, part); },
                    [&](const Part& part) {
                      for (const auto& [stay, event] : part.events) take_event(stay, event);
                    });
    const auto finish_stay = [&](int64_t stay, int /*thread*/) {
      record_.stays[stay].events.shrink_to_fit();
      sort_events(record_.stays[stay].events);
    };
    parallel_for(std::ssize(record_.stays), finish_stay, Schedule::on_demand);
  }

  void report_values() {
    const auto report = [&](const char* file, const UnitCheck& check, int variable, bool matters) {
      const std::optional<std::string> mistake = check.mistake(record_.variables[variable]);
      if (!mistake) return;
      if (matters && request_.refuse_unit_mistakes) {
        throw InputError("{}: {}; convert them", (folder_ / file).string(), *mistake);
      }
      record_.unit_mistakes.push_back(*mistake);
    };
    for (const auto& [variable, check] : size_checks_) report("stays.csv", check, variable, true);
    for (int variable = 0; variable < record_.variables.size(); ++variable) {
      report("events.csv", unit_checks_[variable], variable, kept_[variable]);
      if (impossible_[variable] == 0) continue;
      record_.rejections[{record_.variables[variable].name, kImpossibleValue}] += impossible_[variable];
    }
  }

  fs::path folder_;
  const RecordRequest& request_;
  Record record_;
  std::unordered_map<std::string, int> index_of_stay_;  // A stay that is not kept has a negative number of its own.
  std::map<int, UnitCheck> size_checks_;

  // By variable.
  std::vector<bool> kept_;
  std::vector<bool> provided_;
  std::vector<UnitCheck> unit_checks_;
  std::vector<int64_t> impossible_;
};

}  // namespace

Record read_record(const fs::path& folder, const RecordRequest& request) {
  if (!fs::is_directory(folder)) {
    throw InputError("{}: {}; a record is a folder with stays.csv and events.csv", folder.string(),
                     fs::exists(folder) ? "this is not a folder" : "there is no such folder");
  }
  return RecordReader(folder, request).read();
}

}  // namespace titrate::data
