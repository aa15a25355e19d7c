#include "apps/cli/models.h"

#include <fmt/core.h>

#include <iterator>
#include <optional>

#include "base/error.h"
#include "data/record.h"
#include "tensor/gpu.h"

namespace titrate::cli {

model::Context context_of(const SharedFlags& shared) {
  using tensor::DeviceChoice;
  DeviceChoice choice = DeviceChoice::automatic;
  if (shared.device == "cpu") choice = DeviceChoice::cpu;
  if (shared.device == "cuda") choice = DeviceChoice::cuda;
  const auto open = [choice, tf32 = shared.tf32, opened = std::make_shared<std::optional<tensor::Device>>()] {
    if (!*opened) *opened = tensor::open_device(choice, tf32);
    return **opened;
  };
  return {shared.seed, open, shared.progress(), shared.stage};
}

std::unique_ptr<Output> open_output(const SharedFlags& shared, Output::Kind kind, std::filesystem::path path,
                                    OutputRules rules) {
  return shared.writes() ? std::make_unique<Output>(kind, std::move(path), std::move(rules)) : nullptr;
}

Flag label_flag(std::string& label) {
  return option("--label", "A", label, "The label's name, if MODEL is a bare XGBoost file");
}

Flag hours_flag(model::Bedside& bedside) {
  return option("--at", "HOURS", bedside.hours, "On a record, this hour from ICU admission (default: now)",
                between(0, data::kMaxHours));
}

Flag stay_flag(model::Bedside& bedside) { return option("--stay", "ID", bedside.stay, "On a record, this stay alone"); }

const model::RecordModel* as_record_model(const model::Model& fitted, const model::Bedside& input) {
  if (const auto* of_study = dynamic_cast<const model::RecordModel*>(&fitted)) return of_study;
  if (std::error_code unreadable; std::filesystem::exists(input.record / "stays.csv", unreadable)) {
    throw InputError("{}: only a study's model takes a record; 'titrate grid' makes a table of it",
                     input.record.string());
  }
  if (input.hours || !input.stay.empty()) throw InputError("--at and --stay are for a study's model on a record");
  return nullptr;
}

std::vector<Flag> Training::flags(std::string table_name, std::vector<Flag> own) {
  std::vector<Flag> all = {argument(std::move(table_name), table_, "A CSV file, which may be gzipped"),
                           option("--out", "MODEL", out_, "The folder to create").required()};
  std::ranges::move(own, std::back_inserter(all));
  all.push_back(option("--ignore", "A,B", ignored_, "Columns that are not features"));
  all.push_back(choice("--preset", preset_, {"default", "paper"}, "With paper, the published settings"));
  return all;
}

void Training::run(const SharedFlags& shared, data::TableRequest request, const Fit& fit,
                   std::vector<std::filesystem::path> other_inputs) const {
  other_inputs.push_back(table_);
  const std::unique_ptr<Output> out =
      open_output(shared, Output::Kind::folder, out_, {shared.force, std::move(other_inputs), /*confidential=*/false});
  request.ignored = ignored_;
  const std::unique_ptr<model::Model> fitted = fit(data::read_table(table_, request), context_of(shared));
  if (!out) return;
  model::save_model(*fitted, out->draft());
  out->commit();
  if (shared.progress() != nullptr) fmt::print(shared.progress(), "wrote {}\n", out_.string());
}

}  // namespace titrate::cli
