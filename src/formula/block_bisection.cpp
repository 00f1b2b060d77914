#include "formula/block_bisection.h"

#include <cmath>

#include "runtime/cancellation.h"

namespace ftpl {

RoundingBound bound_by_bisection(IndexRange rows, IndexRange columns,
                                 const BlockBound& bound_block) {
  Cancellation::check();
  const RoundingBound block_bound = bound_block(rows, columns);
  if (std::isfinite(block_bound.error) || (rows.count == 1 && columns.count == 1))
    return block_bound;
  // If a single row also has an infinite bound, the singularity lies between columns.
  const bool splits_rows =
      columns.count == 1 ||
      (rows.count > 1 && std::isfinite(bound_block({rows.first, 1}, columns).error));
  IndexRange& split_range = splits_rows ? rows : columns;
  const IndexRange upper_half{split_range.first + split_range.count / 2,
                              split_range.count - split_range.count / 2};
  split_range.count /= 2;
  const RoundingBound lower_half_bound = bound_by_bisection(rows, columns, bound_block);
  if (std::isinf(lower_half_bound.error)) return block_bound;
  split_range = upper_half;
  return merge_bounds(lower_half_bound, bound_by_bisection(rows, columns, bound_block));
}

}  // namespace ftpl
