#include "model/transformer_model.h"

#include <algorithm>
#include <limits>

#include "base/parallel.h"
#include "model/networks.h"

namespace titrate::model {
namespace {

// Prediction prepares this many rows a thread at a time, so that its memory does not grow with the table.
constexpr int64_t kRowsAThread = 8192;
constexpr int64_t kFewRows = 256;

std::string prefix_of(size_t member) { return fmt::format("members.{}.", member); }

Json to_json(const nn::TransformerShape& shape) {
  return Json::object({{"positions", shape.positions},
                       {"projection", shape.projection},
                       {"blocks", shape.blocks},
                       {"heads", shape.heads},
                       {"head_size", shape.head_size},
                       {"feed_forward", shape.feed_forward},
                       {"head", shape.head},
                       {"norm_first", shape.norm_first}});
}

// The network checks the sizes against its own limits and against the weights.
nn::TransformerShape read_shape(const Field& stored, int inputs, int outputs) {
  constexpr int kMost = std::numeric_limits<int>::max();
  const auto size = [&](std::string_view key) { return static_cast<int>(stored[key].whole(0, kMost)); };
  return {.inputs = inputs,
          .outputs = outputs,
          .positions = size("positions"),
          .projection = size("projection"),
          .blocks = size("blocks"),
          .heads = size("heads"),
          .head_size = size("head_size"),
          .feed_forward = size("feed_forward"),
          .head = stored["head"].wholes(1, kMost),
          .norm_first = stored.has("norm_first") && stored["norm_first"].truth()};
}

// Moves the arrays whose names begin with `prefix` out of `all`, and drops the prefix.
nn::Weights take_weights(nn::Weights& all, const std::string& prefix) {
  nn::Weights taken;
  for (auto next = all.lower_bound(prefix); next != all.end() && next->first.starts_with(prefix);) {
    auto entry = all.extract(next++);
    entry.key().erase(0, prefix.size());
    taken.insert(std::move(entry));
  }
  return taken;
}

}  // namespace

TransformerModel::TransformerModel(Description description, std::vector<Member> members, const tensor::Device& device)
    : Model(std::move(description)), members_(std::move(members)), on_cpu_(device.has_siblings()) {
  for (const Member& member : members_) predictors_.emplace_back(device, member.shape, member.weights);
}

std::vector<float> TransformerModel::predict(const Rows& rows) const {
  const int64_t width = std::ssize(outputs());
  const auto member_count = static_cast<float>(members_.size());
  const int64_t chunk_rows = kRowsAThread * thread_count();
  std::vector<float> risks(rows.count() * width, 0);
  std::vector<int32_t> chunk;
  const auto predict_chunk = [&](size_t m, nn::Sequences& prepared) {
    prepared.inputs = members_[m].preprocessor.inputs();
    prepared.starts = members_[m].preprocessor.apply(rows, chunk, prepared.features);
    return predictors_[m].probabilities(prepared);
  };
  // A few rows cannot keep the threads busy within one member, so they then take a member each.
  const bool side_by_side = on_cpu_ && rows.count() <= kFewRows && thread_count() > 1;
  const int64_t together = side_by_side ? std::ssize(members_) : 1;
  std::vector<nn::Sequences> prepared(together, {.outputs = static_cast<int>(width)});
  std::vector<std::vector<float>> found(together);
  for (int32_t next = 0; next < rows.sequences();) {
    const int64_t first_place = rows.start(next);
    chunk.clear();
    while (next < rows.sequences() && rows.start(next) - first_place < chunk_rows) chunk.push_back(next++);
    for (size_t first = 0; first < members_.size(); first += together) {
      parallel_for(together, [&](int64_t m, int /*thread*/) { found[m] = predict_chunk(first + m, prepared[m]); });
      for (const std::vector<float>& own : found) {
        for (int64_t place = 0; place < rows.start(next) - first_place; ++place) {
          float* sums = &risks[rows.row_at(first_place + place) * width];
          for (int64_t k = 0; k < width; ++k) sums[k] += own[place * width + k];
        }
      }
    }
  }
  for (float& risk : risks) risk /= member_count;
  return risks;
}

void TransformerModel::store(ModelWriter& writer) const {
  Json stored = Json::array();
  nn::Weights all;
  for (size_t m = 0; m < members_.size(); ++m) {
    const Member& member = members_[m];
    stored.push(Json::object({{"network", to_json(member.shape)}, {"preprocessing", member.preprocessor.to_json()}}));
    for (const auto& [name, weight] : member.weights) all.emplace(prefix_of(m) + name, weight);
  }
  writer.set("members", std::move(stored));
  write_weights(writer, all);
}

std::unique_ptr<Model> load_transformer(const ModelReader& reader) {
  const Description& description = reader.description();
  nn::Weights all = read_weights(reader);
  std::vector<TransformerModel::Member> members;
  for (const Field& stored : reader["members"].items()) {
    Preprocessor preprocessor(stored["preprocessing"], static_cast<int>(description.features.size()));
    nn::TransformerShape shape =
        read_shape(stored["network"], preprocessor.inputs(), static_cast<int>(description.outputs.size()));
    members.push_back({std::move(preprocessor), std::move(shape), take_weights(all, prefix_of(members.size()))});
  }
  if (members.empty() || !all.empty()) reader["members"].refuse("must list each network that the weights hold");
  return blaming(reader.path_of("model.json"),
                 [&] { return std::make_unique<TransformerModel>(description, std::move(members), reader.device()); });
}

}  // namespace titrate::model
