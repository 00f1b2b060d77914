// Runs the estimator that options.method names or, for `auto`, the one with the least predicted
// work.
#pragma once

#include "stability/stability.h"

namespace ftpl {

// Throws InputError, with the reason, if a named estimator does not apply.
Stability select_and_run_estimator(const Problem& problem, const RoundOracle& oracle, Rates rates,
                                   const StabilityOptions& options,
                                   const ExecutionContext& execution);

}  // namespace ftpl
