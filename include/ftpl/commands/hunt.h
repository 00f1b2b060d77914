// `ftpl hunt`: searches for a counterexample to a claim, or the problem on which it is tightest.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ftpl/commands/command.h"
#include "ftpl/options.h"

namespace ftpl {

// `target` and `method` apply to the checks that confirm a candidate. `etas` holds at most one
// rate.
struct HuntOptions : SamplingOptions {
  std::optional<std::string> claim;     // a name or an inequality; default: the problem's only one
  std::vector<std::size_t> dimensions;  // default: 1, 2, 4 and 8, which share the budget
  bool linear = false;
  Measure measure = Measure::kL1;
  std::optional<FormulaText> shift;
  std::optional<FormulaText> delta;
  double budget = 1;
  bool keep_going = false;  // continue after a counterexample; implied by several dimensions
  std::filesystem::path witness;
  LeaderPolicy leaders = LeaderPolicy::kNever;
};

// The problem may be empty, and may lack a domain and losses.
Result hunt(const ProblemSource& problem, const HuntOptions& options, const Monitor& monitor = {});

}  // namespace ftpl
