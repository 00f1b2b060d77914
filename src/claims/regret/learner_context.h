// The context of a claim about a learner, and the values of the variables that such claims use.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "claims/inequality.h"
#include "learning/regret/regret_model.h"

namespace ftpl {

struct LearnerContext {
  const Problem& problem;
  const ProblemConstants& constants;
  const Strategy& strategy;
  const RegretModel* model = nullptr;  // null for a player of a game
};

// The names of the variables of a regret claim.
const std::vector<std::string>& get_regret_variables();
// Whether `bound` uses G, which is the most expensive constant.
bool needs_lipschitz(const Inequality& bound);

// Judges `bound` on the first `rounds` rounds.
ClaimOutcome judge_regret_bound(const Inequality& bound, const LearnerContext& learner,
                                const LossConstantSums& sums, std::size_t rounds,
                                const RegretTerms<Estimate>& terms, bool exact);

}  // namespace ftpl
