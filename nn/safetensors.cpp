// A safetensors file is the length of a JSON header in 8 bytes, that header, and the arrays' bytes with no gaps.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "nn/weights.h"

namespace titrate::nn {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "safetensors are little-endian");

constexpr size_t kLengthBytes = sizeof(uint64_t);
constexpr size_t kMostHeaderBytes = size_t{16} << 20;
constexpr int kMostDepth = 8;
constexpr int kMostObjects = 20000;  // With a hook, the parser's time is quadratic in them.

Json parse_header(std::string_view text) {
  size_t names = 0;
  int objects = 0;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& /*parsed*/) {
    if (depth > kMostDepth) throw InputError("the header is nested more than {} deep", kMostDepth);
    if (depth == 1 && event == Json::parse_event_t::key) ++names;
    if (event == Json::parse_event_t::object_start && ++objects > kMostObjects) {
      throw InputError("the header lists more arrays than the limit of {}", kMostObjects);
    }
    return true;
  };
  Json header = Json::parse(text, watch, /*allow_exceptions=*/false);
  if (!header.is_object()) throw InputError("the header is not a JSON object");
  if (header.size() != names) throw InputError("the header names an array twice");
  header.erase("__metadata__");
  return header;
}

std::vector<uint64_t> sizes_in(const Json& entry, const std::string& name, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() || !std::ranges::all_of(*list, &Json::is_number_unsigned)) {
    throw InputError("the {} of '{}' is not a list of sizes", key, name);
  }
  return list->get<std::vector<uint64_t>>();
}

struct Entry {
  std::string name;
  tensor::Shape shape;
  std::pair<uint64_t, uint64_t> range;
};

Entry read_entry(const std::string& name, const Json& entry, size_t data_bytes) {
  if (!entry.contains("dtype") || entry["dtype"] != "F32") throw InputError("'{}' is not of type F32", name);
  const std::vector<uint64_t> extents = sizes_in(entry, name, "shape");
  const std::vector<uint64_t> offsets = sizes_in(entry, name, "data_offsets");
  if (extents.size() > tensor::Shape::kMostAxes) {
    throw InputError("'{}' has {} axes, and the limit is {}", name, extents.size(), tensor::Shape::kMostAxes);
  }
  if (offsets.size() != 2 || offsets[0] > offsets[1] || offsets[1] > data_bytes) {
    throw InputError("'{}' does not lie within the file's {} bytes of data", name, data_bytes);
  }
  int64_t bytes = sizeof(float);
  bool overflows = false;
  for (const uint64_t extent : extents) {
    overflows = overflows || !std::in_range<int64_t>(extent) || __builtin_mul_overflow(bytes, extent, &bytes);
  }
  if (overflows || std::cmp_not_equal(bytes, offsets[1] - offsets[0])) {
    throw InputError("the shape of '{}' does not fit its {} bytes", name, offsets[1] - offsets[0]);
  }
  return {name, tensor::Shape(std::vector<int64_t>(extents.begin(), extents.end())), {offsets[0], offsets[1]}};
}

Weights read_weights(std::string_view bytes) {
  if (bytes.size() < kLengthBytes) throw InputError("{} bytes are too few for a safetensors file", bytes.size());
  uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, bytes.data(), kLengthBytes);
  if (header_bytes > std::min(kMostHeaderBytes, bytes.size() - kLengthBytes)) {
    throw InputError("a header of {} bytes is past the end of the file or the limit of {}", header_bytes,
                     kMostHeaderBytes);
  }
  const Json header = parse_header(bytes.substr(kLengthBytes, header_bytes));
  const std::string_view data = bytes.substr(kLengthBytes + header_bytes);
  std::vector<Entry> entries;
  for (const auto& [name, entry] : header.items()) entries.push_back(read_entry(name, entry, data.size()));
  std::ranges::sort(entries, {}, &Entry::range);

  Weights weights;
  uint64_t end = 0;
  for (const Entry& entry : entries) {
    if (entry.range.first != end) throw InputError("'{}' overlaps the array before it, or follows a gap", entry.name);
    end = entry.range.second;
    std::vector<float> values(entry.shape.count());
    data.copy(reinterpret_cast<char*>(values.data()), end - entry.range.first, entry.range.first);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      throw InputError("'{}' holds a number that is not finite", entry.name);
    }
    weights[entry.name] = {entry.shape, std::move(values)};
  }
  if (end != data.size()) throw InputError("{} bytes follow the last array", data.size() - end);
  return weights;
}

}  // namespace

std::string to_safetensors(const Weights& weights) {
  Json header = Json::object();
  size_t end = 0;
  for (const auto& [name, weight] : weights) {
    const size_t begin = std::exchange(end, end + weight.values.size() * sizeof(float));
    const std::vector<int64_t> extents(weight.shape.extents().begin(), weight.shape.extents().end());
    header[name] = {{"dtype", "F32"}, {"shape", extents}, {"data_offsets", {begin, end}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // Aligns the data.
  const uint64_t header_bytes = text.size();

  std::string bytes;
  bytes.reserve(kLengthBytes + header_bytes + end);
  bytes.append(reinterpret_cast<const char*>(&header_bytes), kLengthBytes).append(text);
  for (const auto& [name, weight] : weights) {
    bytes.append(reinterpret_cast<const char*>(weight.values.data()), weight.values.size() * sizeof(float));
  }
  return bytes;
}

Weights from_safetensors(std::string_view bytes, std::string_view source) {
  try {
    return read_weights(bytes);
  } catch (const InputError& error) {
    throw InputError("{}: {}", source, error.what());
  }
}

}  // namespace titrate::nn
