// The entry points of `ftpl stability` for the program and other commands.
#pragma once

#include "commands/command.h"
#include "commands/sweep.h"
#include "ftpl/commands/stability.h"

namespace ftpl {

Result stability(const ProblemSource& problem, const SweepOptions& options,
                 const ExecutionContext& execution);

Command make_stability_command();

// Allocates half of step.error_probability to the total. The other half is divided into
// `other_part_count` equal parts, of which the coordinates get one.
StabilityOptions make_stability_options(const SweepOptions& options, const SweepStep& step,
                                        std::size_t other_part_count = 1);

}  // namespace ftpl
