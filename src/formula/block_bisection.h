// Bounds the rounding error of a table of formula values when a singularity lies between its
// entries.
#pragma once

#include <cstddef>
#include <functional>

#include "formula/rounding_bound.h"

namespace ftpl {

struct IndexRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

using BlockBound = std::function<RoundingBound(IndexRange rows, IndexRange columns)>;

// Recursively bisects each block whose error bound is infinite, down to single entries.
RoundingBound bound_by_bisection(IndexRange rows, IndexRange columns,
                                 const BlockBound& bound_block);

}  // namespace ftpl
