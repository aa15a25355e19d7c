// The last layer of FQE. With features x and weights w, a sweep solves
//   (G + ridge) c' = b + (G - A) c,   G = sum w x x',   A = sum w x (x - discount x_next)',   b = sum w x r.
// All three are sums over episodes, so one matrix product gives them for every bootstrap draw.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "kernels/linear_algebra.h"
#include "rl/fqe.h"
#include "stats/bootstrap.h"
#include "tensor/layers.h"

namespace titrate::rl {
namespace {

constexpr int64_t kChunkEpisodes = 256;
constexpr int kMostDoublings = 24;
constexpr double kSettled = 1e-7;  // What is left of the first sweep's effect.

// In rows, if the temporal differences are as large as a typical return. It is 0 where there is no noise.
constexpr double kRidge = 10;
constexpr double kLeastRidge = 1e-6;

// A view of G [d, d], A [d, d], b [d] and the sum of the first states [d], end to end.
template <class Number>
struct Sums {
  static int64_t size(int64_t d) { return 2 * d * (d + 1); }
  Sums(Number* at, int64_t d) : g(at), a(at + d * d), b(a + d * d), first(b + d) {}

  Number* g;
  Number* a;
  Number* b;
  Number* first;
};

void sum_episode(const Trajectories& featured, int64_t episode, std::span<const float> weights, double discount,
                 std::span<float> out) {
  const int64_t d = featured.inputs;
  std::ranges::fill(out, 0);
  const Sums sums(out.data(), d);
  std::copy_n(&featured.states[featured.starts[episode] * d], d, sums.first);
  const int64_t end = featured.starts[episode + 1];
  std::vector<float> change(d);
  for (int64_t row = featured.starts[episode]; row < end - (featured.is_cut_off(episode) ? 1 : 0); ++row) {
    if (weights[row] == 0) continue;
    const float* x = &featured.states[row * d];
    for (int64_t j = 0; j < d; ++j) change[j] = row + 1 < end ? x[j] - discount * x[d + j] : x[j];
    for (int64_t i = 0; i < d; ++i) {
      const float weighted = weights[row] * x[i];
      sums.b[i] += weighted * featured.rewards[row];
      for (int64_t j = 0; j < d; ++j) sums.g[i * d + j] += weighted * x[j];
      for (int64_t j = 0; j < d; ++j) sums.a[i * d + j] += weighted * change[j];
    }
  }
}

// [draws, Sums::size]
std::vector<double> sum_draws(const Trajectories& featured, std::span<const float> weights, const Draws& draws,
                              double discount) {
  const int64_t size = Sums<float>::size(featured.inputs);
  const tensor::Device cpu = tensor::cpu_device();
  std::vector<double> totals(draws.count() * size);
  std::vector<float> part(totals.size());
  for (int64_t first = 0; first < featured.episodes(); first += kChunkEpisodes) {
    const int64_t episodes = std::min(kChunkEpisodes, featured.episodes() - first);
    const auto own = tensor::Tensor::uninitialized(cpu, {episodes, size});
    const auto counts = tensor::Tensor::uninitialized(cpu, {draws.count(), episodes});
    parallel_for(episodes, [&](int64_t e, int /*thread*/) {
      sum_episode(featured, first + e, weights, discount, {own.data() + e * size, static_cast<size_t>(size)});
    });
    for (int draw = 0; draw < draws.count(); ++draw) {
      std::ranges::copy(draws.of(draw).subspan(first, episodes), counts.data() + draw * episodes);
    }
    matmul(counts, own).download(part);
    std::ranges::transform(totals, part, totals.begin(), std::plus());
  }
  return totals;
}

std::vector<double> square(const std::vector<double>& matrix, int64_t d) {
  std::vector<double> product(d * d);
  for (int64_t i = 0; i < d; ++i) {
    for (int64_t k = 0; k < d; ++k) {
      const double factor = matrix[i * d + k];
      for (int64_t j = 0; j < d; ++j) product[i * d + j] += factor * matrix[k * d + j];
    }
  }
  return product;
}

// A sweep is c <- v + M c. Squaring M doubles the sweeps done, so thousands cost a few products. The constant feature
// has no ridge. Returns the value, or NaN.
double sweep(const Sums<const double>& sums, int64_t d, double ridge, std::span<double> c,
             std::vector<TracePoint>& trace) {
  std::ranges::fill(c, 0);
  if (!(sums.g[0] > 0)) return stats::kUndefined;
  std::vector<double> gram(sums.g, sums.g + d * d);
  std::vector<double> m(d * d);
  std::ranges::transform(gram, std::span(sums.a, d * d), m.begin(), std::minus());
  // The sums were rounded to single precision, which must not make the matrix singular.
  for (int64_t i = 1; i < d; ++i) gram[i * d + i] += ridge + 1e-5 * gram[i * d + i];
  const kernels::Cholesky factor(std::move(gram), d);
  factor.solve(m);
  std::copy_n(sums.b, d, c.begin());
  factor.solve(c);
  for (int doubling = 0; doubling <= kMostDoublings; ++doubling) {
    const double value = std::inner_product(c.begin(), c.end(), sums.first, 0.0) / sums.first[0];
    if (!std::isfinite(value)) break;
    trace.push_back({int64_t{1} << doubling, value});
    if (std::ranges::all_of(m, [](double entry) { return std::abs(entry) < kSettled; })) return value;
    const std::vector<double> before(c.begin(), c.end());
    for (int64_t i = 0; i < d; ++i) c[i] += std::inner_product(before.begin(), before.end(), &m[i * d], 0.0);
    m = square(m, d);
  }
  std::ranges::fill(c, 0);
  return stats::kUndefined;
}

// The mean squared temporal difference, over that of a typical return.
double noise_of(const Trajectories& featured, std::span<const float> weights, std::span<const double> c,
                double discount) {
  double squares = 0;
  double total = 0;
  for (int64_t episode = 0; episode < featured.episodes(); ++episode) {
    const int64_t end = featured.starts[episode + 1] - (featured.is_cut_off(episode) ? 1 : 0);
    for (int64_t row = featured.starts[episode]; row < end; ++row) {
      if (weights[row] == 0) continue;
      squares += weights[row] * std::pow(temporal_difference(featured, episode, row, c, discount), 2);
      total += weights[row];
    }
  }
  return total == 0 ? 0 : std::min(squares / total / std::pow(typical_return(featured, discount), 2), 1.0);
}

}  // namespace

double temporal_difference(const Trajectories& featured, int64_t episode, int64_t row,
                           std::span<const double> coefficients, double discount) {
  const auto value_at = [&](int64_t at) {
    return std::inner_product(coefficients.begin(), coefficients.end(), &featured.states[at * featured.inputs], 0.0);
  };
  const double next = row + 1 < featured.starts[episode + 1] ? value_at(row + 1) : 0;
  return featured.rewards[row] + discount * next - value_at(row);
}

FqeFits refit_last_layer(const Trajectories& featured, std::span<const float> weights, const Draws& draws,
                         double discount) {
  const int64_t d = featured.inputs;
  const std::vector<double> totals = sum_draws(featured, weights, draws, discount);
  FqeFits fits{std::vector<double>(draws.count()), std::vector<double>(draws.count() * d)};
  const auto fit = [&](int64_t draw, double ridge) {
    std::vector<TracePoint> trace;
    fits.values[draw] = sweep({&totals[draw * Sums<float>::size(d)], d}, d, ridge,
                              std::span(fits.coefficients).subspan(draw * d, d), trace);
    if (draw == 0) fits.trace = std::move(trace);
  };
  // Each fit shows how noisy the data are, and so what ridge the next one needs.
  double ridge = kRidge / 10;
  for (int round = 0; round < 3; ++round) {
    fit(0, ridge);
    ridge =
        std::max(kRidge * noise_of(featured, weights, std::span(fits.coefficients).first(d), discount), kLeastRidge);
  }
  parallel_for(draws.count(), [&](int64_t draw, int /*thread*/) { fit(draw, ridge); });
  return fits;
}

}  // namespace titrate::rl
