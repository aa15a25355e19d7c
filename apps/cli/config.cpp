#include "apps/cli/config.h"

#include <toml++/toml.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "data/text.h"

namespace titrate::cli {
namespace {

constexpr int64_t kLargestConfig = 1 << 20;
constexpr int kMostDots =
    5000;  // Each dot of a key nests a table, and toml++ walks those by recursion without a limit.

std::string place_in(const std::filesystem::path& path, const toml::source_region& region) {
  return fmt::format("{}, line {}, column {}", path.string(), region.begin.line, region.begin.column);
}

toml::table parse(const std::filesystem::path& path) {
  const std::string text = read_file(path, kLargestConfig);
  int line = 0;
  for (const std::string_view part : data::split(text, '\n')) {
    ++line;
    if (data::is_utf8(part)) continue;
    throw InputError("{}, line {}: the text is not UTF-8; save the file as UTF-8", path.string(), line);
  }
  if (std::ranges::count(text, '.') > kMostDots) {
    throw InputError("{}: it has more dots than the limit of {}", path.string(), kMostDots);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("{}: {}", place_in(path, error.source()), error.description());
  }
}

// As it would be written on the command line.
std::string as_text(const toml::node& node, const std::string& place) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return fmt::format("{}", whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (const auto* list = node.as_array()) {
    std::string text;
    for (const toml::node& item : *list) text += as_text(item, place) + ",";
    return text.substr(0, text.size() - 1);
  }
  throw InputError("{}: must be text, a number, true, false or a list of them", place);
}

}  // namespace

std::vector<GivenFlag> read_config(const std::filesystem::path& path, std::span<const Flag* const> options) {
  std::vector<std::string> names;
  for (const Flag* option : options) names.push_back(option->name.substr(2));
  std::vector<GivenFlag> given;
  for (const auto& [key, node] : parse(path)) {
    std::string name(key.str());
    std::ranges::replace(name, '_', '-');
    const std::string place = fmt::format("{}, key {}", place_in(path, key.source()), key.str());
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw InputError("{}: this command has no such flag{}", place, did_you_mean(name, names));
    const Flag* option = options[found - names.begin()];
    if (std::ranges::count(given, option, &GivenFlag::flag) > 0) throw InputError("{}: it is set twice", place);
    given.push_back({option, as_text(node, place), place});
  }
  return given;
}

}  // namespace titrate::cli
