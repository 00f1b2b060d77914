// Bounds each breakpoint of separable costs on a simplex over a box of bonuses.
#pragma once

#include <cstddef>
#include <span>

#include "numeric/interval.h"

namespace ftpl {

// `increments` has, for each of two or more coordinates in turn, the cost of each level from 1 to
// `total` minus that of the level before. Widens each of `ranges`, which has the same layout, to
// contain that breakpoint for all bonuses in `bonus_ranges`. `error` is the solver's bound_error,
// and must be finite. The bounds are tight for convex costs.
void widen_allocation_ranges(std::span<const double> increments, std::size_t total,
                             std::span<const Interval> bonus_ranges, double error,
                             std::span<Interval> ranges);

}  // namespace ftpl
