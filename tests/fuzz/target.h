#pragma once

// A fuzz target gives any bytes to a reader. The reader may refuse them with an InputError; what it accepts must keep
// the invariants. Each target is a program of its own: libfuzzer/ explores it, and replay.cpp keeps it working.

#include <filesystem>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace titrate::fuzz {

// Inputs that the reader accepts.
std::vector<std::string> seeds();

// Throws InputError if the input is refused. `folder` is its own to write in, and is the same at every call.
void try_input(std::string_view input, const std::filesystem::path& folder);

inline void require(bool invariant, std::source_location place = std::source_location::current()) {
  if (!invariant) throw Error("{}:{}: the invariant is broken", place.file_name(), place.line());
}

// For a step that must not refuse what an earlier one accepted.
template <class Step>
auto without_refusal(const Step& step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw Error("refused after all: {}", error.what());
  }
}

}  // namespace titrate::fuzz
