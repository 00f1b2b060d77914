// Error-free transformations: a floating-point operation and its exact rounding error.
//
// Guarantee: rounded + error equals the real result if no intermediate value overflows. The
// functions require round-to-nearest and no contraction or reassociation (-ffp-contract=off).
#pragma once

#include <cmath>
#include <concepts>

namespace ftpl {

template <std::floating_point Real>
struct RoundedWithError {
  Real rounded;
  Real error;
};

// Knuth's TwoSum.
template <std::floating_point Real>
constexpr RoundedWithError<Real> two_sum(Real a, Real b) {
  const Real sum = a + b;
  const Real b_virtual = sum - a;
  return {sum, (a - (sum - b_virtual)) + (b - b_virtual)};
}

// TwoSum of a and -b.
template <std::floating_point Real>
constexpr RoundedWithError<Real> two_difference(Real a, Real b) {
  const Real difference = a - b;
  const Real b_virtual = a - difference;
  return {difference, (a - (difference + b_virtual)) + (b_virtual - b)};
}

// Dekker's FastTwoSum. Requires |a| >= |b|. If finite operands overflow, `error` is the infinity of
// the opposite sign, so it still has the sign of the real error.
template <std::floating_point Real>
constexpr RoundedWithError<Real> fast_two_sum(Real a, Real b) {
  const Real sum = a + b;
  return {sum, b - (sum - a)};
}

// TwoProduct by fused multiply-add. Exact only if the error does not underflow, for which
// |a * b| >= 2^-968 suffices in double precision.
template <std::floating_point Real>
RoundedWithError<Real> two_product(Real a, Real b) {
  const Real product = a * b;
  return {product, std::fma(a, b, -product)};
}

}  // namespace ftpl
