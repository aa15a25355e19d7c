#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "base/error.h"
#include "nn/weights.h"

namespace titrate::nn {
namespace {

std::string file_of(const std::string& header, const std::vector<float>& data) {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header +
         std::string(reinterpret_cast<const char*>(data.data()), data.size() * sizeof(float));
}

std::string entry(const char* name, const char* shape, const char* offsets, const char* type = "F32") {
  return fmt::format(R"("{}":{{"data_offsets":{},"dtype":"{}","shape":{}}})", name, offsets, type, shape);
}

std::string refusal_of(const std::string& bytes) {
  try {
    from_safetensors(bytes, "w.safetensors");
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

Weights sample() {
  Random random(1);
  return {{"scalar", {{}, {-0.0F}}},
          {"empty", {{0, 3}, {}}},
          {"extremes", {{2}, {1e-45F, 3e38F}}},
          {"größe \"3\"", normal_weight({2, 3, 2}, 1, random)}};
}

TEST(Safetensors, RoundTripKeepsEveryBit) {
  const std::string bytes = to_safetensors(sample());
  EXPECT_EQ(from_safetensors(bytes, ""), sample());
  EXPECT_EQ(to_safetensors(from_safetensors(bytes, "")), bytes);
}

TEST(Safetensors, WritesTheFormatsBytes) {
  EXPECT_EQ(to_safetensors({{"a", {{2}, {1, 2}}}}), file_of("{" + entry("a", "[2]", "[0,8]") + "}  ", {1, 2}));
}

TEST(Safetensors, ReadsMetadataAndArraysInAnyOrder) {
  const std::string header =
      R"({"__metadata__":{"by":"x"},)" + entry("a", "[]", "[4,8]") + "," + entry("b", "[1,1]", "[0,4]") + "}";
  EXPECT_EQ(from_safetensors(file_of(header, {1, 2}), ""), (Weights{{"a", {{}, {2}}}, {"b", {{1, 1}, {1}}}}));
}

TEST(Safetensors, NamesTheFileAndEachKindOfDamage) {
  const auto with = [](const std::string& entries, const std::vector<float>& data = {1, 2}) {
    return file_of("{" + entries + "}", data);
  };
  const std::string whole = entry("a", "[2]", "[0,8]");
  std::string many = "\"a\":[{}";
  for (int object = 0; object < 20000; ++object) many += ",{}";
  const std::pair<std::string, const char*> cases[] = {
      {with(many + "]"), "limit of 20000"},
      {"", "too few"},
      {"version https://git-lfs.github.com/spec/v1", "past the end"},
      {file_of("[]", {}), "not a JSON object"},
      {file_of("{\"a\":", {}), "not a JSON object"},
      {with("\"a\":" + std::string(100000, '[')), "nested"},
      {with(whole + "," + whole), "twice"},
      {with("\"a\":7"), "F32"},
      {with(entry("a", "[4]", "[0,8]", "F16")), "F32"},
      {with(entry("a", "[-2]", "[0,8]")), "not a list of sizes"},
      {with(entry("a", "[1,1,1,2]", "[0,8]")), "4 axes"},
      {with(entry("a", "[3]", "[0,8]")), "does not fit"},
      {with(entry("a", "[4611686018427387906]", "[0,8]")), "does not fit"},
      {with(entry("a", "[2]", "[8,0]")), "does not lie within"},
      {with(whole, {1}), "does not lie within"},
      {with(whole, {1, 2, 3}), "follow the last"},
      {with(entry("a", "[1]", "[4,8]")), "gap"},
      {with(whole + "," + entry("b", "[1]", "[4,8]")), "overlaps"},
      {with(whole, {1, NAN}), "not finite"},
  };
  for (const auto& [bytes, cause] : cases) {
    const std::string message = refusal_of(bytes);
    EXPECT_TRUE(message.starts_with("w.safetensors: ") && message.contains(cause))
        << "expected '" << cause << "', got '" << message << "'";
  }
}

TEST(Safetensors, RefusesEveryCutAndSurvivesEveryFlippedBit) {
  const std::string bytes = to_safetensors(sample());
  for (size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_NE(refusal_of(bytes.substr(0, at)), "") << at;
    for (int bit = 0; bit < 8; ++bit) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(damaged[at] ^ (1 << bit));
      EXPECT_NO_THROW(refusal_of(damaged)) << at;
    }
  }
}

}  // namespace
}  // namespace titrate::nn
