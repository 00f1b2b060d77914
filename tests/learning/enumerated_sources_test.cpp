// The sources that skip or sample rounds on a list of points, against the scan of every round.
#include "learning/regret/enumerated_sources.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "learning/learner.h"
#include "learning/loss_slopes.h"
#include "learning/regret/regret_model.h"
#include "learning/regret/table_player.h"
#include "model/constants/constants.h"
#include "model/load.h"

namespace ftpl {
namespace {

struct EnumeratedRegretCase {
  EnumeratedRegretCase(const std::string& toml, const LearnerRule& rule)
      : problem(parse_problem(toml)),
        strategy(problem, rule, problem.get_round_count(), 3),
        sums(accumulate_loss_constants(*problem.domain, Adversary(problem, 0), false)) {}

  Problem problem;
  Strategy strategy;
  std::vector<LossConstantSums> sums;
};

TrajectorySource::TrajectoryBatch play_test_draws(const TrajectorySource& source,
                                                  std::size_t count) {
  TrajectorySource::TrajectoryBatch runs(source.ranges().size(), count);
  source.play(7, runs);
  return runs;
}

void check_runs_against_plain(const EnumeratedRegretCase& input, const TrajectorySource& source) {
  constexpr std::size_t kRunCount = 6;
  const auto actual = play_test_draws(source, kRunCount);
  const auto expected = play_test_draws(
      *make_plain_source(input.problem, input.strategy, input.sums, kCacheBytes), kRunCount);
  const auto ranges = source.ranges();
  for (std::size_t i = 0; i < actual.terms.size(); ++i) {
    const RegretTerms<double>& terms = actual.terms[i];
    REQUIRE(terms.regret == doctest::Approx(expected.terms[i].regret));
    REQUIRE(terms.stability == doctest::Approx(expected.terms[i].stability));
    REQUIRE(terms.movement == doctest::Approx(expected.terms[i].movement));
    if (input.strategy.fixed_eta())
      REQUIRE(terms.penalty == doctest::Approx(expected.terms[i].penalty));
    REQUIRE(widen(ranges[i / kRunCount].regret, 1e-9).contains(terms.regret));
    REQUIRE(widen(ranges[i / kRunCount].stability, 1e-9).contains(terms.stability));
  }
  CHECK(actual.initial_distances == expected.initial_distances);
}

// Losses in tenths on 9 points, with the range 1 in every round.
std::string make_equal_range_toml(const std::string& domain, std::size_t round_count) {
  std::mt19937 random(5);
  std::string rows;
  for (std::size_t round = 0; round < round_count; ++round) {
    const std::size_t lowest = random() % 9;
    rows += "[";
    for (std::size_t point = 0; point < 9; ++point) {
      const std::size_t tenths = point == lowest             ? 0
                                 : point == (lowest + 4) % 9 ? 10
                                                             : random() % 10;
      rows += fmt::format("{}.{},", tenths / 10, tenths % 10);
    }
    rows += "],";
  }
  return fmt::format("[domain]\n{}\n[losses]\ntable = [{}]\n[noise]\n", domain, rows);
}

std::string make_adaptive_toml(const std::string& formula, const std::string& noise) {
  return fmt::format(
      "[domain]\ndimension = 2\nsize = 4\nlower = 0\nupper = 3\n[losses]\nrounds = 230\n"
      "formula = '{}'\n[noise]\n{}",
      formula, noise);
}

// 150 points in 5 dimensions, around `centre`, in multiples of `unit`.
std::string make_cloud_section(double centre, double unit) {
  std::mt19937 random(8);
  std::string rows;
  for (int point = 0; point < 150; ++point) {
    rows += fmt::format("[{}", centre + unit * (point - 75));
    for (int k = 1; k < 5; ++k)
      rows += fmt::format(", {}", centre + unit * (static_cast<int>(random() % 151) - 75));
    rows += "],";
  }
  return fmt::format("points = [{}]", rows);
}

std::string make_wave_toml(const std::string& domain, const std::string& noise) {
  return fmt::format(
      "[domain]\n{}\n[losses]\nrounds = 70\nformula = 'floor(4 * sin(t * w1 + cos(t) * w2)) / "
      "10'\n[noise]\n{}",
      domain, noise);
}

}  // namespace

TEST_CASE("a leader table gives the plays of the scan of every round") {
  for (const std::string& domain :
       {std::string("dimension = 2\nsize = 13\nlower = -1\nupper = 2"),
        std::string("dimension = 6\nsize = 2\nlower = 0\nupper = 1"),
        make_cloud_section(0, 0.015625), make_cloud_section(1e7, 0.015625)}) {
    for (const char* noise :
         {"eta = 1", "eta = 0.3\ndistribution = 'gaussian'\nprecision = 'bfloat16'",
          "eta = 2\nquantile = '(1 - u)^-0.5'\n[oracle]\nprecision = 'bfloat16'",
          "eta = 1\ndistribution = 'laplace'\n[oracle]\nalpha = 0.3\nties = 'random'"}) {
      INFO(domain.substr(0, 30), noise);
      const EnumeratedRegretCase input(make_wave_toml(domain, noise), {});
      REQUIRE(can_use_leader_table(input.problem, input.strategy, kCacheBytes));
      const LeaderTable table(input.strategy, *input.problem.losses, {});
      check_runs_against_plain(input, *make_table_run_source(table, input.strategy, input.sums));
      const Trajectory run =
          simulate_trajectory(input.strategy, Adversary(input.problem, 0), 2, true);
      TablePlayer player(table, input.strategy, 2, 1);
      player.start_draw(0);
      for (std::size_t round = 70; round >= 1; --round) {
        const auto [play, next_play] = player.find_play_pair(round);
        REQUIRE(play == run.plays[round - 1]);
        REQUIRE(next_play == run.plays[round]);
      }
    }
  }
}

// Each of the 20 comparisons is beyond 5 standard errors with probability about 1e-6.
TEST_CASE("one sampled round and a thinned curve are unbiased for whole runs") {
  constexpr std::size_t kDrawCount = 3000;
  const EnumeratedRegretCase input(
      make_wave_toml("dimension = 2\nsize = 5\nlower = -1\nupper = 2", "eta = 2"), {});
  const LeaderTable table(input.strategy, *input.problem.losses, {});
  const auto expected = play_test_draws(
      *make_plain_source(input.problem, input.strategy, input.sums, kCacheBytes), kDrawCount);
  for (const SampledRoundFactory& factory :
       {make_table_round_factory(table, input.strategy),
        make_enumerated_round_factory(input.problem, input.strategy, input.sums, 0, {})}) {
    const auto source = factory({1, std::vector(10, 0.1)});
    const auto actual = play_test_draws(*source, kDrawCount);
    for (std::size_t point = 0; point < 10; ++point) {
      const Interval range = widen(source->ranges()[point].regret, 1e-9);
      double sum = 0;
      double square_sum = 0;
      bool is_in_range = true;
      for (std::size_t i = point * kDrawCount; i < (point + 1) * kDrawCount; ++i) {
        const double difference = actual.terms[i].regret - expected.terms[i].regret;
        sum += difference;
        square_sum += difference * difference;
        is_in_range &= range.contains(actual.terms[i].regret);
      }
      CHECK(std::abs(sum) < 5 * std::sqrt(square_sum));
      CHECK(is_in_range);
    }
  }
}

TEST_CASE("a batch of losses has the Lipschitz constant of each loss") {
  const EnumeratedRegretCase input(make_wave_toml(make_cloud_section(0, 0.01), "eta = 1"), {});
  const Domain& domain = *input.problem.domain;
  std::mt19937 random(2);
  Matrix losses{40, domain.size(), {}};
  for (std::size_t row = 0; row < losses.rows; ++row) {
    const double scale = std::pow(1000.0, static_cast<double>(row % 7) - 3);
    for (PointIndex point = 0; point < domain.size(); ++point) {
      const std::array values = {domain.at(point, row % 5) - domain.at(point, 1) / 3,
                                 static_cast<double>(random() % 3), 1.0,
                                 1e6 + std::sin(static_cast<double>(row) * domain.at(point, 2))};
      losses.values.push_back(scale * values[row % 4]);
    }
  }
  const std::vector<Interval> slopes =
      find_loss_slopes(domain, losses).value_or(std::vector<Interval>());
  REQUIRE(slopes.size() == losses.rows);
  for (std::size_t row = 0; row < losses.rows; ++row)
    CHECK(slopes[row] == lipschitz(domain, losses.row(row), Norm::kL1).constant);
  losses.values[0] = 1e300;
  CHECK(!find_loss_slopes(domain, losses));
}

// With equal ranges and as many strata as rounds, each round is sampled once, with weight 1.
TEST_CASE("sampling every round of a list of points gives the terms of the whole run") {
  constexpr std::size_t kRounds = 47;
  for (const char* domain : {"dimension = 2\nsize = 3\nlower = 0\nupper = 1", "simplex = 9"}) {
    for (const char* noise :
         {"eta = 1", "eta = '3 / sqrt(t)'", "eta = 2\nquantile = '(1 - u)^-0.5'",
          "eta = 0.5\nprecision = 'bfloat16'", "eta = 1\n[oracle]\nalpha = 0.3\nties = 'random'",
          "eta = 1\n[oracle]\nalpha = 5", "eta = 1\n[oracle]\nprecision = 'bfloat16'",
          "eta = 1\ndistribution = 'discrete'\nvalues = [0, 0.1, 0.3]\n[oracle]\nties = 'last'"}) {
      for (const LearnerKind kind : {LearnerKind::kFtpl, LearnerKind::kOptimistic}) {
        INFO(domain, noise, get_learner_definition(kind).name);
        const EnumeratedRegretCase input(make_equal_range_toml(domain, kRounds) + noise, {kind});
        const double cache_bytes = kind == LearnerKind::kFtpl ? 0 : kCacheBytes;
        check_runs_against_plain(
            input, *make_enumerated_round_factory(input.problem, input.strategy, input.sums,
                                                  cache_bytes, {})({kRounds}));
        if (!can_use_leader_table(input.problem, input.strategy, kCacheBytes)) continue;
        const LeaderTable table(input.strategy, *input.problem.losses, {});
        if (const auto factory = make_table_round_factory(table, input.strategy))
          check_runs_against_plain(input, *factory({kRounds}));
      }
    }
  }
}

// The loss is 2 w1 - 1 times a slope, so the play is 1 with probability exp(-2 eta L_t) while L_t
// is nonnegative. The false-alarm rate is 2e-7.
TEST_CASE("a long horizon is sampled by rounds, and covers the closed form" *
          doctest::test_suite("many draws")) {
  constexpr std::size_t kRounds = 300'000;
  constexpr double kEta = 1e-4;
  for (const bool is_fresh : {false, true}) {
    const EnumeratedRegretCase input(
        fmt::format("[domain]\npoints = [-1, 1]\n[losses]\nrounds = {}\nformula = '(mod(t, 3) == 0 "
                    "? -1 : 1) * w1'\n[noise]\neta = {}",
                    kRounds, kEta),
        {LearnerKind::kFtpl, is_fresh});
    double regret = 0;
    double movement = 0;
    double total = 0;
    for (std::size_t round = 1; round <= kRounds; ++round) {
      const double slope = round % 3 == 0 ? -1 : 1;
      const double before = std::exp(-kEta * total);
      total += slope;
      const double after = std::exp(-kEta * total);
      regret += 2 * slope * before;
      movement += 2 * (is_fresh ? before + after - 2 * before * after : std::abs(before - after));
    }
    const auto model = make_regret_model(input.problem);
    RegretOptions options;
    options.target.relative_error = 0.05;
    options.error_probability = 1e-7;
    const Regret actual = sample_regret(*model, input.strategy, input.sums, options);
    CHECK(actual.method == RegretMethod::kSampledRounds);
    CHECK(actual.converged);
    CHECK(actual.curve.back().regret.interval().contains(regret));
    CHECK(actual.curve.back().movement.interval().contains(movement));
  }
}

TEST_CASE(
    "skipping spans of an adaptive loss gives the terms of the whole run, at any cache size") {
  for (const char* formula :
       {"sin(t) * w1 + (w2 - 1.3 - cos(2 * t))^2 / 4 + 0.05 * (abs(w1 - prev1) + abs(w2 - prev2))",
        "(w1 - 1)^2 + (2 * prev2 - 3) * w2", "1000000 + mod(t, 3) * w1 - (w1 != prev1) - w2"}) {
    for (const char* noise :
         {"eta = 0.1", "eta = 0.7\ndistribution = 'gaussian'\nprecision = 'float32'"}) {
      INFO(formula, noise);
      const EnumeratedRegretCase input(make_adaptive_toml(formula, noise), {});
      std::vector<double> regrets;
      for (const double cache_bytes : {kCacheBytes, 40'000.0, 0.0}) {
        const auto source =
            make_adaptive_span_source(input.problem, input.strategy, input.sums, cache_bytes);
        REQUIRE(source != nullptr);
        if (regrets.empty()) check_runs_against_plain(input, *source);
        regrets.push_back(play_test_draws(*source, 3).terms.back().regret);
        CHECK(regrets.back() == regrets.front());
      }
    }
  }
}

// Under Gumbel noise the play follows exponential weights. Each count is beyond 5.5 standard
// deviations with probability below 1e-5.
TEST_CASE("noise that is drawn in descending order gives the plays of exponential weights") {
  constexpr std::size_t kRounds = 4000;
  // With the greater rate the learner goes back to drawing whole vectors.
  for (const double eta : {1.0, 9.0}) {
    const EnumeratedRegretCase input(
        fmt::format("[domain]\nsimplex = 256\n[losses]\nrounds = {}\nformula = '1 - w1 - w2 / 2'\n"
                    "[noise]\ndistribution = 'gumbel'\neta = {}",
                    2, eta),
        {LearnerKind::kFtpl, true});
    const Strategy strategy(input.problem, {LearnerKind::kFtpl, true}, kRounds + 4, 1);
    REQUIRE(DescendingNoise::is_applicable(strategy));
    const Adversary adversary(input.problem, kCacheBytes);
    const auto evaluate = [&](std::size_t key, std::span<double> values) {
      input.problem.losses->evaluate(1, 0, values);
      for (double& value : values) value *= key == 0 ? 3 / std::sqrt(eta) : 0;
    };
    const LossRows rows(256, 2, evaluate, adversary.rows().get_exact(), {}, kCacheBytes);
    Learner learner(strategy, rows, 0);
    learner.play();
    learner.observe(0);
    std::vector<double> counts(3);
    for (std::size_t round = 0; round < kRounds; ++round) {
      ++counts[std::min<std::size_t>(learner.play(), 2)];
      learner.observe(1);
    }
    const std::array weights = {std::exp(3 * std::sqrt(eta)), std::exp(1.5 * std::sqrt(eta)),
                                254.0};
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const double probability = weights.at(i) / (weights[0] + weights[1] + weights[2]);
      CHECK(std::abs(counts[i] - kRounds * probability) <
            5.5 * std::sqrt(kRounds * probability * (1 - probability)));
    }
  }
}

TEST_CASE("an adaptive loss with frequent ties is left to the scan of every round") {
  const EnumeratedRegretCase input(
      make_adaptive_toml("(2 * prev2 - 3) * w2",
                         "eta = 1\ndistribution = 'discrete'\nvalues = [0, 1]"),
      {});
  CHECK(
      make_regret_model(input.problem)->make_source(input.strategy, input.sums, {}, {})->method() ==
      RegretMethod::kPlain);
}

}  // namespace ftpl
