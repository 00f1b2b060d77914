// Limits the rows of a table over a long sweep of dimensions.
#pragma once

#include <functional>
#include <vector>

#include "results/result.h"
#include "results/tables/table.h"

namespace ftpl {

// Returns the entries to display: all of them, unless the result sweeps d and they are many. It
// then keeps a geometric progression of dimensions, and appends a note to `table`. If `is_worse` is
// set, only the worst entry of each dimension is kept.
std::vector<const Json*> select_dimension_rows(
    const Json& entries, Table& table,
    const std::function<bool(const Json&, const Json&)>& is_worse = {});

}  // namespace ftpl
