#include "montecarlo/runner.h"

#include <doctest/doctest.h>

#include <atomic>
#include <cmath>
#include <stdexcept>

#include "montecarlo/confidence_sequence.h"
#include "montecarlo/random_stream.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// Yields values.upper with the given probability, and values.lower otherwise.
struct BernoulliSampler final : Sampler {
  BernoulliSampler(std::uint64_t seed, double high_probability, Interval two_values = {0, 1})
      : stream(seed, "coin"),
        probability(high_probability),
        values(two_values),
        declared(two_values) {}

  std::vector<Interval> ranges() const override { return {declared}; }
  double cost() const override { return 1000; }
  void draw(std::uint64_t first, std::size_t count, std::span<double> drawn) const override {
    stream.fill(first, 1, drawn);
    for (double& value : drawn) value = value < probability ? values.upper : values.lower;
    calls += count;
  }

  RandomStream stream;
  double probability;
  Interval values;
  Interval declared;
  mutable std::atomic<std::size_t> calls = 0;
};

RunPlan make_plan(double error_probability) {
  RunPlan plan;
  plan.error_probability = {error_probability};
  return plan;
}

// At a true miss rate of 0.2, more than 250 misses in 1000 has probability below 1e-4.
TEST_CASE("intervals cover at every size and under early stopping") {
  for (const double probability : {0.0005, 0.02, 0.5, 0.995}) {
    for (const bool stops_early : {false, true}) {
      CAPTURE(probability);
      int misses = 0;
      for (std::uint64_t seed = 0; seed < 1000; ++seed) {
        RunPlan plan = make_plan(0.2);
        plan.target.relative_error = 0.3;
        plan.target.max_draws = 3000;
        if (!stops_early) plan.target.draws = 1 + seed;
        const Estimate mean = run(BernoulliSampler(seed, probability, {-1, 3}), plan).means[0];
        misses += static_cast<int>(!mean.interval().contains(4 * probability - 1));
      }
      CHECK(misses <= 250);
    }
  }
}

// The same false-alarm rate. The adversarial rule stops as soon as the interval excludes the mean.
TEST_CASE("coverage holds under adversarial stopping after every batch") {
  int misses = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    RunPlan plan = make_plan(0.2);
    plan.target.relative_error = 0.5;
    plan.target.max_draws = 4000;
    plan.undecided = [](std::span<const Estimate> means) {
      return means[0].interval().contains(0.3);
    };
    misses +=
        static_cast<int>(!run(BernoulliSampler(seed, 0.3), plan).means[0].interval().contains(0.3));
  }
  CHECK(misses <= 250);
}

// Bets that were tuned to the draw count would make each count a separate test.
TEST_CASE("runs with different draw counts or targets read one confidence sequence") {
  for (const std::uint64_t draws : {1, 33, 1000, 9555}) {
    RunPlan fixed = make_plan(0.05);
    fixed.target.draws = draws;
    RunPlan capped = make_plan(0.05);
    capped.target.max_draws = draws;
    capped.uses_bet_grid = true;
    for (const RunPlan& plan : {fixed, capped}) {
      const Estimate found = run(BernoulliSampler(7, 0.3), plan).means[0];
      const auto count = static_cast<double>(draws);
      const double hits = std::round(found.estimate * count);
      const Estimate expected =
          ConfidenceSequence{0.05, count, hits, hits * (1 - hits / count)}.estimate_on_bet_grid();
      CHECK(found.lower == doctest::Approx(expected.lower).epsilon(1e-9));
      CHECK(found.upper == doctest::Approx(expected.upper).epsilon(1e-9));
    }
  }
}

TEST_CASE("a run needs few more draws than Bernstein's bound at a fixed size") {
  const RunOutcome outcome = run(BernoulliSampler(1, 0.2), make_plan(0.025));
  const double bernstein = 2 * 0.2 * 0.8 * std::log(2 / 0.025) / (0.002 * 0.002);
  CHECK(outcome.converged);
  CHECK(outcome.means[0].half_width() <= 0.01 * outcome.means[0].estimate);
  CHECK(static_cast<double>(outcome.draws) < 1.15 * bernstein);
}

TEST_CASE("a zero mean ends the run unconverged, with an upper bound of order 1 / draws") {
  const RunOutcome outcome = run(BernoulliSampler(1, 0), make_plan(0.05));
  const double limit = outcome.means[0].upper * static_cast<double>(outcome.draws);
  CHECK_FALSE(outcome.converged);
  CHECK(outcome.draws < 2000000);
  CHECK(outcome.means[0].lower == 0);
  CHECK(limit > 3);
  CHECK(limit < 12);
}

TEST_CASE("threads change neither the outcome nor the number of draws") {
  RunPlan plan = make_plan(0.05);
  plan.target.draws = 10007;
  const RunOutcome expected = run(BernoulliSampler(3, 0.001), plan);
  for (const int threads : {1, 2, 3, 7}) {
    const ThreadLimit limit(threads);
    const BernoulliSampler sampler(3, 0.001);
    const RunOutcome outcome = run(sampler, plan);
    CHECK(sampler.calls == 10007);
    CHECK(outcome.means == expected.means);
    CHECK(outcome.largest_draw == expected.largest_draw);
  }
  double witness = 0;
  BernoulliSampler(3, 0.001).draw(expected.largest_draw[0], 1, {&witness, 1});
  CHECK(witness == 1);
}

TEST_CASE("a draw outside its range is an error") {
  BernoulliSampler sampler(1, 0.5);
  sampler.declared = {0, 0.99};
  CHECK_THROWS_AS(run(sampler, make_plan(0.05)), std::logic_error);
}

}  // namespace
}  // namespace ftpl
