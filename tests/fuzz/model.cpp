// The model.json of every kind of model, beside the other files of a stored one. What loads must predict.

#include "model/model.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/files.h"
#include "tests/fuzz/target.h"

namespace titrate::fuzz {
namespace {

namespace fs = std::filesystem;

// Each stored model's model.json, by its folder.
const std::map<fs::path, std::string>& manifests() {
  static const auto kManifests = [] {
    std::map<fs::path, std::string> found;
    for (const fs::path& path : fs::recursive_directory_iterator(TITRATE_TESTS "/fixtures/models")) {
      if (path.filename() == "model.json") found[path.parent_path()] = read_file(path, 1 << 20);
    }
    return found;
  }();
  return kManifests;
}

// How many checksums the manifest has, if the input holds them all; else 0.
int checksums_kept(std::string_view manifest, std::string_view input) {
  constexpr std::string_view kStart = "crc32:";
  constexpr size_t kDigits = 8;
  int count = 0;
  for (size_t at = manifest.find(kStart); at != std::string_view::npos; at = manifest.find(kStart, at + 1), ++count) {
    if (!input.contains(manifest.substr(at, kStart.size() + kDigits))) return 0;
  }
  return count;
}

// A copy of the stored model that has the files that the input lists.
fs::path folder_for(std::string_view input, const fs::path& folder) {
  const auto kept = [&](const auto& entry) { return checksums_kept(entry.second, input); };
  const fs::path& stored = std::ranges::max_element(manifests(), {}, kept)->first;
  fs::path copy = folder / stored.parent_path().filename();
  if (!fs::exists(copy)) fs::copy(stored, copy);
  return copy;
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> texts;
  for (const auto& [stored, manifest] : manifests()) {
    std::string& text = texts.emplace_back();  // Without the indents, at which most mutations would be spent.
    std::ranges::unique_copy(manifest, std::back_inserter(text), [](char a, char b) { return a == ' ' && b == ' '; });
  }
  return texts;
}

void try_input(std::string_view input, const fs::path& folder) {
  const fs::path stored = folder_for(input, folder);
  write_file(stored / "model.json", input);
  const std::unique_ptr<model::Model> model = model::load_model(stored);

  const auto width = static_cast<int>(model->features().size());
  std::vector<float> values(width, NAN);
  values.resize(3 * values.size(), 1);
  const std::vector<int64_t> starts = {0, 1, 3};
  const model::Rows rows{.values = values, .width = width, .starts = starts};
  const std::vector<float> predictions = model->predict(rows);
  require(predictions.size() == 3 * model->outputs().size());
  const std::vector<int32_t> actions = model->actions(rows, predictions);
  require(actions.empty() || actions.size() == 3);
}

}  // namespace titrate::fuzz
