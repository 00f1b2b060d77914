// Judges claims that quantify over every choice of minimizers, at noise vectors where ties occur.
#pragma once

#include <optional>
#include <string>

#include "claims/claim.h"
#include "monotonicity/monotonicity.h"
#include "monotonicity/tie_findings.h"

namespace ftpl {

// Equation 3 for d = 1, otherwise equation 4.
const Claim& get_monotonicity_claim(std::size_t dimension);

struct TieVerdict {
  ClaimOutcomes outcomes;              // one per coordinate
  std::optional<std::string> skipped;  // the failed premise, if any
  MonotonicityOptions claim_parameters;
  // Ties are counted even if the claim is skipped because its shift is 0.
  TieCheckResult findings;
  std::optional<Witness> witness;
  bool rests_on_rounding = false;  // `findings` hold only for the rounded input
};

// Constructed ties decide the verdict; a small random sample bounds the failure probability.
TieVerdict judge_at_ties(const ClaimContext& context, const SamplingContext& sampling);

// Judges the bounds of a built-in `claim` on the total stability against `farthest`, the maximum
// over tie rules.
ClaimOutcomes judge_worst_case_tie_rule(const Claim& claim, const ClaimContext& context,
                                        Estimate farthest, bool rests_on_rounding);

}  // namespace ftpl
