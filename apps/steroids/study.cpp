#include "apps/steroids/study.h"

#include "apps/steroids/files.h"
#include "apps/steroids/page.h"
#include "apps/steroids/results.h"
#include "apps/steroids/subgroups.h"
#include "base/files.h"
#include "base/long_work.h"

namespace titrate::steroids {
namespace {

namespace fs = std::filesystem;

Findings find(std::span<const Site> sites, const Settings& settings, const model::Context& context) {
  const Site& home = sites.front();
  const std::vector<Fold> folds = make_folds(home, settings, context.seed);
  std::vector<data::Grouping> groupings = make_groupings(sites, settings);
  const std::array rewards = {settings.reward_with(false), settings.reward_with(true)};
  // The paper ships the policy of its one split. Otherwise one more is learned from every patient.
  const bool refits = !settings.protocol.paper || folds.size() > 1;
  const std::vector<int32_t> training = refits ? home.members() : folds.front().training;
  const Sharing sharing = {.progress = context.progress, .name = "learning", .unit = "sets of patients"};
  const std::vector<PackedLesson> lessons =
      share_out(context.stage, std::ssize(folds) + (refits ? 1 : 0), sharing, [&](const Turn& turn) {
        return pack(learn(home, turn.task < std::ssize(folds) ? folds[turn.task].training : training, settings, rewards,
                          {context.seed, context.device, nullptr, turn.stage}));
      });

  std::vector<Advice> advice(sites.size());
  for (size_t k = 0; k < folds.size(); ++k)
    advice.front().add(home, folds[k].held_out, unpack(lessons[k], context.device));
  Lesson shipped = unpack(lessons.back(), context.device);
  if (sites.size() > 1) advice.back().add(sites.back(), sites.back().members(), shipped);
  return {sites,
          settings,
          settings.inputs(),
          std::move(groupings),
          std::move(advice),
          training,
          std::move(shipped),
          unpack(lessons.front(), context.device).state};
}

}  // namespace

void run_study(std::span<const Site> sites, const Settings& settings, const model::Context& context,
               const fs::path& run_folder) {
  const Findings findings = find(sites, settings, context);
  const model::Json values = summarise_values(findings, context);
  model::Context alone = context;
  alone.stage = context.stage.alone();
  if (!context.stage.ranks().first()) return;

  for (size_t p = 0; p < kPolicyKeys.size(); ++p) {
    fs::create_directories(run_folder / "models" / kPolicyKeys[p]);
    model::save_model(findings.shipped.policies[p], run_folder / "models" / kPolicyKeys[p]);
  }
  write_recommendations(findings, run_folder / "recommendations.csv");

  const std::string results = summarise(findings, values, alone).text();
  write_file(run_folder / "results.json", results);
  const report::Node written(results);
  const report::Page page = draw_report(written);
  write_file(run_folder / "report.html", page.html());
  page.write_pieces(run_folder);
  write_file(run_folder / "patients.html", draw_patients(findings, written).html());
}

}  // namespace titrate::steroids
