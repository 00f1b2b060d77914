#include "claims/exact_values.h"

#include "model/domain/exact_coordinates.h"

namespace ftpl {

ExactReal compute_equation4_shift(const ClaimContext& context) {
  return ExactReal(3 * context.round_constants.get_exact_magnitude().to_rational()) /
         get_exact_delta(context);
}

std::optional<ExactReal> evaluate_user_shift(const ClaimContext& context) {
  return context.claim_parameters.shift.transform(
      [&](const Formula& formula) { return evaluate_claim_parameter(formula, "shift", context); });
}

MonotonicityOptions make_monotonicity_options(const ClaimContext& context) {
  MonotonicityOptions options;
  options.exact_eta = get_exact_eta(context);
  const bool is_one_dimensional = context.dimension() == 1;
  if (!is_one_dimensional) options.delta = get_exact_delta(context);
  if (const auto shift = evaluate_user_shift(context)) {
    options.shift = *shift;
  } else {
    options.shift = is_one_dimensional
                        ? ExactReal(2 * context.round_constants.get_shift_slope().to_rational())
                        : compute_equation4_shift(context);
  }
  return options;
}

std::vector<ExactReal> add_shift(std::vector<ExactReal> sigma, std::size_t k,
                                 const ExactReal& shift) {
  sigma[k] = sigma[k] + shift;
  return sigma;
}

ExactNumber to_exact_number(const ExactReal& value) {
  const Rational fraction = value.to_rational();
  const Interval enclosure = enclose(fraction);
  if (enclosure.lower == enclosure.upper) return enclosure.lower;
  return numerator(fraction).str() + "/" + denominator(fraction).str();
}

std::vector<ExactNumber> to_exact_numbers(std::span<const ExactReal> values) {
  std::vector<ExactNumber> numbers(values.size());
  std::ranges::transform(values, numbers.begin(), to_exact_number);
  return numbers;
}

Witness::Minimizer make_witness_minimizer(const Domain& domain, PointIndex index, std::size_t round,
                                          bool at_second_sigma) {
  Witness::Minimizer minimizer{round, at_second_sigma, index, {}};
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    minimizer.point.push_back(domain.at(index, k));
  }
  return minimizer;
}

Witness make_monotonicity_witness(const Domain& domain, const MonotonicityWitness& failure,
                                  std::size_t k, const MonotonicityOptions& claim_parameters) {
  const std::vector<ExactReal> sigma(failure.sigma.begin(), failure.sigma.end());
  return {to_exact_numbers(sigma),
          to_exact_numbers(add_shift(sigma, k, claim_parameters.shift)),
          {make_witness_minimizer(domain, failure.high, failure.high_round, false),
           make_witness_minimizer(domain, failure.low, failure.low_round, true)},
          to_exact_number(get_exact_coordinate(domain, failure.low, k)),
          ">=",
          to_exact_number(get_exact_coordinate(domain, failure.high, k) - claim_parameters.delta)};
}

}  // namespace ftpl
