// The breakpoints of a few fixed cost vectors, for bonuses in a fixed box. A solver that knows both
// in advance can drop the levels that are never optimal, and merge breakpoints that coincide.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "combinatorial/solver.h"
#include "numeric/interval.h"

namespace ftpl {

// A bonus at which the level of one coordinate rises.
struct BreakpointColumn {
  std::size_t coordinate = 0;
  Level rise = 1;  // the number of levels
  // Contains the real breakpoint of every cost vector, clamped to the coordinate's bonus range.
  Interval range{};
};

// Immutable and thread-safe.
// Guarantee: for bonuses in the box, level k of a unique minimizer is a constant common to all cost
// vectors, plus the rise of each column of coordinate k whose breakpoint is below bonus k. The
// breakpoints of one coordinate do not decrease, and do not depend on its own bonus.
class ParametricSolver {
 public:
  virtual ~ParametricSolver() = default;
  // In increasing order of coordinate. A coordinate whose level cannot change may have none.
  virtual std::span<const BreakpointColumn> get_columns() const = 0;
  // Writes one value per column to row c * draw_count + i for cost vector c and row i of `bonuses`.
  // The error of each, after clamping to its bonus range, is within the solver's bound_error.
  // Returns the work done.
  virtual double find_breakpoints(std::span<const double> bonuses, std::size_t draw_count,
                                  std::span<double> breakpoints) const = 0;
};

// Forwards to solver.find_breakpoints. `columns` has one entry for each of its breakpoints.
std::unique_ptr<const ParametricSolver> make_unpruned_parametric_solver(
    const CombinatorialSolver& solver, std::span<const std::span<const double>> costs,
    std::vector<BreakpointColumn> columns);

}  // namespace ftpl
