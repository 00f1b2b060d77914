#pragma once

#include <memory>

#include "combinatorial/elimination/grid_solver.h"
#include "combinatorial/parametric_solver.h"

namespace ftpl {

// Bounds each breakpoint, and solves the grid without the outer levels that are never optimal.
// Requires can_bound_breakpoints(solver.get_plan()).
std::unique_ptr<const ParametricSolver> make_pruned_grid_solver(const GridSolver& solver,
                                                                const ParametricQuery& query);

}  // namespace ftpl
