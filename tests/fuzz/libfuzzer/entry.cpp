// libFuzzer's entry points, for any one target. The arguments end with the corpus folder and a folder to write in.

#include <csignal>
#include <cstdint>

#include "base/files.h"
#include "base/parallel.h"
#include "tests/fuzz/target.h"

namespace {

std::filesystem::path scratch;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });  // At which libFuzzer finishes its input and stops.
  titrate::set_thread_count(1);
  scratch = (*words)[--*count];
  const std::filesystem::path corpus = (*words)[*count - 1];
  if (!std::filesystem::is_directory(corpus)) return 0;  // It is a finding, to be run again.
  for (int number = 0; const std::string& seed : titrate::fuzz::seeds()) {
    titrate::write_file(corpus / fmt::format("seed-{}", number++), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  try {
    titrate::fuzz::try_input({reinterpret_cast<const char*>(bytes), size}, scratch);
  } catch (const titrate::InputError&) {
    // A refusal is right; any other exception ends the run as a finding.
  }
  return 0;
}
