// Compares self-play in bilinear games on structured domains with that on the lists of their
// points.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "io/config_node.h"
#include "learning/game/self_play.h"

namespace ftpl {
namespace {

const char* const kPathsAgainstSubsets = R"(
[x]
paths = [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]]
source = 0
target = 3
[y]
simplex = 5
choose = 2
[game]
formula = "7 + sum((1 + k / 10) * x[k] * y[k] - 0.1 * y[k] * k for k in 1:d) + 0.3 * x3"
)";

const char* const kGridAgainstPoints = R"(
[x]
dimension = 3
lower = -0.2
upper = 0.4
size = 3
[y]
points = [[0.1, -1], [-0.3, 0.5], [1, 0.2], [0, 0]]
[game]
matrix = [[0.1, -0.7], [-0.3, 0.2], [0.5, 0.4]]
)";

const char* const kRankingAgainstKnapsack = R"(
[x]
ranking = 3
[y]
knapsack = [2, 3, 1, 2]
capacity = 4
[game]
matrix = [[1, -2, 0, 1], [-1, 0.5, 2, 0], [0, 1, -2, -0.5]]
)";

struct RoutedGame {
  RoutedGame(const std::string& toml, Route route, LearnerKind kind, std::uint64_t seed = 1)
      : game(read_game(ConfigNode::parse(toml, "test", {}), route)),
        play(make_self_play(game, make_player_strategies(game, kind, seed), true)) {
    REQUIRE(game.is_structured() == (route == Route::kStructured));
  }

  Game game;
  std::unique_ptr<SelfPlay> play;
};

void check_same_self_play(const std::string& toml, LearnerKind kind) {
  INFO(toml, get_learner_definition(kind).name);
  const RoutedGame listed(toml, Route::kEnumerated, kind);
  const RoutedGame structured(toml, Route::kStructured, kind);
  const Equilibrium expected = listed.play->equilibrium(3);
  const Equilibrium actual = structured.play->equilibrium(3);
  std::vector<double> drawn_gaps(2 * structured.play->ranges().size());
  structured.play->draw(2, 2, drawn_gaps);
  for (std::size_t point = 0; point < expected.gaps.size(); ++point) {
    const double gap = to_estimate(expected.gaps[point]).estimate;
    CHECK(actual.gaps[point].contains(gap));
    CHECK(actual.gaps[point].width() < 1e-9);
    CHECK(drawn_gaps[2 * (expected.gaps.size() - 1 - point) + 1] == doctest::Approx(gap));
    CHECK(actual.values[point].lower == doctest::Approx(expected.values[point].lower));
    CHECK(actual.values[point].upper == doctest::Approx(expected.values[point].upper));
  }
  for (std::size_t side = 0; side < 2; ++side) {
    const Domain& domain = *listed.game.players[side].domain;
    CHECK(actual.strategies[side].support.size() == expected.strategies[side].support.size());
    for (std::size_t k = 0; k < domain.dimension(); ++k) {
      double mean = 0;
      for (std::size_t point = 0; point < domain.size(); ++point)
        mean += expected.strategies[side].probabilities[point] * domain.at(point, k);
      CHECK(actual.strategies[side].mean[k] == doctest::Approx(mean));
    }
    const RowConstants& bracket = structured.play->constants(side);
    const RowConstants& constants = listed.play->constants(side);
    CHECK(widen(bracket.range, 1e-12).contains(constants.range.upper));
    CHECK(widen(bracket.lipschitz, 1e-12).contains(constants.lipschitz.upper));
    CHECK(std::abs(bracket.magnitude - constants.magnitude) <= bracket.magnitude_error + 1e-12);
  }
}

}  // namespace

TEST_CASE("a bilinear game has the gaps, values and strategies of the enumerated game") {
  const std::string tied_noise =
      "[noise]\ndistribution = 'discrete'\nvalues = [0, 1]\nweights = [1, 1]\neta = 10\n";
  for (const char* definition :
       {kPathsAgainstSubsets, kGridAgainstPoints, kRankingAgainstKnapsack}) {
    const std::string toml = fmt::format("{}rounds = 24\n", definition);
    check_same_self_play(toml + "[noise]\neta = '2 / sqrt(t)'", LearnerKind::kFtpl);
    check_same_self_play(toml + tied_noise + "[oracle]\nties = 'sticky'", LearnerKind::kOptimistic);
    check_same_self_play(toml + "[oracle]\nties = 'random'", LearnerKind::kFtl);
    check_same_self_play(toml + "[oracle]\nties = 'last'", LearnerKind::kBestResponse);
  }
}

// Each seed misses with probability at most 0.101, so more than 14 of 40 do with probability 5e-6.
TEST_CASE("the mean gap of a bilinear game covers that of the enumerated game over many seeds" *
          doctest::test_suite("many draws")) {
  const std::string toml = fmt::format("{}rounds = 6\n[noise]\neta = 1", kRankingAgainstKnapsack);
  const auto estimate_gap = [&](Route route, std::uint64_t seed, double relative_error,
                                double error_probability) {
    const RoutedGame routed(toml, route, LearnerKind::kFtpl, seed);
    RunPlan plan;
    plan.target.relative_error = relative_error;
    plan.error_probability.assign(routed.play->ranges().size(), error_probability);
    return run(*routed.play, plan).means[0];
  };
  const Estimate reference = estimate_gap(Route::kEnumerated, 1000, 0.02, 1e-6);
  int miss_count = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Estimate gap = estimate_gap(Route::kStructured, seed, 0.1, 0.1);
    REQUIRE(gap.half_width() <= 0.1 * gap.estimate);
    miss_count += gap.lower <= reference.upper && reference.lower <= gap.upper ? 0 : 1;
  }
  CHECK(miss_count <= 14);
}

TEST_CASE("a game too large to list encloses its value, at any scale of the payoff") {
  // Hide and seek: uniform play on both sides has 4 * 10 / 40 hits.
  const auto play = [](double scale) {
    const std::string toml = fmt::format(
        "[x]\nsimplex = 40\nchoose = 4\n[y]\nsimplex = 40\nchoose = 10\n[game]\nrounds = 300\n"
        "formula = '{} * sum(x[k] * y[k] for k in 1:d)'",
        scale);
    const Game game = parse_game(toml);
    REQUIRE(game.is_structured());
    return make_self_play(game, make_player_strategies(game, LearnerKind::kFtpl, 1), true)
        ->equilibrium(0);
  };
  const Equilibrium equilibrium = play(1);
  CHECK(equilibrium.values.back().contains(1));
  CHECK(equilibrium.gaps.back().upper < equilibrium.gaps.front().lower / 2);
  CHECK(play(1024).strategies[0].mean == equilibrium.strategies[0].mean);
}

TEST_CASE(
    "a payoff that is not bilinear is listed if it fits, and otherwise refused with the term") {
  const auto parse = [](int dimension, const char* payoff) {
    return parse_game(
        fmt::format("[x]\nsimplex = {0}\nchoose = 5\n[y]\nranking = {0}\n[game]\nrounds = 5\n{1}",
                    dimension, payoff));
  };
  CHECK_FALSE(parse(9, "formula = 'x1 * y2 + x2 * y1^2'").is_structured());
  CHECK(parse(9, "formula = 'x1 * y2 + x2 * y1'").is_structured());
  CHECK_THROWS_WITH_AS(parse(50, "formula = 'x1 * y2 + x2 * y1^2'"),
                       doctest::Contains("the coefficient of x2 is not affine in y"), InputError);
  CHECK_THROWS_WITH_AS(parse(6, "matrix = [[1, 2], [3, 4]]"),
                       doctest::Contains("found 2 rows of 2"), InputError);
}

}  // namespace ftpl
