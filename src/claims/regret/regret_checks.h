// The regret claims that are not a single inequality. Their statements are in regret_claims.cpp.
#pragma once

#include "claims/regret/regret_claims.h"

namespace ftpl {

ClaimOutcome check_lemma1(RegretClaimContext& context);
ClaimOutcome check_printed_theorem1_step(RegretClaimContext& context);
ClaimOutcome check_theorem2(RegretClaimContext& context);

// The right side of the claim `ogd`. It applies unless `prefix` has a nonconvex_round.
Interval compute_ogd_bound(double step, const GradientDescentRun::PrefixSummary& prefix);
ClaimOutcome check_ogd(RegretClaimContext& context);
ClaimOutcome check_ogd_identity(RegretClaimContext& context);
ClaimOutcome check_printed_ogd_identity(RegretClaimContext& context);
ClaimOutcome check_printed_ogd_step(RegretClaimContext& context);

}  // namespace ftpl
