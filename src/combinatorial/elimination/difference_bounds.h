// Bounds each breakpoint of a grid over a box of bonuses.
#pragma once

#include <span>

#include "combinatorial/elimination/elimination_plan.h"
#include "numeric/interval.h"

namespace ftpl {

// Whether the time and memory of widen_breakpoint_ranges, which are quadratic in the size of each
// message, are within its limits.
bool can_bound_breakpoints(const EliminationPlan& plan);

// Widens each of `ranges`, which is a row of breakpoints, to contain that breakpoint for all
// bonuses in `bonus_ranges`. `error` is the solver's bound_error.
void widen_breakpoint_ranges(const EliminationPlan& plan, std::span<const double> costs,
                             std::span<const Interval> bonus_ranges, double error,
                             std::span<Interval> ranges);

}  // namespace ftpl
