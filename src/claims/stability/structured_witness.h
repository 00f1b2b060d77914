// Witnesses on structured domains.
#pragma once

#include <cstddef>
#include <span>

#include "claims/verdict.h"
#include "monotonicity/structured_check.h"

namespace ftpl {

Witness::Minimizer make_witness_minimizer(const StructuredDomain& domain,
                                          std::span<const Level> levels, std::size_t round,
                                          bool at_second_sigma);

Witness make_monotonicity_witness(const StructuredDomain& domain, const StructuredFailure& failure,
                                  std::size_t k, const MonotonicityOptions& options);

// Sets the verdict of a pointwise claim whose failure is proved, but whose witness is omitted.
void mark_violated_without_witness(ClaimOutcome& outcome);

}  // namespace ftpl
