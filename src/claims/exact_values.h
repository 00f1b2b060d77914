// The shifts, noise vectors and witnesses of claims, in exact arithmetic.
#pragma once

#include <span>
#include <vector>

#include "claims/claim_context.h"
#include "claims/verdict.h"
#include "formula/exact_real.h"
#include "monotonicity/monotonicity.h"

namespace ftpl {

// 3 B / delta.
ExactReal compute_equation4_shift(const ClaimContext& context);

// The value of --shift, if given.
std::optional<ExactReal> evaluate_user_shift(const ClaimContext& context);

// The shift and delta of equation 3 (d = 1) or equation 4, with user overrides. Requires the
// claim's premises.
MonotonicityOptions make_monotonicity_options(const ClaimContext& context);

std::vector<ExactReal> add_shift(std::vector<ExactReal> sigma, std::size_t k,
                                 const ExactReal& shift);

ExactNumber to_exact_number(const ExactReal& value);
std::vector<ExactNumber> to_exact_numbers(std::span<const ExactReal> values);
Witness::Minimizer make_witness_minimizer(const Domain& domain, PointIndex index, std::size_t round,
                                          bool at_second_sigma);
Witness make_monotonicity_witness(const Domain& domain, const MonotonicityWitness& failure,
                                  std::size_t k, const MonotonicityOptions& claim_parameters);

}  // namespace ftpl
