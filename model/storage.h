#pragma once

// A model's folder, as each kind writes and reads it. docs/models.md gives the format.

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/json.h"
#include "model/model.h"

namespace titrate::model {

// Raise it for a change that an earlier release would misread; every earlier version must still load.
inline constexpr int kFormatVersion = 2;

// A model's files in memory, by name, for other ranks and for checkpoints.
using PackedModel = std::vector<std::pair<std::string, std::string>>;
PackedModel pack_model(const Model& model);
std::unique_ptr<Model> unpack_model(const PackedModel& packed, const DeviceOpener& device);

class ModelWriter {
 public:
  // A key of model.json.
  void set(std::string_view key, Json value) { fields_.set(key, std::move(value)); }
  // A file beside model.json, which records its checksum.
  void write_file(std::string_view name, std::string_view bytes);
  // Another model inside this one, under `key`; its files' names begin with that key.
  void embed(std::string_view key, const Model& model);

 private:
  friend PackedModel pack_model(const Model& model);
  ModelWriter(const Model& model, PackedModel& files, std::string prefix);

  PackedModel& files_;
  std::string prefix_;
  Json fields_ = Json::object();
  Json checksums_ = Json::object();
};

class ModelReader {
 public:
  // With `packed`, the files come from there and not from the folder.
  ModelReader(Field fields, std::filesystem::path folder, std::string prefix, DeviceOpener device,
              const PackedModel* packed = nullptr);

  const Description& description() const { return description_; }
  Field operator[](std::string_view key) const { return fields_[key]; }
  bool has(std::string_view key) const { return fields_.has(key); }
  tensor::Device device() const { return device_(); }

  // For messages.
  std::string path_of(std::string_view name) const;
  // Throws InputError unless the bytes are those that were written.
  std::string read_file(std::string_view name) const;
  std::unique_ptr<Model> embedded(std::string_view key) const;

  // Calls the loader of this model's kind.
  std::unique_ptr<Model> load() const;

 private:
  Field fields_;
  std::filesystem::path folder_;
  std::string prefix_;
  DeviceOpener device_;
  const PackedModel* packed_;
  Description description_;
};

#define TITRATE_KIND(name, loader) std::unique_ptr<Model> loader(const ModelReader& reader);
#include "model/kinds.inc"
#undef TITRATE_KIND

}  // namespace titrate::model
