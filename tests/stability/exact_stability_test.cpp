#include "stability/exact/exact_stability.h"

#include <doctest/doctest.h>

#include <array>
#include <numbers>

#include "base/error.h"
#include "model/load.h"
#include "oracle/enumerated/enumerated_problem.h"
#include "runtime/parallel.h"
#include "small_problems.h"

namespace ftpl::testing {
namespace {

const std::array<std::string, 5> kDensities{"exponential", "uniform", "laplace", "gaussian",
                                            "gumbel"};

Stability integrate_exactly(const SmallProblem& small, double eta, Measure measure = Measure::kL1) {
  Stability found = compute_exact_stability(small.problem, small.oracles, {eta, eta}, measure);
  CHECK(found.method == "exact");
  return found;
}

// `expected_error` is the relative error of `expected`.
void check_nine_digits(const Estimate& found, double expected, double expected_error = 1e-13) {
  INFO(fmt::format("found [{}, {}], expected {}", found.lower, found.upper, expected));
  CHECK(found.lower <= expected + expected_error * std::abs(expected));
  CHECK(found.upper >= expected - expected_error * std::abs(expected));
  CHECK(found.half_width() <= 5e-10 * std::abs(expected) + 1e-300);
}

// Reference implementation: for each pair of points, clips a square by every other point's
// half-plane in rational arithmetic, and integrates along the boundary by Green's theorem with 150
// digits.
using Precise = boost::multiprecision::number<boost::multiprecision::gmp_float<150>,
                                              boost::multiprecision::et_off>;
using RationalPolygon = std::vector<std::array<Rational, 2>>;

RationalPolygon clip_polygon(const RationalPolygon& polygon, const Rational& a, const Rational& b,
                             const Rational& c) {
  RationalPolygon kept;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const auto& p = polygon[i];
    const auto& q = polygon[(i + 1) % polygon.size()];
    const Rational value_at_p = a * p[0] + b * p[1] - c;
    const Rational value_at_q = a * q[0] + b * q[1] - c;
    if (value_at_p <= 0) kept.push_back(p);
    if (value_at_p.sign() * value_at_q.sign() >= 0) continue;
    const Rational fraction = value_at_p / (value_at_p - value_at_q);
    kept.push_back({p[0] + fraction * (q[0] - p[0]), p[1] + fraction * (q[1] - p[1])});
  }
  return kept;
}

// Integrates 1 if `is_uniform`, and otherwise exp(-x_sign x - y_sign y), over the polygon.
Precise integrate_over_polygon(const RationalPolygon& polygon, bool is_uniform, int x_sign,
                               int y_sign) {
  Rational area;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const auto& q = polygon[(i + 1) % polygon.size()];
    area += (polygon[i][0] * q[1] - polygon[i][1] * q[0]) / 2;
  }
  if (is_uniform || area == 0) return Precise(area);
  Precise sum = 0;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const auto& p = polygon[i];
    const auto& q = polygon[(i + 1) % polygon.size()];
    const Rational u = x_sign * p[0] + y_sign * p[1];
    const Rational v = x_sign * q[0] + y_sign * q[1];
    const Precise mean =
        u == v ? exp(-Precise(u)) : (exp(-Precise(u)) - exp(-Precise(v))) / Precise(v - u);
    sum -= x_sign * Precise(q[1] - p[1]) * mean;
  }
  return sum;
}

double coordinate_or_zero(const SmallProblem& small, std::size_t point, std::size_t k) {
  return k < small.points[point].size() ? small.points[point][k] : 0;
}

RationalPolygon clip_to_power_cell(RationalPolygon polygon, const SmallProblem& small,
                                   std::size_t round, double eta, std::size_t own) {
  for (std::size_t other = 0; other < small.points.size() && !polygon.empty(); ++other) {
    const auto step = [&](std::size_t k) {
      return Rational(coordinate_or_zero(small, other, k)) -
             Rational(coordinate_or_zero(small, own, k));
    };
    polygon = clip_polygon(polygon, step(0), step(1),
                           Rational(eta) * (small.get_cumulative_loss(round, other) -
                                            small.get_cumulative_loss(round, own)));
  }
  return polygon;
}

// The l1, l2, linf, loss and switch measures, and then each coordinate.
std::array<Precise, 7> compute_reference_stability(const SmallProblem& small, Rates rates) {
  const std::string distribution = small.problem.noise.law->name();
  const int side_length = distribution == "uniform" ? 1 : 900;
  std::array<Precise, 7> sums;
  for (int quadrant = 0; quadrant < (distribution == "laplace" ? 4 : 1); ++quadrant) {
    const int x = quadrant % 2 == 0 ? 0 : -side_length;
    const int y = quadrant < 2 ? 0 : -side_length;
    const RationalPolygon square{
        {x, y}, {x + side_length, y}, {x + side_length, y + side_length}, {x, y + side_length}};
    for (std::size_t p = 0; p < small.points.size(); ++p) {
      const RationalPolygon cell = clip_to_power_cell(square, small, 0, rates.before, p);
      for (std::size_t q = 0; q < small.points.size(); ++q) {
        if (p == q) continue;
        const Precise mass =
            integrate_over_polygon(clip_to_power_cell(cell, small, 1, rates.after, q),
                                   distribution == "uniform", x < 0 ? -1 : 1, y < 0 ? -1 : 1) /
            (distribution == "laplace" ? 4 : 1);
        const auto move = [&](std::size_t k) {
          return abs(Precise(coordinate_or_zero(small, p, k)) - coordinate_or_zero(small, q, k));
        };
        const std::array<Precise, 7> costs{move(0) + move(1),
                                           sqrt(move(0) * move(0) + move(1) * move(1)),
                                           std::max(move(0), move(1)),
                                           Precise(small.losses.back()[p]) - small.losses.back()[q],
                                           1,
                                           move(0),
                                           move(1)};
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += costs[i] * mass;
      }
    }
  }
  return sums;
}

void check_against_reference(const SmallProblem& small, Rates rates) {
  const auto expected = compute_reference_stability(small, rates);
  for (const Measure measure :
       {Measure::kL1, Measure::kL2, Measure::kLinf, Measure::kLoss, Measure::kSwitch}) {
    const Stability found = compute_exact_stability(small.problem, small.oracles, rates, measure);
    CHECK(found.method == "exact");
    const auto total = static_cast<double>(expected[static_cast<std::size_t>(measure)]);
    if (measure == Measure::kLoss && !rates.fixed()) {
      // The terms of the loss measure have both signs, and may cancel.
      CHECK(found.total.lower <= total + 1e-100);
      CHECK(found.total.upper >= total - 1e-100);
      CHECK(found.total.half_width() <= 1e-8);
    } else {
      check_nine_digits(found.total, total, 1e-15);
      CHECK(found.converged);
    }
    for (std::size_t k = 0; k < found.coordinates.size(); ++k) {
      check_nine_digits(found.coordinates[k], static_cast<double>(expected[5 + k]), 1e-15);
    }
  }
}

// P(from < Z <= from + width), by Simpson's rule on the density.
double integrate_by_simpson(const std::string& distribution, double from, double width) {
  const auto density = [&](double z) {
    if (distribution == "gaussian") return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
    if (distribution == "gumbel") return std::exp(-z - std::exp(-z));
    return std::exp(-std::abs(z)) / (distribution == "laplace" ? 2 : 1);
  };
  constexpr int kSteps = 40000;
  long double sum = 0;
  for (int i = 0; i <= kSteps; ++i) {
    sum += (i % kSteps == 0 ? 1 : 2 + 2 * (i % 2)) * density(from + width * i / kSteps);
  }
  return static_cast<double>(sum * width / (3 * kSteps));
}

Stability integrate_case_file(const std::string& name, std::size_t round,
                              const std::string& distribution = "exponential") {
  Problem problem = load_problem(FTPL_SOURCE_DIR "/tests/cases/" + name + ".toml");
  problem.noise.law = find_continuous_distribution(distribution);
  const RoundOracles oracles =
      make_oracles(problem, RoundCursor(problem.domain, problem.losses).advance_to(round));
  return compute_exact_stability(problem, oracles, get_rates(problem, round), Measure::kL1);
}

TEST_CASE("exact integration reproduces the reference values of the case files") {
  constexpr double kTwelveDigits = 5e-12;
  const Stability holed = integrate_case_file("holed-2d", 3);
  check_nine_digits(holed.total, 0.455143591811, kTwelveDigits);
  check_nine_digits(holed.coordinates[0], 0.299273380251, kTwelveDigits);
  check_nine_digits(holed.coordinates[1], 0.15587021156, kTwelveDigits);
  CHECK(holed.method == "exact");
  CHECK(holed.enclosure == holed.total.interval());
  check_nine_digits(integrate_case_file("cancelling-sum", 4).total, std::exp(-1) - std::exp(-2));
  check_nine_digits(integrate_case_file("two-points", 1).total, -std::expm1(-2));
  check_nine_digits(integrate_case_file("two-points", 2).total, std::exp(-2) - std::exp(-8));
  const std::array rugged{0.436187572235, 0.525, 0.256239426551, 0.234037460765, 0.222827884215};
  for (std::size_t i = 0; i < rugged.size(); ++i) {
    check_nine_digits(integrate_case_file("rugged-1d", 4, kDensities[i]).total, rugged[i],
                      kTwelveDigits);
  }
}

TEST_CASE("exact integration agrees with pairwise polygon clipping in rational arithmetic") {
  for (unsigned seed = 0; seed < 168; ++seed) {
    const std::size_t d = seed < 42 ? 1 : 2;
    const SmallProblem small = make_degenerate_problem(seed, d, 9, kDensities[seed / 6 % 3]);
    const double eta = std::array{0.5, 0.3, 1e-9, 1.0, 40.0, 0.125, 0.01}[seed % 7];
    INFO("seed ", seed);
    check_against_reference(small, {eta, seed % 5 == 0 ? 0.75 * eta : eta});
  }
}

TEST_CASE("exact integration keeps nine digits at extreme scales") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const SmallProblem plain = make_degenerate_problem(seed, 1 + seed / 6, 7, kDensities[seed % 5]);
    const Estimate expected = integrate_exactly(plain, 0.5).total;
    for (const auto& [length, loss] :
         {std::pair{480, 350}, {-900, -800}, {480, -500}, {-600, 350}}) {
      Rows points = plain.points;
      Rows losses = plain.losses;
      for (auto& row : points)
        for (double& value : row) value = std::ldexp(value, length);
      for (auto& row : losses)
        for (double& value : row) value = std::ldexp(value, loss);
      INFO("seed ", seed, " length ", length);
      const Stability found =
          integrate_exactly({points, losses, kDensities[seed % 5]}, std::ldexp(0.5, length - loss));
      const double scaled = std::ldexp(expected.estimate, length);
      if (expected.estimate > 0) check_nine_digits(found.total, scaled, 2e-10);
    }
  }
}

TEST_CASE("exact integration keeps nine digits for thin regions in the bulk and in both tails") {
  for (const std::string distribution : {"exponential", "laplace", "gaussian", "gumbel"}) {
    for (const double from : {-6.0, 0.0, 0.3, 5.0, 30.0, 500.0}) {
      if ((distribution == "exponential" && from < 0) || (distribution == "gaussian" && from > 30))
        continue;
      for (const double width : {1e-30, 1e-9, 1e-3, 0.02}) {
        INFO(distribution, " from ", from, " width ", width);
        const double expected = integrate_by_simpson(distribution, from, width);
        const Rows losses{{0, from}, {0, width}};
        check_nine_digits(integrate_exactly({{{0}, {1}}, losses, distribution}, 1).total, expected,
                          1e-12);
        check_nine_digits(integrate_exactly({{{7, 0}, {7, 1}}, losses, distribution}, 1).total,
                          expected, 1e-12);
      }
    }
  }
}

TEST_CASE("quadrature gives the closed forms for a slanted boundary") {
  for (const double from : {-20.0, -1.5, 0.0, 4.0, 25.0}) {
    for (const double width : {1e-12, 0.25, 3.0}) {
      INFO("from ", from, " width ", width);
      // 3 Z_1 + 4 Z_2 is five times a gaussian, and the difference of two gumbels is logistic.
      const SmallProblem gaussian({{0, 0}, {3, 4}}, {{0, 5 * from}, {0, 5 * width}}, "gaussian");
      check_nine_digits(integrate_exactly(gaussian, 1, Measure::kSwitch).total,
                        integrate_by_simpson("gaussian", from, width), 1e-12);
      const SmallProblem gumbel({{1, 0}, {0, 1}}, {{0, from}, {0, width}}, "gumbel");
      const double logistic =
          std::expm1(width) / (1 + std::exp(-from)) / (1 + std::exp(from + width));
      check_nine_digits(integrate_exactly(gumbel, 1, Measure::kSwitch).total, logistic);
    }
  }
}

// Halves and quarters add without rounding, so four cells meet at every vertex.
TEST_CASE("exact integration on a separable grid matches the 1-D problems, for any thread count") {
  constexpr int kSide = 40;
  const auto loss = [](int t, std::size_t k, double w) {
    return t == 0 ? w * w / 8 - w : (k == 0 ? w / 8 : std::fmod(w, 3) / 4);
  };
  Rows points;
  Rows losses(2);
  for (int i = 0; i < kSide * kSide; ++i) {
    const auto& w = points.emplace_back(
        std::vector<double>{std::floor(i / double{kSide}), std::fmod(i, kSide)});
    for (const int t : {0, 1}) losses[t].push_back(loss(t, 0, w[0]) + loss(t, 1, w[1]));
  }
  for (const std::string& distribution : kDensities) {
    INFO(distribution);
    const SmallProblem grid(points, losses, distribution);
    const Stability found = integrate_exactly(grid, 0.3);
    for (std::size_t k = 0; k < 2; ++k) {
      Rows axis;
      Rows own(2);
      for (int i = 0; i < kSide; ++i) {
        axis.push_back({static_cast<double>(i)});
        for (const int t : {0, 1}) own[t].push_back(loss(t, k, i));
      }
      check_nine_digits(found.coordinates[k],
                        integrate_exactly({axis, own, distribution}, 0.3).total.estimate, 1e-11);
    }
    if (distribution != "exponential") continue;
    for (const int threads : {1, 3}) {
      const ThreadLimit limit(threads);
      CHECK(integrate_exactly(grid, 0.3).total == found.total);
    }
  }
}

// Each comparison has a false-alarm probability below 1e-7.
TEST_CASE("the exact stability lies in the confidence interval of plain Monte Carlo") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const SmallProblem small =
        make_degenerate_problem(seed, seed < 5 ? 1 : 2, 300, kDensities[seed % 5]);
    const Rates rates{0.7, seed % 2 == 0 ? 0.7 : 0.5};
    StabilityOptions options;
    options.method = Method::kPlain;
    options.target.draws = 20000;
    options.total_error_probability = 1e-7;
    const Stability drawn = estimate_stability(
        small.problem, EnumeratedRoundOracle(small.problem, small.oracles), rates, options);
    const Stability found =
        compute_exact_stability(small.problem, small.oracles, rates, Measure::kL1);
    INFO("seed ", seed);
    CHECK(found.method == "exact");
    CHECK(drawn.method == "plain");
    CHECK(found.converged);
    CHECK(drawn.total.interval().contains(found.total.estimate));
  }
}

TEST_CASE("a constant leader has stability exactly zero") {
  CHECK(integrate_exactly({{{0, 0}, {1, 0}, {0, 1}}, {{0, 2, 1}, {5, 5, 5}}}, 0.1).total ==
        Estimate{});
  CHECK(integrate_exactly({{{0}, {1}, {2}}, {{0, 9, 1}, {0, 1, 0}}}, 0.1).total == Estimate{});
  CHECK(integrate_exactly({{{0, 0}, {1, 0}, {0, 1}}, {{9, 0, 0}, {1, 0, 0}}}, 0.1).total ==
        Estimate{});
  CHECK(integrate_exactly({{{3, 4}}, {{1}}}, 0.1).total == Estimate{});
}

TEST_CASE("check_exact_applicable names the unsupported feature") {
  SmallProblem small({{0, 0}, {1, 1}}, {{0, 1}});
  CHECK(!check_exact_applicable(small.problem));
  const auto reason_contains = [](const Problem& problem, const std::string& word) {
    return check_exact_applicable(problem).value_or("").contains(word);
  };
  CHECK(reason_contains(SmallProblem({{0, 0, 0}, {1, 1, 1}}, {{0, 1}}).problem, "d = 3"));
  small.problem.oracle.alpha = 0.1;
  CHECK(reason_contains(small.problem, "exact oracle"));
  small.problem.noise.precision = Precision::kFloat16;
  CHECK(reason_contains(small.problem, "rounds it"));
  CHECK_THROWS_AS(integrate_exactly(small, 1), InputError);
}

}  // namespace
}  // namespace ftpl::testing
