// Exact values of indices, range ends and conditions. In each function, the nodes of `tree` from
// `first` on must form one subtree without variables.
#pragma once

#include <optional>

#include "formula/exact_real.h"
#include "formula/tree.h"

namespace ftpl::formula {

ExactReal fold_exactly(const Tree& tree, NodeIndex first);
// Empty unless the value is an integer of magnitude at most 2^50.
std::optional<double> fold_integer(const Tree& tree, NodeIndex first);
// Whether the value is nonzero. Empty if it is undefined or undecidable.
std::optional<bool> fold_condition(const Tree& tree, NodeIndex first);

}  // namespace ftpl::formula
