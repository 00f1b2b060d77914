#pragma once

#include <span>

#include "combinatorial/elimination/elimination_plan.h"
#include "combinatorial/solver.h"

namespace ftpl {

// CombinatorialSolver::bound_slope on a grid. It is tight unless a value may overflow.
SlopeBound bound_grid_slope(const EliminationPlan& plan, std::span<const double> costs,
                            std::span<const double> steps);

}  // namespace ftpl
