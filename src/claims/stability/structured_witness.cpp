#include "claims/stability/structured_witness.h"

#include "claims/exact_values.h"
#include "monotonicity/structured_minimizers.h"

namespace ftpl {

Witness::Minimizer make_witness_minimizer(const StructuredDomain& domain,
                                          std::span<const Level> levels, std::size_t round,
                                          bool at_second_sigma) {
  return {round, at_second_sigma, domain.find_index(levels), domain.get_point(levels)};
}

Witness make_monotonicity_witness(const StructuredDomain& domain, const StructuredFailure& failure,
                                  std::size_t k, const MonotonicityOptions& options) {
  std::vector<ExactNumber> sigma = to_exact_numbers(failure.sigma);
  std::vector<ExactNumber> shifted_sigma = sigma;
  shifted_sigma[k] = to_exact_number(failure.sigma[k] + options.shift);
  return {std::move(sigma),
          std::move(shifted_sigma),
          {make_witness_minimizer(domain, failure.high, failure.high_round, false),
           make_witness_minimizer(domain, failure.low, failure.low_round, true)},
          to_exact_number(get_exact_coordinate(domain, failure.low, k)),
          ">=",
          to_exact_number(get_exact_coordinate(domain, failure.high, k) - options.delta)};
}

void mark_violated_without_witness(ClaimOutcome& outcome) {
  outcome.verdict = Verdict::kViolated;
  outcome.reason =
      "it provably fails on a draw; the result holds witnesses of other coordinates only";
}

}  // namespace ftpl
