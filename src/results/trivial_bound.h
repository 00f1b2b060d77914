// The bounds on stability that hold for every learner, which the figures draw.
#pragma once

#include "claims/claim_context.h"
#include "results/result.h"

namespace ftpl {

// Adds the key `trivial_bound` to a stability entry. Its `total` bounds the measure between any two
// points, and its `coordinate` bounds the move of any one coordinate. Either may be infinite.
// After an interruption the key may be missing.
void add_trivial_bound(Json& entry, const ClaimContext& context);

}  // namespace ftpl
