#include "model/networks.h"

#include <vector>

namespace titrate::model {

void write_weights(ModelWriter& writer, const nn::Weights& weights, std::string_view file) {
  writer.write_file(file, nn::to_safetensors(weights));
}

nn::Weights read_weights(const ModelReader& reader, std::string_view file) {
  return nn::from_safetensors(reader.read_file(file), reader.path_of(file));
}

Json describe_run(const Split& split, const nn::History& history) {
  std::vector<int64_t> steps;
  std::vector<float> training_losses;
  std::vector<float> validation_losses;
  for (const nn::Round& round : history.rounds) {
    steps.push_back(round.steps);
    training_losses.push_back(static_cast<float>(round.training_loss));
    if (round.validation_loss) validation_losses.push_back(static_cast<float>(*round.validation_loss));
  }
  return Json::object({{"training_sequences", split.training.size()},
                       {"validation_sequences", split.validation.size()},
                       {"kept_step", steps.at(history.kept_round)},
                       {"steps", steps},
                       {"training_loss", training_losses},
                       {"validation_loss", validation_losses}});
}

}  // namespace titrate::model
