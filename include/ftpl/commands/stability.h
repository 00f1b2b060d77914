// `ftpl stability`: estimates E ||w_t - w_(t+1)||_1, in total and per coordinate, over a sweep.
#pragma once

#include "ftpl/commands/command.h"
#include "ftpl/options.h"

namespace ftpl {

Result stability(const ProblemSource& problem, const SweepOptions& options = {},
                 const Monitor& monitor = {});

}  // namespace ftpl
