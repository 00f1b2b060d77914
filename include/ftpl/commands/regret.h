// `ftpl regret`: estimates a learner's expected regret up to the horizon, and evaluates regret
// claims.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ftpl/commands/command.h"
#include "ftpl/learner_kind.h"
#include "ftpl/options.h"

namespace ftpl {

// Each of `etas` may also be "theory".
struct RegretCommandOptions : SamplingOptions {
  LearnerKind learner = LearnerKind::kFtpl;
  bool fresh_noise = false;
  std::vector<FormulaText> steps;          // of ogd; default M / (L sqrt T)
  std::optional<std::string> regularizer;  // of ftrl; default sqrt(T) ||w||^2
  std::vector<std::size_t> horizons;       // each overrides the horizon in turn
  std::vector<std::size_t> sizes;          // each overrides the grid size in turn
  std::vector<std::string> claims;  // names or inequalities; empty selects the default claims
  bool strict = false;
  std::vector<std::size_t> dimensions{};  // each overrides the grid's dimension in turn
};

Result regret(const ProblemSource& problem, const RegretCommandOptions& options = {},
              const Monitor& monitor = {});

}  // namespace ftpl
