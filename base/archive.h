#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/error.h"

namespace titrate {

// Values as bytes, for other ranks and for checkpoints. One function both writes and reads a type, so that the two
// cannot drift apart:
//
//   void transfer(Archive& archive, Round& round) { archive(round.steps, round.loss); }
//
// It is found in the type's namespace. Numbers, strings, vectors, pairs and optionals need none.
class Archive {
 public:
  // For writing.
  Archive() = default;
  // For reading. What does not fit throws InputError.
  explicit Archive(std::string_view bytes) : unread_(bytes), reading_(true) {}

  bool reading() const { return reading_; }
  std::string take_bytes() { return std::move(written_); }

  template <class... T>
  void operator()(T&... values) {
    (one(values), ...);
  }

  // Numbers whose count the reader knows already.
  template <class T>
  void fixed(std::span<T> values) {
    uint64_t size = values.size();
    one(size);
    require(size == values.size());
    copy(values.data(), values.size_bytes());
  }

  // For a reader's own checks.
  static void require(bool fits) {
    if (!fits) throw InputError("its contents do not fit this run");
  }
  void require_end() const { require(unread_.empty()); }

 private:
  template <class T>
  static constexpr bool kIsNumber = std::is_arithmetic_v<T> && !std::same_as<T, bool>;

  void copy(void* memory, size_t size) {
    if (size == 0) return;
    if (!reading_) {
      written_.append(static_cast<const char*>(memory), size);
      return;
    }
    require(size <= unread_.size());
    std::memcpy(memory, unread_.data(), size);
    unread_.remove_prefix(size);
  }

  template <class T>
  void one(T& value) {
    if constexpr (kIsNumber<T>) {
      copy(&value, sizeof value);
    } else {
      transfer(*this, value);
    }
  }

  void one(bool& value) {
    uint8_t byte = value ? 1 : 0;
    one(byte);
    value = byte != 0;
  }

  template <class A, class B>
  void one(std::pair<A, B>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <class T>
  void one(std::optional<T>& value) {
    bool present = value.has_value();
    one(present);
    if (reading_) value = present ? std::optional<T>(std::in_place) : std::nullopt;
    if (present) one(*value);
  }

  void one(std::string& text) { sequence(text); }
  template <class T>
  void one(std::vector<T>& items) {
    sequence(items);
  }

  template <class Items>
  void sequence(Items& items) {
    uint64_t size = items.size();
    one(size);
    require(!reading_ || size <= unread_.size());
    items.resize(size);
    if constexpr (kIsNumber<typename Items::value_type>) {
      copy(items.data(), size * sizeof(typename Items::value_type));
    } else {
      for (auto& item : items) one(item);
    }
  }

  std::string written_;
  std::string_view unread_;
  bool reading_ = false;
};

template <class T>
std::string to_bytes(T value) {
  Archive archive;
  archive(value);
  return archive.take_bytes();
}

template <class T>
T from_bytes(std::string_view bytes) {
  T value{};
  Archive archive(bytes);
  archive(value);
  archive.require_end();
  return value;
}

}  // namespace titrate
