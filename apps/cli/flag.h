#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace titrate::cli {

// The numbers that a flag accepts.
struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool low_excluded = false;
  bool high_excluded = false;
};

constexpr Range at_least(double low) { return {.low = low}; }
constexpr Range above(double low) { return {.low = low, .low_excluded = true}; }
constexpr Range between(double low, double high) { return {low, high}; }
// From 0 up to, and not including, 1.
constexpr Range kShare = {.low = 0, .high = 1, .high_excluded = true};

// One argument, option or switch of a command, bound to the variable that receives it. The command line and the
// config file are both read through `assign`, so they accept the same values.
struct Flag {
  std::string name;        // "--epochs", or "TABLE" for an argument.
  std::string value_name;  // "N"; empty for an argument or a switch.
  std::string help;
  std::string shown_default;
  bool is_required = false;
  bool is_path = false;
  std::function<void(std::string_view)> assign;  // Throws an InputError that gives the cause alone.

  bool is_argument() const { return !name.starts_with('-'); }
  bool is_switch() const { return !is_argument() && value_name.empty(); }

  Flag required() && {
    is_required = true;
    shown_default.clear();
    return std::move(*this);
  }
};

namespace detail {

double parse_real(std::string_view text, const Range& range);
int64_t parse_whole(std::string_view text, const Range& range);
std::vector<std::string> split_list(std::string_view text);
std::string show_number(double value);
void require_text(std::string_view text);

template <class T>
void parse(std::string_view text, Range range, T& target) {
  if constexpr (std::is_arithmetic_v<T>) {
    range.low = std::max(range.low, static_cast<double>(std::numeric_limits<T>::lowest()));
    range.high = std::min(range.high, static_cast<double>(std::numeric_limits<T>::max()));
    if constexpr (std::is_integral_v<T>) {
      target = static_cast<T>(parse_whole(text, range));
    } else {
      target = static_cast<T>(parse_real(text, range));
    }
  } else {
    require_text(text);
    target = text;
  }
}

template <class T>
void parse(std::string_view text, Range range, std::vector<T>& target) {
  target.clear();
  for (const std::string& item : split_list(text)) parse(item, range, target.emplace_back());
}

template <class T>
void parse(std::string_view text, Range range, std::optional<T>& target) {
  parse(text, range, target.emplace());
}

}  // namespace detail

// An option with a value. `target` is a number, a string or a path; a vector of them, written with commas; or an
// optional one, for a default that depends on other flags. A plain number's present value is shown as its default.
template <class T>
Flag option(std::string name, std::string value_name, T& target, std::string help, Range range = {}) {
  Flag flag{std::move(name), std::move(value_name), std::move(help)};
  if constexpr (std::is_arithmetic_v<T>) flag.shown_default = detail::show_number(static_cast<double>(target));
  flag.is_path = std::is_same_v<T, std::filesystem::path>;
  flag.assign = [&target, range](std::string_view text) { detail::parse(text, range, target); };
  return flag;
}

// A required word without a flag before it: a string or a path.
template <class T>
Flag argument(std::string name, T& target, std::string help) {
  return option(std::move(name), "", target, std::move(help)).required();
}

// One of a few words. With a name such as "SOURCE" it is an argument.
Flag choice(std::string name, std::string& target, std::vector<std::string> words, std::string help);

// An option without a value.
Flag toggle(std::string name, bool& target, std::string help);

}  // namespace titrate::cli
