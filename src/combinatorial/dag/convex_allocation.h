// Separable convex costs on the points whose levels sum to a total. A minimizer takes the `total`
// least of all coordinates' increments, so a merge of sorted lists replaces the dynamic program.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "combinatorial/parametric_solver.h"

namespace ftpl {

struct ConvexAllocation {
  std::size_t total = 0;
  // For each coordinate in turn, the cost of each level minus that of the level before. They do not
  // decrease within a coordinate, and there are at least `total`.
  std::vector<double> increments{};
  std::vector<std::size_t> offsets = {0};  // of each coordinate in `increments`, and then the end

  std::size_t get_dimension() const { return offsets.size() - 1; }

  // Writes the minimizer, and returns the excess cost of the second best point.
  double minimize(const double* bonuses, std::span<Level> levels) const;
  // Writes one breakpoint per increment.
  void find_breakpoints(const double* bonuses, double* breakpoints) const;
  double predict_minimize_work() const;
  double predict_breakpoint_work() const;
};

// Omits the levels that are never optimal. There is one allocation per cost vector, all with the
// same offsets. `ranges` contain the breakpoints for all bonuses in `bonus_ranges`.
std::unique_ptr<const ParametricSolver> make_convex_parametric_solver(
    std::span<const ConvexAllocation> allocations, std::span<const Interval> bonus_ranges,
    std::span<const Interval> ranges);

}  // namespace ftpl
