// The regret of a deterministic learner, from one run on the exact (unrounded) input.
#pragma once

#include <span>

#include "learning/regret/regret.h"

namespace ftpl {

// `curve` encloses the terms on the rounded input, and `loss` is the rounding bound of one loss.
Regret recover_single_run(std::span<const RegretTerms<Interval>> curve, const RoundingBound& loss,
                          const Strategy& strategy);

// For an enumerated problem.
Regret compute_single_run(const Problem& problem, const Strategy& strategy);

}  // namespace ftpl
