// The entry points of `ftpl hunt` for the program and other commands.
#pragma once

#include "commands/command.h"
#include "commands/options.h"
#include "ftpl/commands/hunt.h"

namespace ftpl {

Result hunt(const ProblemSource& problem, const HuntOptions& options,
            const ExecutionContext& execution);

Command make_hunt_command();

}  // namespace ftpl
