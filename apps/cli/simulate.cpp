#include <fmt/core.h>

#include <charconv>

#include "apps/cli/models.h"
#include "base/error.h"
#include "base/files.h"
#include "data/nutrition/simulator.h"
#include "data/steroids/simulator.h"
#include "model/steroids/dosing.h"

namespace titrate::cli {
namespace {

class WorldFlags {
 public:
  std::vector<Flag> after(std::vector<Flag> own) {
    own.push_back(choice("--site", site_, {"a", "b"}, "The two differ in patients and practice, and share no ids"));
    own.push_back(
        option("--effect", "X", world_.effect, "Scales all that steroids do; with 0 they are inert", between(0, 5)));
    own.push_back(option("--confounding", "X", world_.confounding,
                         "How far clinicians give steroids by a frailty that is charted nowhere", between(-5, 5)));
    return own;
  }

  steroids::World world(uint64_t seed) const {
    return {site_ == "a" ? data::SimulatedSite::a : data::SimulatedSite::b, world_.effect, world_.confounding, seed};
  }

 private:
  std::string site_ = "a";
  steroids::World world_;
};

class Simulate : public Command {
 public:
  Usage usage() override {
    return {"simulate", "Write an ICU record of simulated patients, for trying a study",
            "titrate simulate nutrition --stays 3000 --site a --out site-a",
            flags_.after({choice("STUDY", study_, {"nutrition", "steroids"}, "Whose patients to simulate"),
                          option("--stays", "N", stays_, "How many", between(1, data::kMostSimulatedStays)).required(),
                          option("--out", "RECORD", out_, "The folder to create").required()})};
  }

  void run(const SharedFlags& shared) override {
    Output out(Output::Kind::folder, out_, {shared.force, {shared.config}, /*confidential=*/false});
    const steroids::World world = flags_.world(shared.seed);
    if (study_ == "steroids") {
      steroids::simulate_record(out.draft(), world, stays_);
    } else {
      if (world.effect != 1 || world.confounding != 0) throw InputError("--effect and --confounding are for steroids");
      nutrition::simulate_record(out.draft(), world.site, stays_, shared.seed);
    }
    out.commit();
    if (!shared.quiet) fmt::print(stderr, "wrote {} simulated stays to {}\n", stays_, out_.string());
  }

 private:
  std::string study_;
  int64_t stays_ = 0;
  WorldFlags flags_;
  std::filesystem::path out_;
};

class Rollout : public Command {
 public:
  Usage usage() override {
    return {
        "rollout", "Print a steroid policy's true value in the simulator, as JSON",
        "titrate rollout run/models/cql --stays 50000\ntitrate rollout shock-only --site b",
        flags_.after({argument("POLICY", policy_, "A policy's folder; clinicians; shock-only; or a daily dose in mg"),
                      option("--stays", "N", stays_, "How many to treat", between(100, data::kMostSimulatedStays)),
                      option("--gamma", "X", gamma_, "The discount", between(0, 1))})};
  }

  void run(const SharedFlags& shared) override {
    // Other patients than those of `simulate` with this seed, from whom the policy may have been learned.
    const steroids::TrueValue truth = steroids::roll_out(flags_.world(~shared.seed), stays_, dosing(), {}, gamma_);
    const auto describe = [](const steroids::TrueValue::Mean& mean) {
      return model::Json::object({{"value", mean.value}, {"standard_error", mean.error}});
    };
    const model::Json found = model::Json::object(
        {{"simulated", true},
         {"stays", truth.stays},
         {"policy", model::Json::object({{"return", describe(truth.value)}, {"survival", describe(truth.survival)}})},
         {"clinicians",
          model::Json::object({{"return", describe(truth.logged)}, {"survival", describe(truth.logged_survival)}})},
         {"difference", describe(truth.gain)}});
    std::fputs(found.text().c_str(), stdout);
  }

 private:
  steroids::Dosing dosing() const {
    if (policy_ == "clinicians") return {};
    if (policy_ == "shock-only") return steroids::shock_only();
    double dose = 0;
    const char* end = policy_.data() + policy_.size();
    if (std::from_chars(policy_.data(), end, dose).ptr != end) return steroids::dosing_of(model::load_model(policy_));
    if (!(dose >= 0 && dose <= 2000)) throw InputError("POLICY: a daily dose runs from 0 to 2000 mg");
    return [dose](const data::Stay&, const steroids::Decision&) { return dose; };
  }

  std::string policy_;
  int64_t stays_ = 20'000;
  double gamma_ = 0.99;
  WorldFlags flags_;
};

}  // namespace

std::unique_ptr<Command> simulate_command() { return std::make_unique<Simulate>(); }

std::unique_ptr<Command> rollout_command() { return std::make_unique<Rollout>(); }

}  // namespace titrate::cli
