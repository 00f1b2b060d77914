// Checks monotonicity at noise vectors constructed to lie exactly on boundaries between leaders,
// which random draws hit with probability 0. All lie in the support of the noise: every tie for d =
// 1, the ties reached by boundary tracing for d > 1, and the tied noise vectors of a discrete
// distribution.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "monotonicity/monotonicity.h"
#include "monotonicity/tie_findings.h"
#include "oracle/structured/structured_oracle.h"

namespace ftpl {

// Additional (sigma, coordinate) pairs to check.
using ExtraTiePoints = std::span<const std::pair<std::vector<Rational>, std::size_t>>;

// Requires an exact oracle, unrounded noise and the same eta in both rounds.
TieCheckResult check_constructed_ties(const Problem& problem, const RoundOracles& oracles,
                                      double eta, const MonotonicityOptions& options,
                                      const ExecutionContext& execution = {},
                                      ExtraTiePoints extra_points = {});
// The same for the costs of `source` on a structured domain, whose ties are traced for every d.
// If `is_proved`, the property is known to hold, and by default the traces only cross-check that.
TieCheckResult check_constructed_ties(const Problem& problem, const StructuredRound& round,
                                      CostSource source, double eta,
                                      const MonotonicityOptions& options, bool is_proved,
                                      const ExecutionContext& execution = {},
                                      ExtraTiePoints extra_points = {});

}  // namespace ftpl
