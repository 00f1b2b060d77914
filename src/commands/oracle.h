// The entry points of `ftpl oracle` for the program and other commands.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "commands/command.h"
#include "ftpl/commands/oracle.h"
#include "io/table.h"

namespace ftpl {

Result oracle(const ProblemSource& problem, const NumericTable& sigmas,
              const OracleOptions& options, const ExecutionContext& execution);

Command make_oracle_command();

}  // namespace ftpl
