// R of the default eta (default_eta.h) on a structured problem.
#pragma once

#include "learning/structured/loss_history.h"
#include "model/problem.h"

namespace ftpl {

// The undominated points are represented by `best`, the best point in hindsight, and the minimizers
// of an evenly spaced sample of the rounds. Their range is a lower bound, so where it is not much
// smaller than `full_range` the result is that of a list of the points. Otherwise the points are
// listed if that is cheap.
long double compute_structured_regret_range(const Problem& problem, const LossHistory& history,
                                            const Solution& best, long double full_range);

}  // namespace ftpl
