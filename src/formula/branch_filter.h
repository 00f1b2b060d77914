// A floating-point filter for a formula's branches: rewrites the tree so that rounding cannot
// select the wrong side of a discontinuity.
#pragma once

#include <span>

#include "formula/rounding_bound.h"
#include "formula/tree.h"

namespace ftpl::formula {

bool has_branches(const Tree& tree);
// Whether a divisor or the argument of a logarithm is the result of an operation.
bool has_computed_poles(const Tree& tree);

// Returns a tree whose floating-point value takes the exact branch at every discontinuity and pole,
// or else is NaN. `bounds` is from analyze_errors. Empty if `tree` itself always takes the exact
// branches.
Tree build_branch_filter(const Tree& tree, std::span<const RoundingBound> bounds);

}  // namespace ftpl::formula
