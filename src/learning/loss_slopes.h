// The l1 Lipschitz constants of many losses on one cloud of points, by one pass over the pairs.
//
// Each loss is divided by the steepest slope found so far and quantized to a byte for each point. A
// pair can be as steep under some loss only if its bytes differ by about its distance, which one
// vector comparison tests for many losses. The pass runs in stages of growing size, and quantizes
// again between them. Pairs that pass the filters are compared exactly.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ftpl/matrix.h"
#include "model/domain/domain.h"

namespace ftpl {

// Whether find_loss_slopes() is predicted to be faster than a search for each loss.
bool should_batch_loss_slopes(const Domain& domain, std::size_t loss_count);

// The constant of lipschitz() in kL1 for each row of `losses`. Returns nullopt if many pairs tie,
// or if a value is near overflow or underflow.
std::optional<std::vector<Interval>> find_loss_slopes(const Domain& domain, const Matrix& losses);

}  // namespace ftpl
