#include "rl/fqe.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/linear_algebra.h"
#include "rl/fqe_outputs.h"
#include "tensor/layers.h"

namespace titrate::rl {
namespace {

// An update of the target leaves about 1 - 1 / horizon of the error, so the number of updates goes by the horizon.
constexpr double kStepsPerHorizon = 1000;
constexpr double kLeastSteps = 8000;
constexpr double kMostSteps = 500000;

constexpr double kLeastVarianceShare = 1e-6;  // Of the greatest. Below it, a direction is rounding.
constexpr int64_t kChunkRows = 4096;

// The last layer needs some hundred rows for each of its inputs.
int feature_count(int64_t rows) { return rows < 3000 ? 16 : (rows < 20000 ? 32 : 64); }

// [rows, width] of the last hidden layer, less its means.
std::vector<float> centred_hidden_layer(const tensor::Device& device, nn::MlpEnsemble network,
                                        std::span<const float> states) {
  for (const char* array : {"weight", "bias"}) {
    network.weights.erase(fmt::format("layers.{}.{}", network.shape.hidden.size(), array));
  }
  const int width = network.shape.outputs = network.shape.hidden.back();
  network.shape.hidden.pop_back();
  std::vector<float> values = nn::MlpPredictor(device, network).outputs(states);
  std::vector<double> means(width);
  const int64_t rows = std::ssize(values) / width;
  for (size_t at = 0; at < values.size(); ++at) means[at % width] += values[at] = std::max(values[at], 0.0F);
  for (size_t at = 0; at < values.size(); ++at) values[at] -= means[at % width] / static_cast<double>(rows);
  return values;
}

// [width, 1 + rank]: a column of zeros, and then the principal axes, each scaled to give a variance of 1.
std::vector<float> whitening(std::span<const float> centred, int width) {
  std::vector<double> gram(width * width);
  for (size_t at = 0; at < centred.size(); at += kChunkRows * width) {
    const std::span<const float> chunk = centred.subspan(at, std::min<size_t>(kChunkRows * width, centred.size() - at));
    kernels::add_gram(std::vector<double>(chunk.begin(), chunk.end()), width, gram);
  }
  const kernels::Spectrum spectrum = kernels::spectrum_of(gram, width);
  const int64_t rows = std::ssize(centred) / width;
  const double least = std::max(kLeastVarianceShare * spectrum.values.back(), 1e-10 * static_cast<double>(rows));
  const int64_t rank = std::ranges::count_if(spectrum.values, [&](double value) { return value > least; });
  std::vector<float> axes(width * (1 + rank));
  for (int64_t k = 1; k <= rank; ++k) {
    const double scale = std::sqrt(static_cast<double>(rows) / spectrum.values[width - k]);
    for (int unit = 0; unit < width; ++unit) {
      axes[unit * (1 + rank) + k] = static_cast<float>(scale * spectrum.vectors[(width - k) * width + unit]);
    }
  }
  return axes;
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
  const Trajectories relabelled = FqeOutputs::suiting(logged, policy).relabel(logged, policy);
  const auto [fitted, held_out] = split_episodes(logged, seed);
  QTraining settings = fqe_settings(logged, discount, seed);
  const int width = settings.hidden.back() = feature_count(logged.rows());
  const TrainedQ trained = train_q(device, settings, {relabelled.select(fitted), logged.pick(policy, fitted)},
                                   {relabelled.select(held_out), logged.pick(policy, held_out)}, progress);

  const std::vector<float> hidden = centred_hidden_layer(device, trained.networks, logged.states);
  const std::vector<float> axes = whitening(hidden, width);
  Trajectories featured = logged;
  featured.inputs = static_cast<int>(axes.size()) / width;
  const tensor::Device cpu = tensor::cpu_device();
  featured.states = matmul(tensor::Tensor::from(cpu, {logged.rows(), width}, hidden),
                           tensor::Tensor::from(cpu, {width, featured.inputs}, axes))
                        .values();
  for (int64_t row = 0; row < logged.rows(); ++row) featured.states[row * featured.inputs] = 1;
  return featured;
}

}  // namespace titrate::rl
