// Minimizes perturbed costs over a structured domain without listing its points: in floating point
// for batches of perturbations, and exactly through SolutionSet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "combinatorial/cost_layout.h"
#include "numeric/interval.h"

namespace ftpl {

class ParametricSolver;
class SolutionSet;

// The objective of query (c, i) is the cost under costs[c], minus the sum over k of
// bonuses[i * d + k] * levels[k]. Its results are in row c * draw_count + i of an output. Each of
// `costs` is usually close to the one before, so a solver may warm-start from it. A row's results
// must not depend on the other draws of the batch, nor on the SIMD target.
struct QueryBatch {
  std::span<const std::span<const double>> costs;  // one or more vectors in the solver's layout
  std::span<const double> bonuses;                 // finite
  std::size_t draw_count = 0;
};

struct ParametricQuery {
  std::span<const std::span<const double>> costs;  // each must outlive the ParametricSolver
  std::span<const Interval> bonus_ranges;          // per coordinate; finite
  std::span<const Level> level_counts;             // per coordinate
};

// Bounds the maximum over pairs of points of |cost difference| / l1 distance.
struct SlopeBound {
  Solution from;  // a pair whose slope is a lower bound; equal if the domain is one point
  Solution to;
  double upper = 0;       // a proved upper bound, which allows for the solver's rounding
  bool is_tight = false;  // the pair attains the maximum, up to rounding
};

// Immutable and thread-safe. Each "work" is in units of about a nanosecond, and depends only on the
// arguments.
class CombinatorialSolver {
 public:
  virtual ~CombinatorialSolver() = default;

  // Writes a feasible point of each query to a row of d `levels`, whose objective is the minimum up
  // to bound_error(). Returns the work done.
  // Guarantee: is_unique[row] is 1 only if, in real arithmetic on the given doubles, the objective
  // of every other point is greater by more than `margin`. `is_unique` may be empty.
  virtual double minimize(const QueryBatch& batch, double margin, std::span<Level> levels,
                          std::span<std::uint8_t> is_unique) const = 0;

  // Parametric optimization. Each row of `breakpoints` has, for each coordinate k in turn and each
  // of its levels j >= 1, the bonus of k above which the minimizer has levels[k] >= j, with the
  // other bonuses fixed. It is -inf if every point has, and +inf if none has. Returns the work
  // done.
  virtual double find_breakpoints(const QueryBatch& batch, std::span<double> breakpoints) const = 0;

  // By default, it forwards to find_breakpoints. This solver must outlive the result.
  virtual std::unique_ptr<const ParametricSolver> make_parametric_solver(
      const ParametricQuery& query) const;
  // Whether each breakpoint of coordinate k is where its score passes that of one other coordinate.
  // Adding `change` to the slopes then moves it by at most the greatest |change[k] - change[j]|.
  virtual bool has_pairwise_exchanges() const { return false; }
  // If positive, a unique minimizer has its highest level in that many coordinates, those of the
  // least slope minus bonus, and level 0 in the others.
  virtual std::size_t get_subset_size() const { return 0; }

  // Bounds the rounding error of each finite breakpoint, for bonuses of magnitude at most
  // `max_bonus`. Infinite if an intermediate value may overflow.
  virtual double bound_error(std::span<const double> costs, double max_bonus) const = 0;

  // steps[k] is the distance between consecutive levels of coordinate k.
  virtual SlopeBound bound_slope(std::span<const double> costs,
                                 std::span<const double> steps) const = 0;

  // The whole domain.
  virtual const SolutionSet& get_solutions() const = 0;
  // The predicted work of one query of `minimize`.
  virtual double predict_query_work() const = 0;
};

}  // namespace ftpl
