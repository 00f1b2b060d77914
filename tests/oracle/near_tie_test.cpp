// Exact minimizers where many points are within double rounding of the minimum.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "model/load.h"
#include "oracle/enumerated/exact.h"
#include "oracle/round_oracles.h"

namespace ftpl {
namespace {

TEST_CASE("sum_exactly equals the sum of the rationals, from subnormal to huge terms") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> terms(random() % 5);
    Rational expected;
    for (double& term : terms) {
      const int exponent = trial % 2 == 0 ? static_cast<int>(random() % 2080) - 1100 : -20;
      term = std::ldexp(static_cast<double>(random() % (1ULL << 40U)) - 0x1p39, exponent);
      expected += Rational(term);
    }
    CHECK(sum_exactly(terms) == expected);
  }
  CHECK(sum_exactly(std::vector{0.375, 0.0, -0.375}) == 0);
}

TEST_CASE("the minimizers near the slope of a linear loss are those of a full exact scan") {
  std::mt19937_64 random(2);
  Problem problem = parse_problem(
      "domain = {dimension = 2, lower = -1, upper = 1, size = 10}\nlosses.linear = [[1, 1]]\n"
      "noise = {distribution = 'gaussian', eta = 1}");
  const std::size_t size = problem.domain->size();
  for (int trial = 0; trial < 12; ++trial) {
    const std::vector slope = {Rational(1 + random() % 50) / 7, Rational(1 + random() % 50) / 3};
    Matrix table{1, size, std::vector<double>(size)};
    for (std::size_t point = 0; point < size; ++point) {
      for (std::size_t k = 0; k < 2; ++k)
        table.values[point] += to_double(slope[k]) * problem.domain->at(point, k);
    }
    problem.losses = make_table_losses(table);
    const RoundOracles oracles =
        make_exact_oracles(problem, RoundCursor(problem.domain, problem.losses).advance_to(1));
    // Round 1 has no loss, so at sigma = (0, 1 / 3) a whole edge ties.
    CHECK(find_rational_minimizers(*oracles.before, std::vector{Rational(0), Rational(1) / 3})
              .size() == 10);
    std::vector<Rational> objectives(size);
    for (PointIndex point = 0; point < size; ++point)
      objectives[point] = compute_exact_objective(*oracles.after, point, slope);
    const Rational minimum = std::ranges::min(objectives);
    std::vector<PointIndex> expected;
    for (PointIndex point = 0; point < size; ++point) {
      if (objectives[point] == minimum) expected.push_back(point);
    }
    CHECK(find_rational_minimizers(*oracles.after, slope) == expected);
  }
}

}  // namespace
}  // namespace ftpl
