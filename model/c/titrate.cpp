#include "model/c/titrate.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <new>
#include <stdexcept>

#include "base/error.h"
#include "model/c/rows.h"
#include "model/explainer.h"

struct titrate_model {
  std::unique_ptr<const titrate::model::Model> fitted;
  int threads;
};

namespace titrate::model {
namespace {

constexpr int kMostThreads = 1024;

// Of a fixed size, so that reporting a lack of memory needs none.
thread_local std::array<char, 2048> last_error;

titrate_status fail(titrate_status status, const char* cause) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", cause);
  return status;
}

template <class Work>
titrate_status status_of(const Work& work) noexcept {
  try {
    work();
    return TITRATE_OK;
  } catch (const InputError& error) {
    return fail(TITRATE_BAD_INPUT, error.what());
  } catch (const std::invalid_argument& error) {
    return fail(TITRATE_MISUSE, error.what());
  } catch (const std::bad_alloc&) {
    return fail(TITRATE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(TITRATE_FAILURE, error.what());
  } catch (...) {
    return fail(TITRATE_FAILURE, "an unknown failure");
  }
}

void require(bool holds, const char* complaint) {
  if (!holds) throw std::invalid_argument(complaint);
}

// The caller may use OpenMP too, so its own setting comes back.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads) : callers_(omp_get_max_threads()) { omp_set_num_threads(threads); }
  ~ThreadLimit() { omp_set_num_threads(callers_); }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  int callers_;
};

// Copies compute(model, rows), which is `row_size` numbers a row, to the caller's array.
template <class Number, class Compute>
titrate_status answer(const titrate_model* model, const titrate_rows* given, int64_t row_size, Number* results,
                      int64_t capacity, const Compute& compute) noexcept {
  return status_of([&] {
    require(model != nullptr, "the model is NULL");
    const CheckedRows rows(*model->fitted, given, "rows");
    if (given->count == 0) return;
    require(results != nullptr, "the array for the results is NULL");
    if (capacity / given->count < row_size) {
      throw std::invalid_argument(
          fmt::format("`capacity` is {}, but the results are {} rows of {}", capacity, given->count, row_size));
    }
    const ThreadLimit limit(model->threads);
    std::ranges::copy(compute(*model->fitted, rows.view()), results);
  });
}

std::vector<float> all_finite(std::vector<float> results, const Rows& rows) {
  const auto broken = std::ranges::find_if(results, [](float value) { return !std::isfinite(value); });
  if (broken == results.end()) return results;
  throw InputError("rows, row {}: the model overflows here; a value is far beyond what it was trained on",
                   (broken - results.begin()) / (std::ssize(results) / rows.count()));
}

std::vector<float> predict(const Model& fitted, const Rows& rows) { return all_finite(fitted.predict(rows), rows); }

std::vector<int32_t> act(const Model& fitted, const Rows& rows) {
  std::vector<int32_t> actions = fitted.actions(rows, predict(fitted, rows));
  require(!actions.empty(), "this model is not a policy, so it has no actions");
  return actions;
}

std::vector<float> explain(const Model& fitted, const Rows& rows, const titrate_explain_options& options) {
  require(options.samples >= 0, "`samples` is negative");
  ExplainSettings settings{.groups = FeatureGroups(fitted.features()), .seed = options.seed};
  if (options.samples > 0) settings.samples = options.samples;
  std::optional<CheckedRows> background;
  if (options.background != nullptr) {
    settings.background = background.emplace(fitted, options.background, "background").view();
    require(options.background->count > 0, "background: it has no rows");
  }
  return all_finite(fitted.explainer(settings)->explain(rows), rows);
}

const char* name_at(const std::vector<std::string>& names, int64_t index) {
  return index >= 0 && index < std::ssize(names) ? names[index].c_str() : nullptr;
}

}  // namespace
}  // namespace titrate::model

using namespace titrate::model;

const char* titrate_last_error() noexcept { return last_error.data(); }

const char* titrate_version() noexcept { return TITRATE_VERSION; }

titrate_status titrate_load(const char* path, int32_t threads, titrate_model** model) noexcept {
  return status_of([&] {
    require(model != nullptr, "the place for the model is NULL");
    *model = nullptr;
    require(path != nullptr, "the path is NULL");
    if (threads < 1 || threads > kMostThreads) {
      throw std::invalid_argument(fmt::format("`threads` is {}, but must be from 1 to {}", threads, kMostThreads));
    }
    const ThreadLimit limit(threads);
    *model = std::make_unique<titrate_model>(load_model(path), threads).release();
  });
}

void titrate_free(titrate_model* model) noexcept { delete model; }

int64_t titrate_feature_count(const titrate_model* model) noexcept {
  return model != nullptr ? std::ssize(model->fitted->features()) : 0;
}

const char* titrate_feature_name(const titrate_model* model, int64_t index) noexcept {
  return model != nullptr ? name_at(model->fitted->features(), index) : nullptr;
}

int64_t titrate_output_count(const titrate_model* model) noexcept {
  return model != nullptr ? std::ssize(model->fitted->outputs()) : 0;
}

const char* titrate_output_name(const titrate_model* model, int64_t index) noexcept {
  return model != nullptr ? name_at(model->fitted->outputs(), index) : nullptr;
}

const char* titrate_kind(const titrate_model* model) noexcept {
  return model != nullptr ? model->fitted->description().kind.c_str() : nullptr;
}

const char* titrate_caveat(const titrate_model* model) noexcept {
  return model != nullptr ? model->fitted->description().caveat.c_str() : nullptr;
}

titrate_status titrate_predict(const titrate_model* model, const titrate_rows* rows, float* outputs,
                               int64_t capacity) noexcept {
  return answer(model, rows, titrate_output_count(model), outputs, capacity, predict);
}

titrate_status titrate_act(const titrate_model* model, const titrate_rows* rows, int32_t* actions,
                           int64_t capacity) noexcept {
  return answer(model, rows, 1, actions, capacity, act);
}

titrate_status titrate_explain(const titrate_model* model, const titrate_rows* rows,
                               const titrate_explain_options* options, float* explanations, int64_t capacity) noexcept {
  const int64_t row_size = titrate_output_count(model) * (Explainer::kFirstGroup + titrate_feature_count(model));
  return answer(model, rows, row_size, explanations, capacity, [&](const Model& fitted, const Rows& checked) {
    return explain(fitted, checked, options != nullptr ? *options : titrate_explain_options{});
  });
}
