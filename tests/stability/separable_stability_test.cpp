#include "stability/exact/separable/separable_stability.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "last_round.h"
#include "stability/exact/separable/independent_norms.h"
#include "stability/exact/separable/separable_grid.h"

namespace ftpl {
namespace {

Problem parse_on_route(const std::string& toml, Route route) {
  Problem problem = parse_problem(toml, {}, {{}, {}, {}, route});
  REQUIRE(problem.is_structured() == (route == Route::kStructured));
  return problem;
}

Stability estimate_last_round(const Problem& problem, Measure measure, Method method) {
  const std::size_t round = problem.get_round_count();
  StabilityOptions options;
  options.measure = measure;
  options.method = method;
  return estimate_stability(problem, make_decision_problem(problem)->advance_to(problem, round),
                            get_rates(problem, round), options);
}

// Returns the structured route's result.
Stability check_routes_agree(const std::string& toml, Measure measure) {
  INFO(toml, "\nmeasure ", static_cast<int>(measure));
  Stability separable =
      estimate_last_round(parse_on_route(toml, Route::kStructured), measure, Method::kAuto);
  const Stability expected =
      estimate_last_round(parse_on_route(toml, Route::kEnumerated), measure, Method::kExact);
  CHECK(separable.method == "exact");
  check_agreement(separable, expected);
  CHECK(expected.total.half_width() < 1e-9);
  CHECK(separable.total.half_width() < 1e-9);
  for (const Estimate& coordinate : separable.coordinates) CHECK(coordinate.half_width() < 1e-9);
  return separable;
}

constexpr std::array kSeparableMeasures = {Measure::kL1, Measure::kLoss, Measure::kSwitch};

TEST_CASE("separable stability equals the two-dimensional integral") {
  int seed = 0;
  for (const std::string& distribution : list_continuous_distributions()) {
    for (const char* eta : {"0.3", "1 / sqrt(t)"}) {
      // The last loss moves the leader across several gaps at once.
      for (const char* formula : {"a * w1 + b * w2", "a * sin(5 * w1) + abs(w2 - b) + w1 / 3",
                                  "w1^2 / 4 + 2 * a * w1 + (w2 - b)^2"}) {
        const std::string toml = fmt::format(
            "domain = {{lower = [-1, 0.1], upper = [1, 0.7], size = [6, 3]}}\n"
            "losses = {{formula = '{}', rounds = 3, seed = {}, "
            "random = {{a = 'uniform(-0.5, 1)', b = 'uniform(0, 0.5)'}}}}\n"
            "noise = {{distribution = '{}', eta = '{}'}}",
            formula, ++seed, distribution, eta);
        check_routes_agree(toml, seed % 2 == 0 ? Measure::kL2 : Measure::kLinf);
        for (const Measure measure : kSeparableMeasures) check_routes_agree(toml, measure);
      }
    }
  }
}

TEST_CASE("separable stability equals the enumeration of discrete noise, at decimal ties too") {
  const auto make_toml = [](const char* rule, const char* eta) {
    return fmt::format(
        "domain = {{lower = [0, 0, -0.3, 2], upper = [0.3, 1, 0.3, 2], size = [4, 3, 3, 1]}}\n"
        "losses = {{formula = '0.1 * w1 + 0.2 * abs(w2 - 0.5) + w3^2 / 3 + w4', rounds = 4}}\n"
        "noise = {{distribution = 'discrete', values = [0, 0.3, 0.4, 0.8], "
        "weights = [1, 2, 3, 1], eta = '{}'}}\noracle.ties = '{}'",
        eta, rule);
  };
  for (const char* eta : {"1", "3 / t", "sqrt(2)"}) {
    for (const char* rule : {"first", "last", "lex-min", "lex-max", "random"}) {
      for (const Measure measure : kSeparableMeasures)
        check_routes_agree(make_toml(rule, eta), measure);
    }
  }
  const Stability nearest = check_routes_agree(make_toml("nearest", "1"), Measure::kL1);
  const Stability farthest = check_routes_agree(make_toml("farthest", "1"), Measure::kL1);
  CHECK(nearest.total.upper < farthest.total.lower);

  const Problem coupled = parse_on_route(make_toml("w1 - w2", "1"), Route::kStructured);
  CHECK_THROWS_WITH(estimate_last_round(coupled, Measure::kL1, Method::kExact),
                    doctest::Contains("does not act on each coordinate"));
  CHECK(estimate_last_round(coupled, Measure::kL1, Method::kAuto).method == "plain");
}

// Each coordinate falls from 2 to 0 if Z is between eta * 0.1 * (t - 1) and eta * 0.1 * t.
TEST_CASE("separable stability equals the closed form in 3000 dimensions, also in a far tail") {
  constexpr int kDimension = 3000;
  for (const double eta : {0.001, 200.0}) {
    const Problem problem = parse_on_route(
        fmt::format("domain = {{dimension = {}, lower = 0, upper = 2, size = 7}}\n"
                    "losses = {{formula = 'sum(0.1 * w[k] for k in 1:d)', rounds = 11}}\n"
                    "noise.eta = {}",
                    kDimension, eta),
        Route::kStructured);
    const double probability = -std::exp(-eta) * std::expm1(-eta / 10);
    const double switch_probability = -std::expm1(kDimension * std::log1p(-probability));
    // The number of coordinates that fall is binomial.
    double mean_root = 0;
    double binomial_term = std::exp(kDimension * std::log1p(-probability));
    for (int count = 1; count < 100; ++count) {
      binomial_term *= probability / (1 - probability) * (kDimension - count + 1) / count;
      mean_root += binomial_term * std::sqrt(count);
    }
    const std::array measures = {Measure::kL1, Measure::kLoss, Measure::kSwitch, Measure::kL2,
                                 Measure::kLinf};
    const std::array expected_totals = {2 * kDimension * probability,
                                        0.2 * kDimension * probability, switch_probability,
                                        2 * mean_root, 2 * switch_probability};
    for (std::size_t i = 0; i < measures.size(); ++i) {
      const Stability found = estimate_last_round(problem, measures[i], Method::kAuto);
      CHECK(found.converged);
      CHECK(found.total.interval().contains(expected_totals[i]));
      CHECK(found.total.half_width() < 1e-9 * expected_totals[i]);
      CHECK(found.coordinates.back().interval().contains(2 * probability));
    }
  }
}

TEST_CASE("separable stability contains the value for the input as typed") {
  // The doubles give L_3 = 0.09997559 in place of 0.1.
  const Problem problem = parse_on_route(
      "domain = {dimension = 2, lower = 0, upper = 1, size = 2}\nnoise.eta = 1\n"
      "losses.linear = [[1000000000000.1, 0], [-1e12, 0], [0.5, 0]]",
      Route::kStructured);
  const double expected = std::exp(-0.1) - std::exp(-0.6);
  for (const Measure measure : {Measure::kL1, Measure::kL2, Measure::kLinf}) {
    const Stability found = estimate_last_round(problem, measure, Method::kExact);
    CHECK(found.total.interval().contains(expected));
    CHECK(found.coordinates[0].interval().contains(expected));
    CHECK(found.total.half_width() < 0.02);
  }
}

TEST_CASE("the mean norms of independent coordinates equal their enumeration at any scale") {
  for (const double scale : {1e-200, 1.0, 1e200}) {
    const std::vector<LengthDistribution> coordinates = {
        {{1e-6 * scale, 0.5}, {3 * scale, 0.25}}, {}, {{scale, 0.125}, {3 * scale, 0.875}}};
    long double mean_l2 = 0;
    long double mean_linf = 0;
    for (const LengthAtom& a : {coordinates[0][0], coordinates[0][1], LengthAtom{0, 0.25}}) {
      for (const LengthAtom& b : coordinates[2]) {
        mean_l2 += a.probability * b.probability * std::hypot(a.length, b.length);
        mean_linf += a.probability * b.probability * std::max(a.length, b.length);
      }
    }
    const Ball l2 = enclose_mean_norm(Measure::kL2, coordinates);
    const Ball linf = enclose_mean_norm(Measure::kLinf, coordinates);
    CHECK(std::abs(l2.value - mean_l2) <= l2.error);
    CHECK(std::abs(linf.value - mean_linf) <= linf.error);
    CHECK(l2.error + linf.error < 1e-10 * scale);
  }
}

TEST_CASE("separable stability names the requirement that fails") {
  const auto get_reason = [](const std::string& toml, Measure measure = Measure::kL1) {
    const Problem problem = parse_on_route(toml + "\nnoise.eta = 1", Route::kStructured);
    const auto result = compute_separable_stability(
        problem, make_structured_round(problem.structure, 1), {1, 1}, measure);
    return result ? "" : result.error().reason;
  };
  const std::string grid = "domain = {dimension = 3, lower = 0, upper = 1, size = 3}\n";
  const std::string linear = "losses.linear = [[1, 2, 3]]";
  CHECK(get_reason(grid + linear).empty());
  CHECK(get_reason(grid + linear, Measure::kL2).empty());
  CHECK(get_reason(grid + linear + "\nnoise.distribution = 'discrete'\nnoise.values = [0, 1]",
                   Measure::kL2)
            .contains("l1, loss or switch"));
  CHECK(get_reason(grid + linear + "\nnoise.precision = 'float32'").contains("precision"));
  CHECK(get_reason(grid + "losses = {formula = 'w1 * w3', rounds = 1}").contains("w1 and w3"));
  CHECK(get_reason("domain.ranking = 3\n" + linear).contains("needs a grid"));
}

TEST_CASE("a coordinate's expected cost equals the closed form") {
  // L_2 = w^2 on {0, 1, 2} has the thresholds 1 and 3, at which the loss rises by 1 and by 3.
  const Problem problem = parse_on_route(
      "domain = {dimension = 2, lower = 0, upper = 2, size = 3}\n"
      "losses = {formula = 'w1^2 + 2 * w2', rounds = 2}",
      Route::kStructured);
  const StructuredRound round = make_structured_round(problem.structure, 2);
  const SeparableGrid grid = SeparableGrid::make(*problem.structure).value();
  const std::span<const double> loss = round.loss->get_rounded();
  Ball sum{loss[problem.structure->losses->get_layout().get_constant_index()]};
  for (std::size_t k = 0; k < 2; ++k) {
    const PlayDistribution play = grid.compute_play_distribution(
        k, round.before->get_costs().get_rounded(), 0.5, *problem.noise.law->continuous());
    sum = sum + grid.compute_expected_cost(k, loss, play);
  }
  CHECK(sum.interval().contains(std::exp(-0.5) + 3 * std::exp(-1.5) + 4 * std::exp(-1.0)));
  CHECK(sum.error < 1e-12);
}

}  // namespace
}  // namespace ftpl
