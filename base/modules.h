#pragma once

#include <filesystem>
#include <string_view>

namespace titrate {

// What to give dlopen for a module such as "libtitrate_cuda.so": its path if it lies beside the program, as in a build
// folder. Otherwise its bare name, which is looked for on an installed program's run path and on the library path.
inline std::filesystem::path module_path(std::string_view name) {
  std::error_code ignored;
  const auto beside = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / name;
  return beside.is_absolute() && std::filesystem::exists(beside, ignored) ? beside : name;
}

}  // namespace titrate
