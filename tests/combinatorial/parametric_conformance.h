// Checks a solver's ParametricSolver against its find_breakpoints, which solver_conformance.h
// checks against brute force.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "combinatorial/parametric_solver.h"
#include "combinatorial/structured_domain.h"

namespace ftpl {

// Draws bonuses from [-1, 2], half of them at its ends. Returns the number of columns.
inline std::size_t check_parametric_solver(const StructuredDomain& domain,
                                           const CombinatorialSolver& solver,
                                           std::span<const std::span<const double>> costs,
                                           std::mt19937_64& generator) {
  constexpr std::size_t kDraws = 19;
  constexpr Interval kBonusRange = {-1, 2};
  constexpr double kTolerance = 1e-8;
  const std::size_t d = domain.dimension();
  std::vector<Level> level_counts;
  std::size_t width = 0;
  for (std::size_t k = 0; k < d; ++k) {
    level_counts.push_back(domain.get_axis(k).get_level_count());
    width += level_counts[k] - 1;
  }
  const auto clamp = [&](double x) { return std::clamp(x, kBonusRange.lower, kBonusRange.upper); };
  std::vector<double> bonuses(kDraws * d);
  for (double& bonus : bonuses) bonus = clamp(std::uniform_real_distribution(-2.5, 3.5)(generator));
  const std::vector<Interval> box(d, kBonusRange);
  const auto parametric = solver.make_parametric_solver({costs, box, level_counts});
  const auto columns = parametric->get_columns();
  const std::size_t row_count = costs.size() * kDraws;
  std::vector<double> expected(row_count * width);
  std::vector<double> actual(row_count * columns.size(), NAN);
  solver.find_breakpoints({costs, bonuses, kDraws}, expected);
  parametric->find_breakpoints(bonuses, kDraws, actual);

  // The clamped breakpoints of a coordinate are those of its columns, after a constant number at
  // the lower end of the range and before the rest at the upper end.
  std::vector<std::optional<std::ptrdiff_t>> base_levels(d);
  for (std::size_t row = 0; row < row_count; ++row) {
    const double* next_expected = expected.data() + row * width;
    for (std::size_t k = 0, c = 0; k < d; ++k) {
      INFO(domain.describe(), ", row ", row, ", coordinate ", k);
      std::vector<double> all(level_counts[k] - 1);
      for (double& breakpoint : all) breakpoint = clamp(*next_expected++);
      std::vector<double> kept;
      for (; c < columns.size() && columns[c].coordinate == k; ++c) {
        const double breakpoint = clamp(actual[row * columns.size() + c]);
        CHECK(breakpoint >= columns[c].range.lower - kTolerance);
        CHECK(breakpoint <= columns[c].range.upper + kTolerance);
        kept.insert(kept.end(), columns[c].rise, breakpoint);
      }
      if (!base_levels[k]) {
        base_levels[k] = std::ranges::count(all, kBonusRange.lower) -
                         std::ranges::count(kept, kBonusRange.lower);
      }
      REQUIRE(*base_levels[k] >= 0);
      kept.insert(kept.begin(), *base_levels[k], kBonusRange.lower);
      REQUIRE(kept.size() <= all.size());
      kept.resize(all.size(), kBonusRange.upper);
      CHECK(std::ranges::equal(kept, all,
                               [](double a, double b) { return std::abs(a - b) < kTolerance; }));
    }
  }
  return columns.size();
}

}  // namespace ftpl
