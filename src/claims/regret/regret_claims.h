// The claims judged by `ftpl regret` and `ftpl game`. Their rows are part of the claim catalogue.
#pragma once

#include <optional>
#include <vector>

#include "claims/claim.h"
#include "claims/regret/learner_context.h"
#include "learning/regret/gradient_descent.h"
#include "learning/regret/online_to_batch.h"

namespace ftpl {

// The results at one horizon, and the inputs of check functions that sample on their own.
struct RegretClaimContext {
  LearnerContext learner;
  const Regret& regret;
  const std::vector<LossConstantSums>& sums;
  const GradientDescentRun* descent = nullptr;  // set for --learner ogd
  bool step_given = false;
  bool claims_named = false;
  RegretOptions options;  // has the error probability of one additional run
  std::uint64_t seed = 0;
  ExecutionContext execution;
  std::size_t entry_count = 1;  // entries that share the default work budget

  // Set by the check functions.
  std::optional<Regret> sampled_regret = {};  // a small sample, unless `regret` has whole runs
  std::optional<OnlineToBatchResult> batch = {};
};

// The rows of the catalogue for these commands, in output order.
std::vector<Claim> make_learner_claims();

// Judges `left` <= `right`. `exact` means that the width of `left` is rounding error only.
ClaimOutcome judge_at_most(Estimate left, Estimate right, bool exact);

}  // namespace ftpl
