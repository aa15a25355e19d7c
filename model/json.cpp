#include "model/json.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"

namespace titrate::model {
namespace {

using Value = nlohmann::ordered_json;

constexpr int kMostNesting = 32;
constexpr int kMostKeys = 20000;  // With objects. Parsing is quadratic in both; what grows with a table is in arrays.
constexpr int kMostValues = 5'000'000;  // A value takes a hundred times its two bytes of text to read.

double shortest_double(float value) {
  char digits[32];
  double wide = value;
  std::from_chars(digits, std::to_chars(digits, std::end(digits), value).ptr, wide);
  return static_cast<float>(wide) == value ? wide : value;
}

}  // namespace

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(bool value) : value_(std::make_unique<Value>(value)) {}
Json::Json(int64_t value) : value_(std::make_unique<Value>(value)) {}
Json::Json(float value) : Json(shortest_double(value)) {}
Json::Json(double value) : value_(std::make_unique<Value>(std::isfinite(value) ? Value(value) : Value())) {}
Json::Json(std::string_view value) : value_(std::make_unique<Value>(value)) {}
Json::Json(const Json& other) : value_(std::make_unique<Value>(*other.value_)) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_.swap(other.value_);
  return *this;
}

Json Json::array() {
  Json json;
  *json.value_ = Value::array();
  return json;
}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json json;
  *json.value_ = Value::object();
  for (const auto& [key, value] : members) json.set(key, value);
  return json;
}

Json Json::parse(std::string_view text, std::string_view source) {
  int keys = 0;
  int values = 0;
  const auto keep_within_limits = [&](int depth, Value::parse_event_t event, const Value& /*parsed*/) {
    if (depth > kMostNesting) throw InputError("{}: it is nested more than {} deep", source, kMostNesting);
    if (event == Value::parse_event_t::key || event == Value::parse_event_t::object_start) ++keys;
    if (keys > kMostKeys) throw InputError("{}: it has more than {} keys and objects", source, kMostKeys);
    if (++values > kMostValues) throw InputError("{}: it has more than {} values", source, kMostValues);
    return true;
  };
  Json json;
  try {
    *json.value_ = Value::parse(text, keep_within_limits);
  } catch (const Value::exception& error) {
    const std::string_view message = error.what();  // "[its code] cause; last read: 'any amount of the file'"
    const std::string_view cause = message.substr(message.find(']') + 2);
    throw InputError("{}: it is not valid JSON: {:.200}", source, cause.substr(0, cause.find("; last read")));
  }
  return json;
}

Json& Json::set(std::string_view key, Json value) {
  (*value_)[std::string(key)] = std::move(*value.value_);
  return *this;
}

Json& Json::push(Json item) {
  value_->push_back(std::move(*item.value_));
  return *this;
}

Json& Json::merge(const Json& other) {
  value_->update(*other.value_);
  return *this;
}

std::string Json::text() const { return value_->dump(2, ' ', false, Value::error_handler_t::replace) + '\n'; }

Field::Field(const Json& document, std::string source) : Field(*document.value_, std::move(source), "") {}

Field::Field(const Value& value, std::string source, std::string path)
    : value_(&value), source_(std::move(source)), path_(std::move(path)) {}

void Field::refuse(std::string_view cause) const {
  throw InputError("{}: {} {}", source_, path_.empty() ? "it" : path_, cause);
}

bool Field::has(std::string_view key) const {
  if (!value_->is_object()) refuse("must be an object");
  return value_->contains(std::string(key));
}

Field Field::operator[](std::string_view key) const {
  std::string path = fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key);
  if (!has(key)) throw InputError("{}: {} is missing", source_, path);
  return {value_->at(std::string(key)), source_, std::move(path)};
}

std::vector<Field> Field::items() const {
  if (!value_->is_array()) refuse("must be a list");
  std::vector<Field> fields;
  fields.reserve(value_->size());
  for (const Value& item : *value_) fields.push_back({item, source_, fmt::format("{}[{}]", path_, fields.size())});
  return fields;
}

bool Field::is_null() const { return value_->is_null(); }

Json Field::object() const {
  if (!value_->is_object()) refuse("must be an object");
  Json json;
  *json.value_ = *value_;
  return json;
}

bool Field::truth() const {
  if (!value_->is_boolean()) refuse("must be true or false");
  return value_->get<bool>();
}

std::string Field::text() const {
  if (!value_->is_string()) refuse("must be text");
  return value_->get<std::string>();
}

double Field::number() const {
  if (!value_->is_number()) refuse("must be a number");
  return value_->get<double>();
}

double Field::number(double low, double high) const {
  const double value = number();
  if (value < low || value > high) refuse(fmt::format("must be from {} to {}, not {}", low, high, value));
  return value;
}

int64_t Field::whole(int64_t low, int64_t high) const {
  if (!value_->is_number_integer()) refuse("must be a whole number");
  number(static_cast<double>(low), static_cast<double>(high));
  return value_->get<int64_t>();
}

int Field::one_of(std::span<const std::string_view> words) const {
  const std::string word = text();
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) refuse(fmt::format("is '{:.40}', which this version of titrate does not know", word));
  return static_cast<int>(found - words.begin());
}

std::vector<float> Field::floats(size_t count) const {
  if (value_->is_array() && value_->size() != count) {
    refuse(fmt::format("must hold {} numbers, not {}", count, value_->size()));
  }
  std::vector<float> values;
  for (const Field& item : items()) {
    values.push_back(static_cast<float>(item.number()));
    if (!std::isfinite(values.back())) item.refuse("is too large for single precision");
  }
  return values;
}

std::vector<int> Field::wholes(int low, int high) const {
  std::vector<int> values;
  for (const Field& item : items()) values.push_back(static_cast<int>(item.whole(low, high)));
  return values;
}

std::vector<std::string> Field::names() const {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Field& item : items()) {
    names.push_back(item.text());
    if (names.back().empty()) item.refuse("is empty");
    if (!seen.insert(names.back()).second) item.refuse("repeats an earlier name");
  }
  if (names.empty()) refuse("must hold a name");
  return names;
}

}  // namespace titrate::model
