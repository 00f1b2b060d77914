// Forward error analysis of a formula over a box of arguments.
#pragma once

#include <span>
#include <vector>

#include "formula/rounding_bound.h"
#include "formula/tree.h"

namespace ftpl::formula {

// Returns, for each node, a bound on the difference between its floating-point and exact values.
// Assumes that each discontinuous operation takes the exact branch, as RobustFormula ensures. The
// error is infinite where the box contains a singularity.
std::vector<RoundingBound> analyze_errors(const Tree& tree,
                                          std::span<const RoundingBound> variables);

RoundingBound bound_number(const Node& node);

// True for comparisons, step functions and `mod`.
bool is_discontinuous(const Function& function);

}  // namespace ftpl::formula
