// The command registry. The command line and Python are thin wrappers around it. To add a command,
// write a function that returns its Command and list it in command.cpp.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "commands/arguments.h"
#include "ftpl/commands/command.h"
#include "ftpl/problem_source.h"
#include "model/load.h"
#include "montecarlo/runner.h"
#include "results/plots/figure_renderer.h"
#include "results/result.h"

namespace ftpl {

// A Request with the execution context in which it runs.
struct BoundRequest {
  ProblemSource input;  // commands that read another file type use input.path()
  Arguments arguments;
  ExecutionContext execution;
  FigureRenderer fallback_renderer{};  // draws the figures of --out if gnuplot is not installed
};

Command::Input declare_problem_input();
Result run_bound_command(const Command& command, const BoundRequest& request);

// Throws InputError, suggesting the closest name, if `command` has no option `name`.
const Option& find_option(const Command& command, std::string_view name);

}  // namespace ftpl
