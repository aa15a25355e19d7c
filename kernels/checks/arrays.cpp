#include "kernels/checks/arrays.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string_view>

namespace titrate::kernels {
namespace {

constexpr size_t kGuardBytes = 256;
constexpr std::byte kGuardByte{Arrays::kPoison & 0xff};

size_t hash_of(const void* bytes, size_t size) {
  return std::hash<std::string_view>()({static_cast<const char*>(bytes), size});
}

}  // namespace

Arrays::~Arrays() {
  for (const Block& block : blocks_) backend_.release(block.memory);
}

std::vector<float> Arrays::draw(int64_t count, double deviation) {
  return draw_between(count, -std::sqrt(3.0) * deviation, std::sqrt(3.0) * deviation);
}

std::vector<float> Arrays::draw_between(int64_t count, double low, double high) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random_.uniform(low, high));
  return values;
}

std::vector<int32_t> Arrays::draw_indices(int64_t count, int64_t low, int64_t end) {
  std::vector<int32_t> indices(count);
  for (int32_t& index : indices) index = static_cast<int32_t>(low + random_.below(end - low));
  return indices;
}

const Clock* Arrays::clock(uint32_t step, float learning_rate) {
  return input(std::vector<Clock>{{step, learning_rate, /*first_row=*/5}});
}

Dropout Arrays::dropout(float rate) {
  if (rate == 0) return {};
  return {.rate = rate, .seed = static_cast<uint32_t>(random_.bits()), .clock = clock()};
}

float* Arrays::updated(std::string name, const std::vector<float>& values) {
  return static_cast<float*>(place(std::move(name), std::as_bytes(std::span(values)), sizeof(float)));
}

float* Arrays::output(std::string name, int64_t count) {
  return updated(std::move(name), std::vector<float>(count, std::bit_cast<float>(kPoison)));
}

Output Arrays::output(std::string name, int64_t count, bool add) {
  return {add ? updated(std::move(name), draw(count)) : output(std::move(name), count), add};
}

void* Arrays::place(std::string name, std::span<const std::byte> values, size_t element_size) {
  Block block{.name = std::move(name), .size = values.size()};
  if (placement_ != Placement::bare) block.before = block.after = kGuardBytes;
  if (placement_ == Placement::misaligned) block.before += element_size;
  if (block.name.empty()) block.hash = hash_of(values.data(), values.size());

  std::vector<std::byte> bytes(block.before + block.size + block.after, kGuardByte);
  std::ranges::copy(values, bytes.begin() + block.before);
  // An empty array still gets an address, since a null pointer would turn its option off.
  block.memory = static_cast<std::byte*>(backend_.allocate(std::max<size_t>(bytes.size(), 1)));
  blocks_.push_back(block);
  if (!bytes.empty()) backend_.upload(block.memory, bytes.data(), bytes.size());
  return block.memory + block.before;
}

Results Arrays::results() const {
  Results results;
  for (const Block& block : blocks_) {
    std::vector<std::byte> bytes(block.before + block.size + block.after);
    if (!bytes.empty()) backend_.download(bytes.data(), block.memory, bytes.size());
    const std::span all(bytes);
    const auto values = all.subspan(block.before, block.size);
    const auto is_guard = [](std::byte byte) { return byte == kGuardByte; };
    if (!std::ranges::all_of(all.first(block.before), is_guard) ||
        !std::ranges::all_of(all.last(block.after), is_guard)) {
      results.damage = "wrote outside " + (block.name.empty() ? "its outputs" : block.name);
    }
    if (block.name.empty()) {
      if (hash_of(values.data(), values.size()) != block.hash) results.damage = "changed an input";
      continue;
    }
    results.outputs.push_back({block.name, std::vector<float>(block.size / sizeof(float))});
    std::ranges::copy(values, std::as_writable_bytes(std::span(results.outputs.back().values)).begin());
  }
  return results;
}

}  // namespace titrate::kernels
