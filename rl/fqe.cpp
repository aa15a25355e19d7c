#include "rl/fqe.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/random.h"
#include "kernels/linear_algebra.h"
#include "rl/fqe_outputs.h"
#include "tensor/layers.h"

namespace titrate::rl {
namespace {

// An update of the target leaves about 1 - 1 / horizon of the error, so the number of updates goes by the horizon.
constexpr double kStepsPerHorizon = 1000;
constexpr double kLeastSteps = 8000;
constexpr double kMostSteps = 500000;

constexpr double kLeastVarianceShare = 1e-5;  // Of the greatest. Below it, a direction is rounding.
constexpr int64_t kLeastEpisodesAHalf = 50;
constexpr int64_t kChunkRows = 4096;

// The last layer needs some hundred rows for each of its inputs.
int hidden_units(int64_t rows) { return rows < 20000 ? 16 : 32; }
int64_t state_axes(int64_t rows) { return std::min<int64_t>(rows / 150, 64); }

struct Columns {
  std::vector<float> values;  // [rows, width]
  int64_t width = 0;
};

nn::MlpEnsemble fit_network(const tensor::Device& device, const QTraining& settings, const Trajectories& logged,
                            std::span<const int32_t> policy, std::FILE* progress) {
  const Trajectories relabelled = FqeOutputs::suiting(logged, policy).relabel(logged, policy);
  const auto [fitted, held_out] = split_episodes(logged, settings.seed);
  return train_q(device, settings, {relabelled.select(fitted), logged.pick(policy, fitted)},
                 {relabelled.select(held_out), logged.pick(policy, held_out)}, progress)
      .networks;
}

Columns last_hidden_layer(const tensor::Device& device, nn::MlpEnsemble network, std::span<const float> states) {
  for (const char* array : {"weight", "bias"}) {
    network.weights.erase(fmt::format("layers.{}.{}", network.shape.hidden.size(), array));
  }
  network.shape.outputs = network.shape.hidden.back();
  network.shape.hidden.pop_back();
  Columns hidden{nn::MlpPredictor(device, network).outputs(states), network.shape.outputs};
  for (float& value : hidden.values) value = std::max(value, 0.0F);
  return hidden;
}

Columns side_by_side(const Columns& left, const Columns& right, int64_t rows) {
  Columns both{.width = left.width + right.width};
  both.values.reserve(rows * both.width);
  for (int64_t row = 0; row < rows; ++row) {
    for (const Columns* part : {&left, &right}) {
      both.values.append_range(std::span(part->values).subspan(row * part->width, part->width));
    }
  }
  return both;
}

// Each half of the episodes gets its own columns: a 1, and the last hidden layer of a network that was fitted on the
// other half. A network that has seen an episode's outcome would leak it into that episode's V, which on the steroid
// simulator overstated a gain by a tenth and made its interval too narrow.
Columns cross_fitted_layers(const tensor::Device& device, const QTraining& settings, const Trajectories& logged,
                            std::span<const int32_t> policy, std::FILE* progress) {
  std::array<std::vector<int32_t>, 2> halves;
  Random random(settings.seed);
  for (int32_t episode = 0; episode < logged.episodes(); ++episode) halves[random.below(2)].push_back(episode);
  const auto can_fit = [&](const std::vector<int32_t>& half) {
    return std::ssize(half) >= kLeastEpisodesAHalf && Experience{logged.select(half)}.has_rows_to_fit(Method::fqe);
  };
  if (!std::ranges::all_of(halves, can_fit)) {
    return last_hidden_layer(device, fit_network(device, settings, logged, policy, progress), logged.states);
  }
  const int64_t units = settings.hidden.back();
  Columns both{std::vector<float>(logged.rows() * 2 * (units + 1)), 2 * (units + 1)};
  for (const int64_t half : {0, 1}) {
    const std::vector<int32_t>& other = halves[1 - half];
    const nn::MlpEnsemble network =
        fit_network(device, settings, logged.select(other), logged.pick(policy, other), progress);
    const Columns hidden = last_hidden_layer(device, network, logged.pick(std::span(logged.states), halves[half]));
    const float* from = hidden.values.data();
    for (const int32_t episode : halves[half]) {
      for (int64_t row = logged.starts[episode]; row < logged.starts[episode + 1]; ++row, from += units) {
        *std::copy_n(from, units, &both.values[row * both.width + half * (units + 1)]) = 1;
      }
    }
  }
  return both;
}

// The leading principal components, each with a mean of 0 and a variance of 1.
Columns principal_components(Columns columns, int64_t rows, int64_t most) {
  const int64_t width = columns.width;
  std::vector<double> means(width);
  for (int64_t at = 0; at < rows * width; ++at) means[at % width] += columns.values[at] / static_cast<double>(rows);
  for (int64_t at = 0; at < rows * width; ++at) columns.values[at] -= means[at % width];

  const tensor::Device cpu = tensor::cpu_device();
  const auto centred = tensor::Tensor::from(cpu, {rows, width}, columns.values);
  std::vector<double> gram(width * width);
  for (int64_t first = 0; first < rows; first += kChunkRows) {
    const tensor::Tensor chunk = centred.slice(0, first, std::min(first + kChunkRows, rows));
    std::ranges::transform(gram, matmul(chunk.transposed(), chunk).values(), gram.begin(), std::plus());
  }
  const kernels::Spectrum spectrum = kernels::spectrum_of(gram, width);
  const double least = std::max(kLeastVarianceShare * spectrum.values.back(), 1e-10 * static_cast<double>(rows));
  const int64_t rank =
      std::min(most, std::ranges::count_if(spectrum.values, [&](double size) { return size > least; }));
  if (rank == 0) return {};
  std::vector<float> axes(width * rank);
  for (int64_t k = 0; k < rank; ++k) {
    const int64_t axis = width - 1 - k;
    const double scale = std::sqrt(static_cast<double>(rows) / spectrum.values[axis]);
    for (int64_t c = 0; c < width; ++c) axes[c * rank + k] = scale * spectrum.vectors[axis * width + c];
  }
  return {matmul(centred, tensor::Tensor::from(cpu, {width, rank}, axes)).values(), rank};
}

}  // namespace

QTraining fqe_settings(const Trajectories& trajectories, float discount, uint64_t seed) {
  QTraining settings = QTraining::defaults(Method::fqe);
  settings.discount = discount;
  settings.seed = seed;
  const double steps = std::clamp(kStepsPerHorizon * trajectories.horizon(discount), kLeastSteps, kMostSteps);
  settings.steps = 1000 * static_cast<int64_t>(std::ceil(steps / 1000));
  return settings;
}

Trajectories with_fqe_features(const tensor::Device& device, const Trajectories& logged,
                               std::span<const int32_t> policy, float discount, uint64_t seed, std::FILE* progress) {
  QTraining settings = fqe_settings(logged, discount, seed);
  const int64_t rows = logged.rows();
  settings.hidden.back() = hidden_units(rows);
  const Columns both = side_by_side(cross_fitted_layers(device, settings, logged, policy, progress),
                                    principal_components({logged.states, logged.inputs}, rows, state_axes(rows)), rows);
  Columns features = side_by_side({std::vector<float>(rows, 1), 1}, principal_components(both, rows, both.width), rows);
  Trajectories featured = logged;
  featured.inputs = static_cast<int>(features.width);
  featured.states = std::move(features.values);
  return featured;
}

}  // namespace titrate::rl
