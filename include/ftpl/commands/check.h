// `ftpl check` estimates stability, tests monotonicity and evaluates claims. `ftpl claims` lists
// the built-in claims.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ftpl/commands/command.h"
#include "ftpl/options.h"

namespace ftpl {

struct CheckOptions : SweepOptions {
  std::vector<std::string> claims;  // names or inequalities; empty selects the default claims
  std::optional<FormulaText> shift;
  std::optional<FormulaText> delta;
  // An undecided claim and a skipped named claim fail too, and `rounds` defaults to all.
  bool strict = false;
};

Result check(const ProblemSource& problem, const CheckOptions& options = {},
             const Monitor& monitor = {});
Result claims();

}  // namespace ftpl
