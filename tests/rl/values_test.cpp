// What the methods learn, with their defaults, where the answer is known.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "rl/assessment.h"
#include "rl/behaviour.h"
#include "rl/fqe_outputs.h"
#include "rl/selection.h"
#include "tests/tensor/support.h"

namespace titrate::rl {
namespace {

using tensor::cpu_device;

struct Step {
  int state;
  int32_t action;
  float reward;
};

// Episodes of a small MDP, whose states are given one-hot.
class Log {
 public:
  Log(int states, int actions) : episodes_{.inputs = states, .action_count = actions} {}

  Log& add(int copies, const std::vector<Step>& steps, bool cut_off = false) {
    for (int copy = 0; copy < copies; ++copy) {
      for (const Step& step : steps) {
        for (int state = 0; state < episodes_.inputs; ++state) episodes_.states.push_back(state == step.state ? 1 : 0);
        episodes_.actions.push_back(step.action);
        episodes_.rewards.push_back(step.reward);
        states_.push_back(step.state);
      }
      episodes_.starts.push_back(static_cast<int32_t>(states_.size()));
      episodes_.cut_off.push_back(cut_off);
    }
    return *this;
  }

  const Trajectories& episodes() const { return episodes_; }

  std::vector<int32_t> at_each_row(const std::vector<int32_t>& action_by_state) const {
    std::vector<int32_t> actions(states_.size());
    std::ranges::transform(states_, actions.begin(), [&](int state) { return action_by_state.at(state); });
    return actions;
  }

  PolicyValue assess(const std::vector<int32_t>& policy, const AssessmentSettings& settings = {}) const {
    return Assessor(cpu_device(), episodes_, policy, settings).assess(policy);
  }
  PolicyValue value_of(const std::vector<int32_t>& action_by_state) const {
    return assess(at_each_row(action_by_state));
  }

  // [states, actions]
  std::vector<float> learn(const QTraining& settings, const std::vector<int32_t>& action_by_state = {}) const {
    const std::vector<int32_t> policy = action_by_state.empty() ? action_by_state : at_each_row(action_by_state);
    std::vector<float> states(episodes_.inputs * episodes_.inputs);
    for (int state = 0; state < episodes_.inputs; ++state) states[state * (episodes_.inputs + 1)] = 1;
    return nn::MlpPredictor(cpu_device(), train_q(cpu_device(), settings, {episodes_, policy}, {{}}).networks)
        .outputs(states);
  }

 private:
  Trajectories episodes_;
  std::vector<int> states_;
};

constexpr int kA = 0;
constexpr int kB = 1;
constexpr int kC = 2;

// At A, action 0 leads to B, and action 1 pays 1/2 and ends. At B, action 0 pays -1 and ends; action 1 either pays 2
// and ends or leads back to A, with even chances. The log takes 0 at A in 6 of 8 cases, and 1 at B in 4 of 6.
Log loop() {
  return Log(2, 2)
      .add(2, {{kA, 0, 0}, {kB, 0, -1}})
      .add(2, {{kA, 0, 0}, {kB, 1, 2}})
      .add(1, {{kA, 0, 0}, {kB, 1, 0}, {kA, 1, 0.5F}})
      .add(1, {{kA, 0, 0}, {kB, 1, 0}, {kA, 0, 0}}, /*cut_off=*/true);
}

QTraining on_the_loop(Method method) { return {.method = method, .steps = 6000, .discount = 0.8F, .alpha = 0}; }

// Q(B, 1) = 1 + 0.4 Q(A, 0) and Q(A, 0) = 0.8 Q(B, 1).
const std::vector<float>& best_on_the_loop() {
  static const std::vector<float> values = {0.8F / 0.68F, 0.5F, -1, 1 / 0.68F};
  return values;
}

TEST(SmallMdp, SarsaRecoversTheLoggedPolicysValues) {
  // Coming back to A, the log takes each action once. So Q(B, 1) = 1 + 0.2 (Q(A, 0) + 1/2), and
  // Q(A, 0) = 0.8 (2/3 Q(B, 1) - 1/3).
  const float a0 = 0.96F / 2.68F;
  const std::vector<float> exact = {a0, 0.5F, -1, 1.1F + 0.2F * a0};
  EXPECT_LT(test::largest_difference(loop().learn(on_the_loop(Method::sarsa)), exact), 0.01);
}

TEST(SmallMdp, FqeRecoversAnotherPolicysValues) {
  EXPECT_LT(test::largest_difference(loop().learn(on_the_loop(Method::fqe), {0, 1}), best_on_the_loop()), 0.01);
  EXPECT_LT(
      test::largest_difference(loop().learn(on_the_loop(Method::fqe), {1, 0}), std::vector{-0.8F, 0.5F, -1.F, 1.2F}),
      0.01);
}

TEST(SmallMdp, CqlWithNoPenaltyRecoversTheBestValues) {
  EXPECT_LT(test::largest_difference(loop().learn(on_the_loop(Method::cql)), best_on_the_loop()), 0.01);
}

TEST(SmallMdp, CqlShunsAnActionThatWasNeverLogged) {
  const Log log = Log(1, 3).add(1, {{kA, 0, -2}}).add(1, {{kA, 2, -1}});
  EXPECT_EQ(best_actions(log.learn({.steps = 1000}), 3), std::vector{2});
}

TEST(SmallMdp, CloningRecoversTheLoggedShares) {
  const std::vector<float> logits = loop().learn({.method = Method::cloning, .steps = 2000});
  EXPECT_NEAR(1 / (1 + std::exp(logits[1] - logits[0])), 7.0 / 8, 0.01);
  EXPECT_NEAR(1 / (1 + std::exp(logits[2] - logits[3])), 4.0 / 6, 0.01);
}

TEST(Fqe, AsksThePolicyAboutTheNextState) {
  const Log log = Log(2, 2).add(1, {{kA, 0, 0}, {kB, 1, 1}}).add(3, {{kA, 0, 0}, {kB, 0, -1}});
  EXPECT_NEAR(log.value_of({0, 1}).fqe.value, 0.99, 0.002);
}

TEST(Fqe, BootstrapsNothingAfterAnEpisodesEnd) {
  const Log log = Log(2, 1).add(1, {{kA, 0, -1}}).add(1, {{kB, 0, 1}});
  EXPECT_LT(test::largest_difference(log.learn({.method = Method::fqe, .steps = 500}, {0, 0}), std::vector{-1.F, 1.F}),
            0.002);
}

TEST(Fqe, GivesAStayThatWasCutOffNoSilentZero) {
  const Log log = Log(2, 1).add(1, {{kA, 0, 0}, {kB, 0, 1}}).add(9, {{kA, 0, 0}, {kB, 0, 0}}, /*cut_off=*/true);
  EXPECT_NEAR(log.value_of({0, 0}).fqe.value, 0.99, 0.002);
  EXPECT_TRUE(std::isnan(log.episodes().returns(0.99)[1]));
}

Log three_steps() {
  return Log(3, 1).add(6, {{kA, 0, 0}, {kB, 0, 0}, {kC, 0, 1}}).add(4, {{kA, 0, 0}, {kB, 0, 0}, {kC, 0, -1}});
}

// The Huber loss would give about 0.33.
TEST(Fqe, ConvergesToTheMeanOfAnUncertainEndingAndShowsItsTrace) {
  const PolicyValue found = three_steps().value_of({0, 0, 0});
  EXPECT_NEAR(found.fqe.value, 0.196, 0.005);
  ASSERT_GE(found.trace.size(), 3);
  EXPECT_NEAR(found.trace.front().value, 0, 0.05);  // One sweep has not reached the first state.
  EXPECT_EQ(found.trace.back().value, found.fqe.value);
}

// The policy stays for ever where nothing ends and nothing is discounted.
TEST(Fqe, WithholdsAnEstimateThatHasNotConverged) {
  const Log log = Log(1, 2).add(40, {{kA, 0, 1}, {kA, 0, 1}, {kA, 1, 0}});
  const PolicyValue found = log.assess(log.at_each_row({0}), {.discount = 1});
  EXPECT_TRUE(std::isnan(found.fqe.value));
  EXPECT_TRUE(found.reason.contains("not converged")) << found.reason;
}

// No episode has over 3 steps, but FQE cannot see the step and so expects 100.
TEST(Fqe, WithholdsAnEstimateThatTheRewardsDoNotAllow) {
  const Log log = Log(1, 2).add(40, {{kA, 0, 1}, {kA, 0, 1}, {kA, 1, 0}});
  const PolicyValue found = log.assess(log.at_each_row({0}), {.most_steps = 3});
  EXPECT_TRUE(std::isnan(found.fqe.value) && std::isnan(found.difference.value));
  EXPECT_TRUE(found.reason.contains("outside the returns from 0 to 1.99")) << found.reason;
}

TEST(Fqe, RefitsGiveTheIntervalOfAMean) {
  const Log log = Log(1, 1).add(600, {{kA, 0, 1}}).add(400, {{kA, 0, -1}});
  const PolicyValue found = log.assess(log.at_each_row({0}), {.refits = 2000});
  const double half_width = 1.96 * std::sqrt((1 - 0.2 * 0.2) / 1000);
  EXPECT_NEAR(found.fqe.low, 0.2 - half_width, 0.006);
  EXPECT_NEAR(found.fqe.high, 0.2 + half_width, 0.006);
  EXPECT_NEAR(found.difference.high - found.difference.low, 0, 1e-5);  // The refits are paired.
}

TEST(Importance, TwentyLikeCasesOfAHundredCountAsTwenty) {
  const Log log = Log(1, 2).add(15, {{kA, 1, 1}}).add(5, {{kA, 1, -1}}).add(80, {{kA, 0, -1}});
  const PolicyValue found = log.value_of({1});
  EXPECT_NEAR(found.effective_sample_size, 20, 1e-3);
  EXPECT_NEAR(found.wis.value, 0.5, 1e-5);
  EXPECT_NEAR(found.doubly_robust.value, 0.5, 1e-5);
  EXPECT_EQ(found.wis_matches_fqe.outcome, Check::Outcome::no_vote);
  EXPECT_GT(found.difference.low, 0);
  EXPECT_EQ(found.verdict, Verdict::cannot_tell);
}

// The drug adds 0.2 in either state, but the sick at B get it four times as often, so the treated do worse.
TEST(Importance, AllThreeEstimatorsUndoConfounding) {
  Log log(2, 2);
  log.add(1600, {{kA, 0, 0.6F}}).add(400, {{kA, 1, 0.8F}}).add(400, {{kB, 0, -0.6F}}).add(1600, {{kB, 1, -0.4F}});
  const PolicyValue found = log.value_of({1, 1});
  EXPECT_NEAR(found.fqe.value, 0.2, 1e-3);
  EXPECT_NEAR(found.wis.value, 0.2, 0.03);
  EXPECT_NEAR(found.doubly_robust.value, 0.2, 1e-3);
  EXPECT_EQ(found.verdict, Verdict::gain);
  EXPECT_EQ(log.value_of({0, 0}).verdict, Verdict::loss);
}

// What was done at A decides the reward, but B does not show it. FQE is misled, and importance sampling is not.
TEST(Importance, ADisagreementForbidsAVerdictButLeavesTheEstimate) {
  Log log(2, 2);
  log.add(500, {{kA, 0, 0}, {kB, 0, 1}}).add(500, {{kA, 1, 0.1F}, {kB, 0, -1}});
  const PolicyValue found = log.value_of({1, 0});
  EXPECT_NEAR(found.fqe.value, 0.1, 0.02);
  EXPECT_GT(found.difference.low, 0);
  EXPECT_NEAR(found.wis.value, -0.89, 1e-5);
  EXPECT_NEAR(found.doubly_robust.value, -0.89, 1e-3);
  EXPECT_EQ(found.wis_matches_fqe.outcome, Check::Outcome::failed);
  EXPECT_EQ(found.verdict, Verdict::cannot_tell);
}

TEST(Verdict, DoesNotDependOnRoundingOrOnTheRewardsUnit) {
  const Log constant = Log(1, 2).add(150, {{kA, 0, 0.7F}}).add(150, {{kA, 1, 0.7F}});
  EXPECT_EQ(constant.value_of({1}).verdict, Verdict::cannot_tell);
  const Log large = Log(2, 2).add(150, {{kA, 0, 1e5}, {kB, 0, 1e5}}).add(150, {{kA, 1, 2e5}, {kB, 0, 1e5}});
  EXPECT_EQ(large.value_of({1, 0}).verdict, Verdict::gain);
}

TEST(Verdict, NeedsEnoughDeparturesToAdjustForEachInput) {
  const auto verdict = [](int inputs) {
    return Log(inputs, 2).add(140, {{kA, 0, 1}}).add(40, {{kA, 1, -1}}).assess(std::vector<int32_t>(180, 0)).verdict;
  };
  EXPECT_EQ(verdict(8), Verdict::gain);
  EXPECT_EQ(verdict(9), Verdict::cannot_tell);
}

TEST(Verdict, ClaimsNoPowerWhereNothingElseWasTried) {
  const PolicyValue found = Log(1, 2).add(60, {{kA, 0, 1}}).add(40, {{kA, 0, -1}}).value_of({0});
  EXPECT_EQ(found.verdict, Verdict::cannot_tell);
  EXPECT_TRUE(std::isnan(found.smallest_detectable));
}

TEST(Support, ASmallLogShowsWhereAnActionWasNeverTried) {
  Log log(3, 2);
  for (const int state : {kA, kB}) log.add(60, {{state, 0, 0}}).add(60, {{state, 1, 1}});
  EXPECT_NEAR(log.add(60, {{kC, 0, 0}}).value_of({1, 1, 1}).unsupported, 0.2, 1e-9);
}

TEST(Support, KeepsTheLikeliestActionAndThoseNearIt) {
  EXPECT_EQ(supported_actions(std::vector{0.9F, 0.06F, 0.04F}, 3, 0.05F), (std::vector<uint8_t>{1, 1, 0}));
  EXPECT_EQ(supported_actions(std::vector{0.5F, 0.3F, 0.2F}, 3, 1), (std::vector<uint8_t>{1, 1, 0}));
}

// Action 1 at B pays most, but is barred, so A must not count on it.
TEST(Support, CqlValuesOnlyWhatItMayDo) {
  const Log log = Log(2, 2).add(1, {{kA, 0, 0}, {kB, 0, 1}}).add(1, {{kA, 0, 0}, {kB, 1, 2}});
  const std::vector<uint8_t> allowed = {1, 0, 1, 0, 1, 0, 1, 0};
  const TrainedQ trained = train_q(cpu_device(), {.steps = 2000, .alpha = 0}, {log.episodes(), {}, allowed}, {{}});
  EXPECT_NEAR(nn::MlpPredictor(cpu_device(), trained.networks).outputs(std::vector{1.F, 0.F})[0], 0.99, 0.02);
}

// A heavy penalty keeps to the usual action, though the rarer one pays more.
TEST(Selection, FqeOnHeldOutEpisodesChoosesThePenalty) {
  const Log log = Log(1, 2).add(80, {{kA, 0, 0.5F}}).add(20, {{kA, 1, 1}});
  const std::vector<Candidate> candidates =
      compare_candidates(cpu_device(), {.steps = 4000}, std::vector{10.F, 0.01F}, {log.episodes()}, {log.episodes()});
  EXPECT_NEAR(candidates[0].value, 0.5, 1e-3);
  EXPECT_NEAR(candidates[1].value, 1, 1e-3);
  EXPECT_EQ(best_candidate(candidates).alpha, 0.01F);
  EXPECT_EQ(best_candidate(candidates).steps, 4000);
}

// One state that ends the stay one time in 50, and pays 100 at each step.
TEST(Fqe, ConvergesOverALongHorizonInAnyUnit) {
  const Log log = Log(1, 1).add(1, std::vector<Step>(50, {kA, 0, 100}));
  const double exact = 100 / (1 - 0.99 * 0.98);
  EXPECT_NEAR(log.value_of({0}).fqe.value, exact, 0.01 * exact);
}

// The features do not tell the two kinds of stay apart, though the policy does. Action 0 pays 1 where the policy takes
// it and -1 elsewhere, so one output for both would give 0.
TEST(Fqe, ValuesAnActionByTheRowsAtWhichThePolicyTakesIt) {
  const Log log = Log(1, 2).add(200, {{kA, 0, 1}}).add(200, {{kA, 0, -1}}).add(200, {{kA, 1, 1}});
  std::vector<int32_t> policy(600, 1);
  std::fill_n(policy.begin(), 200, 0);
  EXPECT_NEAR(log.assess(policy).fqe.value, 1, 0.01);

  const FqeOutputs outputs = FqeOutputs::suiting(log.episodes(), policy);
  EXPECT_EQ(outputs.divided, std::vector{0});
  EXPECT_EQ(outputs.q_values(std::vector<float>{1, 2, 3, 4, 5, 6}, std::vector{0, 1}),
            (std::vector<float>{1, 2, 6, 5}));
}

TEST(Trajectories, ReturnsAndTheirBoundsByHand) {
  const Trajectories episodes = Log(1, 1).add(1, {{kA, 0, 2}, {kA, 0, 0}, {kA, 0, -1}}).episodes();
  EXPECT_EQ(episodes.returns(0.5), std::vector{1.75});
  EXPECT_EQ(return_bounds(episodes, 0.5).low, -1);
  EXPECT_EQ(return_bounds(episodes, 0.5).high, 4);
  EXPECT_EQ(return_bounds(episodes, 0.5, 3).high, 2.75);
}

}  // namespace
}  // namespace titrate::rl
