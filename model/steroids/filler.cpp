#include "model/steroids/filler.h"

#include <algorithm>
#include <cmath>

#include "model/split.h"

namespace titrate::steroids {

using model::Json;

Filler::Filler(const data::Table& training) {
  const auto width = static_cast<int>(training.width());
  std::vector<float> states(training.features.begin(), training.features.end());
  const std::vector<int32_t> rows(training.order.begin(), training.order.end());
  for (const int column : model::features_of_few_ids(training, rows)) {
    for (size_t at = column; at < states.size(); at += width) states[at] = NAN;
  }
  scaler_ = stats::fit_scaler(states, width, stats::Scaling::robust);
  imputer_ = stats::fit_chained_imputer(scaled(states), width);
}

Filler::Filler(const model::Field& stored, int width)
    : scaler_{stored["centers"].floats(width), stored["spreads"].floats(width)},
      imputer_{stored["means"].floats(width), stored["lows"].floats(width), stored["highs"].floats(width)} {
  for (int column = 0; column < width; ++column) {
    if (!(scaler_.spreads[column] > 0)) stored["spreads"].refuse("must be above 0");
    if (!(imputer_.lows[column] <= imputer_.highs[column])) stored["lows"].refuse("must not be above the highs");
  }
  for (const model::Field& equation : stored["equations"].items()) {
    std::vector<double> coefficients;
    for (const model::Field& item : equation["coefficients"].items()) coefficients.push_back(item.number());
    if (std::ssize(coefficients) != width) equation["coefficients"].refuse("must have one for each feature");
    imputer_.equations.push_back(
        {static_cast<int>(equation["column"].whole(0, width - 1)), equation["intercept"].number(), coefficients});
  }
}

Json Filler::to_json() const {
  Json equations = Json::array();
  for (const auto& [column, intercept, coefficients] : imputer_.equations) {
    equations.push(Json::object({{"column", column}, {"intercept", intercept}, {"coefficients", coefficients}}));
  }
  return Json::object({{"centers", scaler_.centers},
                       {"spreads", scaler_.spreads},
                       {"means", imputer_.means},
                       {"lows", imputer_.lows},
                       {"highs", imputer_.highs},
                       {"equations", equations}});
}

std::vector<float> Filler::scaled(std::span<const float> states) const {
  std::vector<float> values(states.size());
  for (size_t at = 0; at < states.size(); ++at) values[at] = scaler_.scale(at % scaler_.width(), states[at]);
  return values;
}

std::vector<float> Filler::fill(std::span<const float> states) const {
  std::vector<float> values = scaled(states);
  imputer_.impute(values);
  for (size_t at = 0; at < states.size(); ++at) {
    const size_t column = at % scaler_.width();
    values[at] = std::isnan(states[at]) ? values[at] * scaler_.spreads[column] + scaler_.centers[column] : states[at];
  }
  return values;
}

}  // namespace titrate::steroids
