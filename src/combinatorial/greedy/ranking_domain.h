#pragma once

#include "combinatorial/solver.h"

namespace ftpl {

// Whether `solver` is that of a ranking with linear costs, which sorts the items by score.
bool is_linear_ranking(const CombinatorialSolver& solver);

}  // namespace ftpl
