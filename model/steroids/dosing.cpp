#include "model/steroids/dosing.h"

#include "base/error.h"
#include "model/steroids/model.h"

namespace titrate::steroids {

Dosing dosing_of(std::shared_ptr<const model::Model> fitted) {
  const auto* of_study = dynamic_cast<const SteroidModel*>(fitted.get());
  if (of_study == nullptr && (dynamic_cast<const model::PolicyModel*>(fitted.get()) == nullptr ||
                              std::ssize(fitted->outputs()) > Protocol().actions())) {
    throw InputError("this {} model is not a policy over the steroid study's doses", fitted->description().kind);
  }
  const Inputs inputs = of_study != nullptr ? of_study->parts().inputs : Inputs(fitted->features(), {}, {});
  if (inputs.protocol().step_hours != kDayHours)
    throw InputError("the simulator decides every 24 hours, and this policy does not");
  return [fitted = std::move(fitted), inputs](const data::Stay& stay, const Decision& decision) {
    const std::span<const std::string> features = std::span(inputs.columns()).first(fitted->features().size());
    const std::vector<float> state =
        StayFeatures(stay, inputs.variables(), inputs.protocol()).values(features, decision);
    const model::Rows row{state, static_cast<int>(state.size())};
    return inputs.protocol().typical_dose(fitted->actions(row, fitted->predict(row)).front());
  };
}

}  // namespace titrate::steroids
