#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "apps/cli/models.h"
#include "apps/nutrition/results.h"
#include "apps/nutrition/study.h"
#include "apps/steroids/study.h"
#include "base/error.h"
#include "base/files.h"
#include "data/nutrition/simulator.h"
#include "data/steroids/simulator.h"

namespace titrate::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kStaysASite = 800;
constexpr int kSepticStays = 3300;
constexpr int kExternalSepticStays = 400;

fs::path fresh_temporary_folder() {
  std::string path = (fs::temp_directory_path() / "titrate-demo-XXXXXX").string();
  if (mkdtemp(path.data()) == nullptr) throw InputError("{}: cannot create it: {}", path, std::strerror(errno));
  return path;
}

std::string study_nutrition(const fs::path& folder, const model::Context& context) {
  nutrition::Settings settings;
  settings.transformer.members = 2;
  settings.shap_patients = 30;
  settings.shap_samples = 256;
  std::vector<nutrition::Site> sites;
  for (const auto& [name, site] :
       {std::pair("site-a", nutrition::SimulatedSite::a), {"site-b", nutrition::SimulatedSite::b}}) {
    fs::create_directory(folder / name);
    nutrition::simulate_record(folder / name, site, kStaysASite, context.seed);
    sites.push_back(nutrition::read_site(folder / name, {}, settings.protocol));
  }
  const fs::path run = folder / "nutrition";
  fs::create_directory(run);
  nutrition::write_cohort(sites, run);
  nutrition::write_report(nutrition::run_study(sites, settings, context, run), run);
  return fmt::format(
      "The nutrition study trained on {0} simulated stays at site a, and was validated on {0} at site b.\n",
      kStaysASite);
}

std::string study_steroids(const fs::path& folder, const model::Context& context) {
  const steroids::Settings settings{.folds = 3};
  const steroids::Inputs inputs = settings.inputs();
  std::vector<steroids::Site> sites;
  for (const auto& [name, site, stays] : {std::tuple("sepsis-a", data::SimulatedSite::a, kSepticStays),
                                          {"sepsis-b", data::SimulatedSite::b, kExternalSepticStays}}) {
    fs::create_directory(folder / name);
    steroids::simulate_record(folder / name, {.site = site, .seed = context.seed}, stays);
    sites.push_back(steroids::read_site(folder / name, inputs));
  }
  const fs::path run = folder / "steroids";
  fs::create_directory(run);
  steroids::write_cohort(sites, settings, run);
  steroids::run_study(sites, settings, context, run);
  return fmt::format(
      "The steroid study learned from {} simulated stays at site a, and was validated on {} at site b.\n", kSepticStays,
      kExternalSepticStays);
}

class Demo : public Command {
 public:
  Usage usage() override {
    return {"demo",
            "Run both studies on simulated patients",
            "titrate demo --out demo",
            {option("--out", "DIR", out_, "The folder to create (default: a new temporary one)")}};
  }

  void run(const SharedFlags& shared) override {
    if (out_.empty()) out_ = fresh_temporary_folder();
    Output out(Output::Kind::folder, out_, {shared.force, {}, /*confidential=*/false});
    const model::Context context = context_of(shared);
    const std::string feeding = study_nutrition(out.draft(), context);
    const std::string dosing = study_steroids(out.draft(), context);
    const std::string summary =
        fmt::format("SIMULATED DATA: these results show that the software works, and nothing about patients.\n\n{}{}",
                    feeding, dosing);
    write_file(out.draft() / "SIMULATED.txt", summary);
    out.commit();
    fmt::print("\n{}\nThe records, models and predictions are in {}\nThe reports are\n  {}\n  {}\n", summary,
               out_.string(), (out_ / "nutrition/report.html").string(), (out_ / "steroids/report.html").string());
  }

 private:
  fs::path out_;
};

}  // namespace

std::unique_ptr<Command> demo_command() { return std::make_unique<Demo>(); }

}  // namespace titrate::cli
