// Solvers for the points whose levels sum to `total`.
#pragma once

#include <cstddef>
#include <memory>

#include "combinatorial/solver.h"

namespace ftpl {

// For linear costs, or for one coordinate. A minimizer is a vertex of the simplex.
std::unique_ptr<const CombinatorialSolver> make_vertex_solver(std::size_t dimension, Level total);

// For factors of one coordinate each, in two or more dimensions.
std::unique_ptr<const CombinatorialSolver> make_allocation_solver(const CostLayout& layout,
                                                                  Level total);

}  // namespace ftpl
