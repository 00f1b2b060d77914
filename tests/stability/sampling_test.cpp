#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "last_round.h"
#include "model/load.h"
#include "runtime/parallel.h"
#include "stability/exact/exact_stability.h"
#include "stability/stability.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

LastRound load_case(const std::string& name) {
  return LastRound(load_problem(FTPL_SOURCE_DIR "/tests/cases/" + name + ".toml"));
}

TEST_CASE("the intervals of lines and plain Monte Carlo contain the reference values") {
  const std::vector<std::pair<std::string, double>> cases = {
      {"cancelling-sum", 0.232544157935}, {"diagonal-8d", 0.0953473321115},
      {"gumbel-simplex", 0.36791595983},  {"holed-2d", 0.455143591811},
      {"rare-move", 8.12011698748e-05},   {"two-points", 0.134999820609}};
  for (const auto& expected_value : cases) {
    CAPTURE(expected_value.first);
    const LastRound round = load_case(expected_value.first);
    const Stability lines = round.estimate_by("lines", make_strict_options(40000));
    CHECK(lines.total.lower <= expected_value.second * (1 + 1e-10));
    CHECK(lines.total.upper >= expected_value.second * (1 - 1e-10));
    CHECK(lines.total.half_width() < 0.1 * expected_value.second);
    const Stability plain = round.estimate_by("plain", make_strict_options(1000, Method::kPlain));
    CHECK(plain.total.interval().contains(expected_value.second));
  }
}

TEST_CASE("auto agrees with exact integration and plain Monte Carlo on random problems") {
  const std::vector<std::string> distributions = {"exponential", "gaussian", "laplace", "gumbel",
                                                  "uniform"};
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    const LastRound round(make_perturbed_quadratic_problem(
        1 + seed / 5, seed, distributions[seed % 5], seed % 3 == 0 ? "0.7 / sqrt(t)" : "0.5"));
    StabilityOptions options = make_strict_options(20000);
    options.measure = seed % 4 == 3 ? static_cast<Measure>(1 + seed / 4 % 4) : Measure::kL1;
    const Stability automatic = round.estimate(options);
    options.method = check_exact_applicable(round.problem) ? Method::kPlain : Method::kExact;
    check_agreement(automatic, round.estimate_by(
                                   options.method == Method::kPlain ? "plain" : "exact", options));
  }
}

// Each coordinate of a linear loss on the cube is its own two-point problem.
TEST_CASE("lines reproduce the closed form on the vertices of a 10-dimensional cube") {
  constexpr std::size_t kDimension = 10;
  Problem problem;
  problem.domain = std::make_shared<Domain>(Domain::grid({kDimension, {0, 1}}));
  Matrix table{2, 1024, std::vector<double>(2048)};
  std::vector<double> moves;
  for (std::size_t k = 0; k < kDimension; ++k) {
    const std::array<double, 2> slopes = {0.25 * static_cast<double>(k + 1),
                                          k % 3 == 0 ? -0.125 : 0.25};
    for (std::size_t i = 0; i < 2048; ++i)
      table.values[i] += slopes[i / 1024] * problem.domain->at(i % 1024, k);
    moves.push_back(std::abs(std::exp(-slopes[0]) - std::exp(-slopes[0] - slopes[1])));
  }
  problem.losses = make_table_losses(table);
  problem.noise.eta = Formula("1", {"t", "T", "d"});
  const Stability lines = LastRound(problem).estimate_by("lines", make_strict_options(2000));
  for (std::size_t k = 0; k < kDimension; ++k) {
    CHECK(std::abs(lines.coordinates[k].estimate / moves[k] - 1) < 1e-9);
  }
}

TEST_CASE("lines agree with plain Monte Carlo on dense grids and point clouds") {
  for (const std::uint64_t seed : {0, 1}) {
    const LastRound round(make_perturbed_quadratic_problem(7, seed, "gaussian", "0.5", 600));
    check_agreement(round.estimate_by("lines", make_strict_options(8000)),
                    round.estimate_by("plain", make_strict_options(60000, Method::kPlain)));
  }
}

TEST_CASE("lines need under three times the draws for displacements 10^6 times rarer") {
  const auto scaled = [](double factor) {
    Problem problem;
    problem.domain = std::make_shared<Domain>(Matrix{2, 3, {0, 0, 0, 1, 1, 1}});
    problem.losses = make_table_losses({2, 2, {0, 2 * factor, 0, 0.01}});
    problem.noise.eta = Formula(std::to_string(1 / factor), {"t", "T", "d"});
    return LastRound(problem).estimate_by("lines", {});
  };
  const Stability rare = scaled(1e6);
  // The sum of three exponentials has density 2 exp(-2) at 2. The false-alarm probability is 0.025.
  CHECK(rare.total.interval().contains(3 * 2 * std::exp(-2) * 0.01 / 1e6));
  CHECK(rare.converged);
  CHECK(rare.draws < 3 * scaled(1).draws);
}

// At a true miss rate of 0.2, more than 48 misses in 150 has probability below 3e-4.
TEST_CASE("auto covers over many seeds when it stops early") {
  const LastRound round = load_case("rare-move");
  StabilityOptions options;
  options.target.relative_error = 0.1;
  options.total_error_probability = 0.2;
  int misses = 0;
  for (options.seed = 0; options.seed < 150; ++options.seed) {
    misses +=
        static_cast<int>(!round.estimate(options).total.interval().contains(8.12011698748e-05));
  }
  CHECK(misses <= 48);
}

TEST_CASE("neither threads nor the vector width change a result") {
  const LastRound round(make_perturbed_quadratic_problem(4, 1, "exponential", "0.5"));
  for (const Method method : {Method::kAuto, Method::kPlain}) {
    StabilityOptions options;
    options.method = method;
    options.target.relative_error = 0.05;
    const Stability expected = round.estimate(options);
    const auto check_same = [&] {
      const Stability again = LastRound(round.problem).estimate(options);
      CHECK(again.total == expected.total);
      CHECK(again.coordinates == expected.coordinates);
    };
    for_each_simd_target(check_same);
    for (const int threads : {1, 3}) {
      const ThreadLimit limit(threads);
      check_same();
    }
  }
}

// The domain is the unit cube's vertices. Each round's loss is three slopes and a constant.
Problem make_cube_problem(const std::vector<std::array<double, 4>>& affine_losses,
                          const std::string& distribution = "exponential",
                          const std::string& eta = "1") {
  Problem problem = make_perturbed_quadratic_problem(3, 0, distribution, eta);
  problem.domain = std::make_shared<Domain>(Domain::grid(std::vector(3, std::vector{0.0, 1.0})));
  Matrix table{affine_losses.size(), 8, {}};
  for (const auto& loss : affine_losses) {
    for (PointIndex p = 0; p < 8; ++p) {
      table.values.push_back(loss[3]);
      for (std::size_t k = 0; k < 3; ++k) table.values.back() += loss[k] * problem.domain->at(p, k);
    }
  }
  problem.losses = make_table_losses(table);
  return problem;
}

TEST_CASE("a constant loss offset changes neither the selected method nor its accuracy") {
  // Coordinate 1 alone moves, where its noise is between 1 and 1.25.
  const double expected_value = std::exp(-1.0) - std::exp(-1.25);
  for (const double shared : {0.0, 1e15, -1e300}) {
    CAPTURE(shared);
    const LastRound round(make_cube_problem({{0, 0, 0, shared}, {1, 0.5, 2, 0}, {0.25, 0, 0, 0}}));
    const Stability found = round.estimate(make_strict_options(20000));
    CHECK(found.method == "lines");
    CHECK(found.total.interval().contains(expected_value));
    CHECK(found.total.half_width() < 0.05 * expected_value);
  }
}

TEST_CASE("the allowance for omitted tails does not shift the estimate") {
  // The leader moves only where a Gaussian is below -25, which has probability 3e-138.
  const LastRound round(make_cube_problem({{-26, 0, 0, 0}, {1, 0, 0, 0}}, "gaussian", "1"));
  CHECK(round.estimate(make_strict_options(1000)).total.estimate < 1e-25);
  // With zero losses, a change of eta does not change the leader.
  const LastRound constant_leader(make_cube_problem({{0, 0, 0, 0}}, "gaussian", "1 / t"));
  CHECK(constant_leader.estimate(make_strict_options(1000)).total.estimate < 1e-25);
}

TEST_CASE("nearly duplicate points do not widen the interval") {
  for (const std::uint64_t seed : {1, 3, 5, 7}) {
    CAPTURE(seed);
    Problem problem = make_perturbed_quadratic_problem(3, seed, "exponential", "2", 6);
    Matrix points{12, 3, {}};
    Matrix table{2, 12, std::vector<double>(24)};
    for (PointIndex p = 0; p < 12; ++p) {
      for (std::size_t k = 0; k < 3; ++k) {
        const double x = problem.domain->at(p / 2, k) + (p % 2 == 1 ? 0x1p-50 : 0);
        points.values.push_back(x);
        table.values[p] += x * x;
      }
      table.values[12 + p] = std::sin(7.0 * p) / 2;
    }
    problem.domain = std::make_shared<Domain>(points);
    problem.losses = make_table_losses(table);
    const LastRound round(problem);
    const Stability found = round.estimate(make_strict_options(200000));
    CHECK(found.total.half_width() < 0.03 * found.total.estimate);
    check_agreement(found, round.estimate(make_strict_options(2000, Method::kPlain)));
  }
}

TEST_CASE("auto selects exact integration for d = 1 with 30,001 points") {
  // Where L(w) = w^2 / 2 and l(w) = w / 4, the leader is sigma, and then sigma - 1 / 4.
  const LastRound line(
      parse_problem("[domain]\ndimension = 1\nlower = -1\nupper = 2\nsize = 30001\n[losses]\n"
                    "formula = 't == 1 ? w1^2 / 2 : w1 / 4'\nrounds = 2\n"
                    "[noise]\ndistribution = 'uniform'\neta = 1"));
  const Stability found = line.estimate({});
  CHECK(found.method == "exact");
  CHECK(std::abs(found.total.estimate - 0.25) < 1e-9);
}

TEST_CASE("a constant loss gives a stability of exactly zero") {
  const Stability constant_leader = load_case("never-moves").estimate({});
  CHECK(constant_leader.total == Estimate{});
  CHECK(constant_leader.converged);
}

}  // namespace
}  // namespace ftpl
