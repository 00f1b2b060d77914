#pragma once

#include <span>

#include "combinatorial/dag/layered_graph.h"
#include "combinatorial/solver.h"

namespace ftpl {

// CombinatorialSolver::bound_slope for the paths of `graph`. It is tight unless the search exceeds
// its work limit.
SlopeBound bound_path_slope(const LayeredGraph& graph, std::span<const double> costs,
                            std::span<const double> steps);

}  // namespace ftpl
