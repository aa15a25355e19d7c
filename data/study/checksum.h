#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace titrate::data {

// "crc32:...". Throws InputError if the file cannot be read.
std::string file_checksum(const std::filesystem::path& path);

// Those of the stays and the events of a record, by file name.
std::map<std::string, std::string> record_checksums(const std::filesystem::path& folder);

}  // namespace titrate::data
