// Exact stability on a separable grid in any dimension, from its one-dimensional problems.
//
// Guarantee: the intervals contain the means for the input as typed.
#pragma once

#include <expected>
#include <memory>

#include "oracle/structured/structured_oracle.h"
#include "stability/estimator.h"

namespace ftpl {

// For an exact oracle, and unrounded noise that is discrete or has a Density. Under discrete noise,
// it is not applicable to l2 and linf, nor if a tie occurs whose rule does not act on each
// coordinate separately.
std::expected<Stability, NotApplicable> compute_separable_stability(const Problem& problem,
                                                                    const StructuredRound& round,
                                                                    Rates rates, Measure measure);

// The plan of the estimator `exact` for a structured round.
PlanResult make_separable_plan(RoundContext& context);

}  // namespace ftpl
