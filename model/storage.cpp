#include "model/storage.h"

#include <zlib.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/files.h"
#include "model/xgboost_file.h"

namespace titrate::model {
namespace {

constexpr std::string_view kManifest = "model.json";
constexpr std::string_view kFormat = "titrate-model";
constexpr int64_t kLargestManifest = int64_t{32} << 20;
constexpr int64_t kLargestFile = int64_t{2} << 30;

std::string checksum(std::string_view bytes) {
  return fmt::format("crc32:{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

const std::string& packed_file(const PackedModel& packed, std::string_view name) {
  const auto found = std::ranges::find(packed, name, &PackedModel::value_type::first);
  if (found == packed.end()) throw InputError("a packed model lacks {}", name);
  return found->second;
}

void require_loadable(std::string_view name, std::string_view bytes, int64_t limit) {
  if (std::ssize(bytes) <= limit) return;
  throw InputError("the model's {} would be over the limit of {} MiB; use fewer features or ensemble members", name,
                   limit >> 20);
}

}  // namespace

ModelWriter::ModelWriter(const Model& model, PackedModel& files, std::string prefix)
    : files_(files), prefix_(std::move(prefix)) {
  const Description& description = model.description();
  set("kind", description.kind);
  if (!description.caveat.empty()) set("caveat", description.caveat);
  set("settings", description.settings);
  set("training", description.training);
  set("features", description.features);
  set("outputs", description.outputs);
  model.store(*this);
  set("checksums", checksums_);
  if (description.range.is_known()) set("training_range", description.range.to_json());
  if (!description.background.starts.empty()) set("background", description.background.to_json());
}

void ModelWriter::write_file(std::string_view name, std::string_view bytes) {
  const std::string full_name = prefix_ + std::string(name);
  files_.emplace_back(full_name, bytes);
  checksums_.set(full_name, checksum(bytes));
}

void ModelWriter::embed(std::string_view key, const Model& model) {
  set(key, ModelWriter(model, files_, fmt::format("{}{}.", prefix_, key)).fields_);
}

PackedModel pack_model(const Model& model) {
  PackedModel files;
  Json manifest = Json::object({{"format", kFormat}, {"format_version", kFormatVersion}});
  manifest.merge(ModelWriter(model, files, "").fields_);
  files.emplace_back(kManifest, manifest.text());
  return files;
}

std::unique_ptr<Model> unpack_model(const PackedModel& packed, const DeviceOpener& device) {
  const Json manifest = Json::parse(packed_file(packed, kManifest), kManifest);
  return ModelReader(Field(manifest, std::string(kManifest)), "", "", device, &packed).load();
}

void save_model(const Model& model, const std::filesystem::path& folder) {
  for (const auto& [name, bytes] : pack_model(model)) {
    require_loadable(name, bytes, name == kManifest ? kLargestManifest : kLargestFile);
    write_file(folder / name, bytes);
  }
}

ModelReader::ModelReader(Field fields, std::filesystem::path folder, std::string prefix, DeviceOpener device,
                         const PackedModel* packed)
    : fields_(std::move(fields)),
      folder_(std::move(folder)),
      prefix_(std::move(prefix)),
      device_(std::move(device)),
      packed_(packed),
      description_{fields_["kind"].text(),       fields_["features"].names(),
                   fields_["outputs"].names(),   fields_["settings"].object(),
                   fields_["training"].object(), has("caveat") ? fields_["caveat"].text() : ""} {
  const auto width = static_cast<int>(description_.features.size());
  if (has("background")) description_.background = BackgroundSummary::read(fields_["background"], width);
  if (has("training_range")) description_.range = TrainingRange::read(fields_["training_range"], width);
}

std::string ModelReader::path_of(std::string_view name) const {
  return (folder_ / (prefix_ + std::string(name))).string();
}

std::string ModelReader::read_file(std::string_view name) const {
  const std::string expected = fields_["checksums"][prefix_ + std::string(name)].text();
  std::string bytes =
      packed_ != nullptr ? packed_file(*packed_, path_of(name)) : titrate::read_file(path_of(name), kLargestFile);
  if (checksum(bytes) != expected) {
    throw InputError("{}: it is damaged or belongs to another model: its checksum is not the one in {}", path_of(name),
                     kManifest);
  }
  return bytes;
}

std::unique_ptr<Model> ModelReader::embedded(std::string_view key) const {
  return ModelReader(fields_[key], folder_, fmt::format("{}{}.", prefix_, key), device_, packed_).load();
}

std::unique_ptr<Model> ModelReader::load() const {
#define TITRATE_KIND(name, loader) \
  if (description_.kind == (name)) return loader(*this);
#include "model/kinds.inc"
#undef TITRATE_KIND
  fields_["kind"].refuse(fmt::format("is '{:.40}', which this version of titrate does not know", description_.kind));
}

std::unique_ptr<Model> load_model(const std::filesystem::path& path, const DeviceOpener& device,
                                  const XgboostColumns& columns) {
  std::error_code unreadable;  // Reading it as a file then gives the cause.
  if (!std::filesystem::is_directory(path, unreadable)) return load_xgboost_file(path, columns);
  if (!std::filesystem::exists(path / kManifest, unreadable) && std::filesystem::exists(path / "models", unreadable)) {
    throw InputError("{}: this is a study's run; name one of the models in {}", path.string(),
                     (path / "models").string());
  }
  const std::string source = (path / kManifest).string();
  const Json manifest = Json::parse(read_file(source, kLargestManifest), source);
  const Field fields(manifest, source);
  if (!fields.has("format") || fields["format"].text() != kFormat) fields.refuse("is not a model of titrate's");
  const int64_t version = fields["format_version"].whole(1, std::numeric_limits<int32_t>::max());
  if (version > kFormatVersion) {
    throw InputError("{}: it was written by a newer titrate, in format version {}; this one reads up to version {}",
                     source, version, kFormatVersion);
  }
  std::unique_ptr<Model> model = ModelReader(fields, path, "", device).load();
  if (!columns.label.empty() && model->outputs() != std::vector{columns.label}) {
    throw InputError("--label is for XGBoost files; {} names its own", path.string());
  }
  return model;
}

}  // namespace titrate::model
