// Ball (midpoint-radius) arithmetic in long double: the floating-point filter before exact
// arithmetic. The exponent range covers a product of fifteen doubles, so no operation overflows or
// underflows.
#pragma once

#include <cmath>
#include <limits>
#include <optional>

#include "numeric/interval.h"

namespace ftpl {

using ExtendedFloat = long double;
static_assert(std::numeric_limits<ExtendedFloat>::max_exponent >= 16384,
              "the error bounds need an 80-bit or 128-bit long double");

// Twice the relative error of one operation.
constexpr ExtendedFloat kExtendedEpsilon = std::numeric_limits<ExtendedFloat>::epsilon();
constexpr ExtendedFloat kExtendedInfinity = std::numeric_limits<ExtendedFloat>::infinity();

// Guarantee: the real number lies in [value - error, value + error].
struct Ball {
  ExtendedFloat value = 0;
  ExtendedFloat error = 0;

  // The ball around the rounded `value` of one operation. `propagated_error` bounds the effect of
  // the operands' errors.
  static Ball rounded(ExtendedFloat value, ExtendedFloat propagated_error) {
    return {value,
            propagated_error * (1 + 8 * kExtendedEpsilon) + std::abs(value) * kExtendedEpsilon};
  }

  // -1, 0 or 1. Empty if the ball contains 0 and other numbers.
  std::optional<int> sign() const {
    if (std::abs(value) > error) return value > 0 ? 1 : -1;
    if (error == 0) return 0;
    return std::nullopt;
  }

  Interval interval() const {
    if (!(error < kExtendedInfinity)) return {-HUGE_VAL, HUGE_VAL};
    const ExtendedFloat radius = error == 0 ? 0 : rounded(value, error).error;
    Interval bounds{static_cast<double>(value - radius), static_cast<double>(value + radius)};
    if (bounds.lower > value - radius) bounds.lower = std::nextafter(bounds.lower, -HUGE_VAL);
    if (bounds.upper < value + radius) bounds.upper = std::nextafter(bounds.upper, HUGE_VAL);
    return bounds;
  }

  // A ball that contains `bounds`. An infinite endpoint gives an infinite error.
  static Ball from_interval(Interval bounds) {
    if (std::isinf(bounds.lower) || std::isinf(bounds.upper)) return {0, kExtendedInfinity};
    return {bounds.lower,
            (static_cast<ExtendedFloat>(bounds.upper) - bounds.lower) * (1 + kExtendedEpsilon)};
  }
};

inline Ball operator+(Ball a, Ball b) {
  return Ball::rounded(a.value + b.value, a.error + b.error);
}

inline Ball operator-(Ball a, Ball b) { return a + Ball{-b.value, b.error}; }

inline Ball operator*(Ball a, Ball b) {
  return Ball::rounded(a.value * b.value,
                       std::abs(a.value) * b.error + (std::abs(b.value) + b.error) * a.error);
}

inline Ball operator/(Ball a, Ball b) {
  const ExtendedFloat min_divisor = std::abs(b.value) - b.error;
  if (!(min_divisor > 0)) return {0, kExtendedInfinity};
  const ExtendedFloat quotient = a.value / b.value;
  return Ball::rounded(quotient, (a.error + std::abs(quotient) * b.error) / min_divisor);
}

inline Ball difference(double a, double b) { return Ball{a} - Ball{b}; }

}  // namespace ftpl
