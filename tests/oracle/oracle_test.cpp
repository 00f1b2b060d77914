#include "oracle/enumerated/oracle.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <set>

#include "model/domain/shapes.h"
#include "oracle/enumerated/exact.h"
#include "oracle/ties/tie_rule.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

// An oracle's input, with its expected results by brute force in rationals.
struct OracleCase {
  std::shared_ptr<const Domain> domain;
  std::vector<std::vector<double>> losses;

  std::shared_ptr<const ExactSums> sums() const {
    auto sums = std::make_shared<ExactSums>(domain->size());
    for (const std::vector<double>& loss : losses) sums->add(loss);
    return sums;
  }

  Rational objective(PointIndex point, const std::vector<Rational>& sigma) const {
    Rational value;
    for (const std::vector<double>& loss : losses) value += Rational(loss[point]);
    for (std::size_t k = 0; k < sigma.size(); ++k)
      value -= sigma[k] * Rational(domain->at(point, k));
    return value;
  }

  std::vector<PointIndex> solve_by_brute_force(const std::vector<Rational>& sigma,
                                               const Rational& slack = 0) const {
    std::vector<Rational> values;
    for (PointIndex p = 0; p < domain->size(); ++p) values.push_back(objective(p, sigma));
    const Rational threshold = *std::ranges::min_element(values) + slack;
    std::vector<PointIndex> minimizers;
    for (PointIndex p = 0; p < values.size(); ++p) {
      if (values[p] <= threshold) minimizers.push_back(p);
    }
    return minimizers;
  }
};

std::vector<Rational> to_rationals(const std::vector<double>& values) {
  return {values.begin(), values.end()};
}

// `is_integer` selects small integers, which tie often. The scales are powers of two and preserve
// ties.
OracleCase make_random_oracle_case(std::mt19937_64& random, bool is_integer,
                                   double coordinate_scale, double loss_scale) {
  const std::size_t d = 1 + random() % 4;
  const auto number = [&] {
    return is_integer ? static_cast<double>(random() % 7) - 3 : std::normal_distribution()(random);
  };
  OracleCase oracle_case;
  if (random() % 2 == 0) {
    std::vector<std::vector<double>> axes(d);
    for (std::vector<double>& axis : axes) {
      const auto count = static_cast<std::size_t>(std::pow(260.0, 1.0 / static_cast<double>(d)));
      for (std::size_t i = 0; i < count; ++i) {
        axis.push_back((static_cast<double>(i) - 2) * coordinate_scale * (is_integer ? 1 : 0.1));
      }
    }
    oracle_case.domain = std::make_shared<Domain>(Domain::grid(axes));
  } else {
    std::set<std::vector<double>> distinct;
    for (int i = 0; i < 200; ++i) {
      std::vector<double> point(d);
      for (double& x : point) x = number() * coordinate_scale;
      distinct.insert(point);
    }
    Matrix points{distinct.size(), d, {}};
    for (const auto& point : distinct) points.values.append_range(point);
    oracle_case.domain = std::make_shared<Domain>(points);
  }
  // A quadratic term leaves many points undominated. Rows 0 and 2 are large and cancel.
  const double curvature = static_cast<double>(random() % 2);
  oracle_case.losses.assign(3, std::vector<double>(oracle_case.domain->size()));
  for (std::size_t p = 0; p < oracle_case.domain->size(); ++p) {
    oracle_case.losses[0][p] = 0x1p60 * number() * loss_scale;
    oracle_case.losses[1][p] = number();
    for (std::size_t k = 0; k < d; ++k) {
      oracle_case.losses[1][p] +=
          curvature * std::pow(oracle_case.domain->at(p, k) / coordinate_scale, 2);
    }
    oracle_case.losses[1][p] *= loss_scale;
    oracle_case.losses[2][p] = -oracle_case.losses[0][p];
  }
  if (random() % 4 == 0)
    oracle_case.losses.emplace_back(oracle_case.domain->size(), 0x1p58 * loss_scale);
  return oracle_case;
}

// Returns random or integer noise, the double nearest to a tie, and the adjacent doubles.
std::vector<std::vector<double>> make_test_noise(std::mt19937_64& random, const OracleCase& problem,
                                                 bool is_integer, bool allow_negative,
                                                 double scale) {
  const std::size_t d = problem.domain->dimension();
  std::vector<double> sigma(d);
  for (double& value : sigma) {
    value =
        is_integer ? static_cast<double>(random() % 5) : std::exponential_distribution()(random);
    value *= allow_negative && random() % 2 == 0 ? -scale : scale;
  }
  std::vector<std::vector<double>> sigmas = {sigma};
  std::vector<Rational> far = to_rationals(sigma);
  const PointIndex near_leader = problem.solve_by_brute_force(far)[0];
  far[0] += scale;
  const PointIndex far_leader = problem.solve_by_brute_force(far)[0];
  const double coordinate_difference =
      problem.domain->at(far_leader, 0) - problem.domain->at(near_leader, 0);
  if (!is_integer && coordinate_difference > 0) {
    const Rational objective_difference =
        problem.objective(near_leader, far) - problem.objective(far_leader, far);
    sigma[0] = to_double(far[0] - objective_difference / Rational(coordinate_difference));
    sigmas.push_back(sigma);
  }
  for (const double towards : {HUGE_VAL, allow_negative ? -HUGE_VAL : 0.0}) {
    sigmas.push_back(sigma);
    sigmas.back()[0] = std::nextafter(sigma[0], towards);
  }
  return sigmas;
}

TEST_CASE("the oracle agrees with brute force on random, tied and nearly tied noise") {
  std::mt19937_64 random(1);
  int tie_count = 0;
  const std::vector<std::pair<double, double>> scales = {
      {1, 1}, {1, 1}, {0x1p-500, 0x1p400}, {0x1p480, 0x1p-480}, {0x1p-20, 0x1p-1040}};
  for (std::size_t trial = 0; trial < 60; ++trial) {
    CAPTURE(trial);
    const bool is_integer = trial % 2 == 0;
    const bool allow_negative = trial % 4 < 2;
    const auto [coordinate_scale, loss_scale] = scales[trial % scales.size()];
    const OracleCase problem =
        make_random_oracle_case(random, is_integer, coordinate_scale, loss_scale);
    std::vector<std::vector<double>> sigmas;
    std::vector<std::vector<PointIndex>> expected;
    for (int repeat = 0; repeat < 3; ++repeat) {
      for (const auto& sigma : make_test_noise(random, problem, is_integer, allow_negative,
                                               loss_scale / coordinate_scale)) {
        sigmas.push_back(sigma);
        expected.push_back(problem.solve_by_brute_force(to_rationals(sigma)));
        tie_count += static_cast<int>(expected.back().size() > 1);
      }
    }
    for_each_simd_target([&] {
      const Oracle oracle(problem.domain, problem.sums(),
                          allow_negative ? NoiseRegion::kEverywhere : NoiseRegion::kNonnegative);
      for (std::size_t i = 0; i < sigmas.size(); ++i) {
        CHECK(oracle.minimizers(sigmas[i]) == expected[i]);
        PointIndex leader = 0;
        oracle.leaders(sigmas[i], {&leader, 1});
        CHECK(leader == (expected[i].size() == 1 ? expected[i][0] : Oracle::kTied));
      }
    });
  }
  CHECK(tie_count > 20);
}

TEST_CASE("find_rational_minimizers with a slack agrees with brute force") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const OracleCase problem = make_random_oracle_case(random, true, 1, 1);
    const Oracle oracle(problem.domain, problem.sums(), NoiseRegion::kNonnegative, true);
    std::vector<Rational> sigma(problem.domain->dimension());
    for (Rational& value : sigma) value = Rational(random() % 9, 3);
    const Rational slack(trial % 5, 3);
    CHECK(find_rational_minimizers(oracle, sigma, slack) ==
          problem.solve_by_brute_force(sigma, slack));
  }
}

// Integer slopes tie often. `residual` makes the losses nonlinear, and the offset `shared` forces
// rounding.
OracleCase make_nearly_linear_case(std::mt19937_64& random, std::size_t d, std::size_t ones,
                                   double residual, double shared) {
  OracleCase oracle_case{std::make_shared<Domain>(subsets(d, ones)), {}};
  oracle_case.losses.assign(3, std::vector<double>(oracle_case.domain->size()));
  for (std::size_t k = 0; k < d; ++k) {
    const auto slope = static_cast<double>(random() % 3);
    for (std::size_t p = 0; p < oracle_case.domain->size(); ++p)
      oracle_case.losses[0][p] += slope * oracle_case.domain->at(p, k);
  }
  for (double& loss : oracle_case.losses[1]) loss = residual * static_cast<double>(random() % 3);
  std::ranges::fill(oracle_case.losses[2], shared);
  return oracle_case;
}

TEST_CASE("SubsetSearch agrees with brute force on nearly linear losses") {
  std::mt19937_64 random(3);
  const NoiseScaleHint noise{1, 2};
  const std::vector<std::pair<std::size_t, std::size_t>> shapes = {
      {20, 1}, {8, 3}, {8, 4}, {7, 5}, {18, 17}};
  int tie_count = 0;
  for (std::size_t trial = 0; trial < 30; ++trial) {
    CAPTURE(trial);
    const auto [d, ones] = shapes[trial % shapes.size()];
    const double residual = std::array{0.0, 0x1p-60, 0x1p-10}[trial % 3];
    const OracleCase problem =
        make_nearly_linear_case(random, d, ones, residual, trial % 2 == 0 ? 0 : 1e6 / 3);
    REQUIRE(SubsetSearch::create_if_applicable(*problem.domain, problem.sums()->rounded(), noise)
                .has_value());
    const Oracle oracle(problem.domain, problem.sums(), NoiseRegion::kEverywhere, true, noise);
    for (const bool is_integer : {true, false}) {
      for (const auto& sigma : make_test_noise(random, problem, is_integer, true, 1)) {
        const std::vector<PointIndex> expected = problem.solve_by_brute_force(to_rationals(sigma));
        tie_count += static_cast<int>(expected.size() > 1);
        CHECK(oracle.minimizers(sigma) == expected);
      }
    }
    std::vector<Rational> thirds(d);
    for (Rational& value : thirds) value = Rational(random() % 9, 3);
    const Rational slack(trial % 4, 3);
    CHECK(find_rational_minimizers(oracle, thirds, slack) ==
          problem.solve_by_brute_force(thirds, slack));
  }
  CHECK(tie_count > 10);
  const OracleCase nonlinear = make_nearly_linear_case(random, 8, 3, 1, 0);
  CHECK(!SubsetSearch::create_if_applicable(*nonlinear.domain, nonlinear.sums()->rounded(), noise)
             .has_value());
}

TEST_CASE("noise far beyond float32's range, or a sum that overflows, is still exact") {
  const OracleCase problem{std::make_shared<Domain>(Matrix{3, 2, {0, 0, 4, -4, 5, -5}}),
                           {{0, -2, -1}}};
  const Oracle oracle(problem.domain, problem.sums(), NoiseRegion::kEverywhere);
  for (const double size : {1e40, 1e308}) {
    CHECK(oracle.minimizers(std::vector{size, size}) == std::vector<PointIndex>{1});
  }
}

TEST_CASE("ties do not depend on the vector width") {
  std::vector<double> axis(67);
  std::vector<double> loss(67, 1);
  for (std::size_t i = 0; i < axis.size(); ++i) axis[i] = static_cast<double>(i);
  loss[5] = loss[16] = loss[66] = 0;
  const OracleCase problem{std::make_shared<Domain>(Domain::grid({axis})), {loss}};
  for_each_simd_target([&] {
    const Oracle oracle(problem.domain, problem.sums(), NoiseRegion::kNonnegative);
    CHECK(oracle.minimizers(std::vector{0.0}) == std::vector<PointIndex>{5, 16, 66});
  });
}

}  // namespace
}  // namespace ftpl
