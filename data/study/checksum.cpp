#include "data/study/checksum.h"

#include <zlib.h>

#include <fstream>
#include <vector>

#include "base/error.h"

namespace titrate::data {

std::string file_checksum(const std::filesystem::path& path) {
  std::vector<char> block(1 << 20);
  std::ifstream file(path, std::ios::binary);
  uLong sum = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(block.data()), file.gcount());
  }
  if (!file.eof()) throw InputError("{}: cannot read it", path.string());
  return fmt::format("crc32:{:08x}", sum);
}

std::map<std::string, std::string> record_checksums(const std::filesystem::path& folder) {
  std::map<std::string, std::string> checksums;
  for (const char* name : {"stays.csv", "stays.csv.gz", "events.csv", "events.csv.gz"}) {
    if (std::filesystem::exists(folder / name)) checksums[name] = file_checksum(folder / name);
  }
  return checksums;
}

}  // namespace titrate::data
