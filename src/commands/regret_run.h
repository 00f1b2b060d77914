// One step of `ftpl regret`: the regret and the verdicts for one learner, rate and horizon.
#pragma once

#include <optional>

#include "claims/regret/regret_claims.h"
#include "commands/regret.h"
#include "results/learner_records.h"

namespace ftpl {

struct RegretStep {
  const Problem& problem;
  const RegretCommandOptions& options;
  const std::vector<Claim>& claims;
  std::optional<std::string> rate;  // this entry's value of --eta, or of --step for ogd
  std::size_t entries = 1;          // the command's step count, which divides its error probability
  const ExecutionContext& execution;
};

// The record refers to step.claims. Throws Cancelled.
RegretRecord run_regret_step(const RegretStep& step);

}  // namespace ftpl
