// Bounds over all points of a structured domain.
#pragma once

#include <span>
#include <vector>

#include "model/structure/structured_problem.h"

namespace ftpl {

// Holds for every value of every axis.
RoundingBound bound_axes(const StructuredDomain& domain);

// The least and the greatest double of each coordinate.
std::vector<Interval> compute_box(const StructuredProblem& problem);

// An upper bound on the l1 distance between two points, both exact and in doubles: the least of the
// box's diameter and twice the radius about its lower or upper corner. That is 2 k for the top-k
// sets, and twice the edge count of the longest path for paths.
double bound_l1_diameter(const StructuredProblem& problem);

// Contains the cost of every point, in real arithmetic on `costs`, which has the layout of the
// problem's losses. It is tight up to the solver's rounding.
Interval enclose_cost_range(const StructuredProblem& problem, std::span<const double> costs);

// The cost of `from` minus that of `to`. The terms that they share add no rounding error.
double compute_cost_gap(const CostLayout& layout, std::span<const double> costs,
                        std::span<const Level> from, std::span<const Level> to);

// Contains that difference in real arithmetic.
Interval enclose_cost_gap(const CostLayout& layout, std::span<const double> costs,
                          std::span<const Level> from, std::span<const Level> to);

}  // namespace ftpl
