// Safetensors. What is read must write and read back the same.

#include "nn/weights.h"

#include <algorithm>

#include "tests/fuzz/target.h"

namespace titrate::fuzz {

std::vector<std::string> seeds() {
  return {nn::to_safetensors({{"a", {{2, 1}, {1, -2}}}, {"b", {{1}, {3}}}}),
          R"({"__metadata__":{"a":"b"},"w":{"dtype":"F32","shape":[1,2,1],"data_offsets":[0,8]},)"
          R"("e":{"dtype":"F32","shape":[0,3],"data_offsets":[8,8]}})"
          "\n12345678"};
}

void try_input(std::string_view input, const std::filesystem::path& /*folder*/) {
  std::string bytes(input);
  if (input.starts_with('{')) {  // A header that ends with its line gets its length, which few mutations would keep.
    const uint64_t length = std::min(input.find('\n'), input.size() - 1) + 1;
    bytes.insert(0, reinterpret_cast<const char*>(&length), sizeof(length));
  }
  const nn::Weights weights = nn::from_safetensors(bytes, "in");
  require(without_refusal([&] { return nn::from_safetensors(nn::to_safetensors(weights), "out"); }) == weights);
}

}  // namespace titrate::fuzz
