// A checkpoint's file, and the weights and trees that it may hold. The input is the file after its checksum.

#include "base/checkpoint.h"

#include <zlib.h>

#include <utility>

#include "base/archive.h"
#include "base/files.h"
#include "nn/weights.h"
#include "tests/fuzz/target.h"
#include "trees/forest.h"

namespace titrate::fuzz {
namespace {

using Contents = std::pair<nn::Weights, trees::Forest>;

Checkpoint::Identity identity() { return {{"seed", "1"}}; }

}  // namespace

std::vector<std::string> seeds() {
  const trees::Tree tree = {{.left = 1, .threshold = 0.5}, {.value = 1}, {.value = -1}};
  const Contents contents = {{{"a", {{2, 1}, {1, -2}}}}, {.width = 1, .feature_names = {"x"}, .trees = {tree}}};
  return {to_bytes(identity()) + to_bytes(std::string("key")) + to_bytes(to_bytes(contents))};
}

void try_input(std::string_view input, const std::filesystem::path& folder) {
  const uint32_t checksum = crc32_z(0, reinterpret_cast<const Bytef*>(input.data()), input.size());
  write_file(folder / "key.state",
             "titrate-checkpoint\n" + to_bytes(Checkpoint::kFormatVersion) + to_bytes(checksum) + std::string(input));
  Checkpoint checkpoint({.folder = folder, .identity = identity, .resume = true});
  const std::string once = to_bytes(from_bytes<Contents>(checkpoint.load("key").value_or("")));
  require(to_bytes(without_refusal([&] { return from_bytes<Contents>(once); })) == once);
}

}  // namespace titrate::fuzz
