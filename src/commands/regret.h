// The entry points of `ftpl regret` for the program and other commands.
#pragma once

#include "commands/command.h"
#include "commands/options.h"
#include "ftpl/commands/regret.h"
#include "ftpl/learner_kind.h"

namespace ftpl {

Result regret(const ProblemSource& problem, const RegretCommandOptions& options,
              const ExecutionContext& execution);

Command make_regret_command();

}  // namespace ftpl
