// Decides monotonicity on an enumerated domain by best-first branch and bound. Boxes of noise
// vectors shorten the lists of candidate pairs, and a linear program settles each remaining pair.
// docs/methods.md has the argument.
#pragma once

#include <span>
#include <vector>

#include "monotonicity/least_shift/shift_decision.h"
#include "monotonicity/monotonicity.h"

namespace ftpl {

// Searches the coordinates whose entry of `decisions` is undecided or not narrow, and tightens
// those entries. `sampled` has the result of the sampled check for each coordinate. The budgets of
// work are proportional to `effort`, which is 1 by default.
void search_least_shifts(const Problem& problem, const RoundOracles& oracles, double eta,
                         const MonotonicityOptions& options,
                         std::span<const MonotonicityResult> sampled, double effort,
                         std::span<ShiftDecision> decisions);

}  // namespace ftpl
