// The error-free transformations against rational arithmetic.
#include "numeric/error_free.h"

#include <doctest/doctest.h>

#include <cfloat>
#include <cmath>
#include <random>
#include <utility>

#include "numeric/rational.h"

namespace ftpl {
namespace {

template <typename Real>
Real draw_operand(std::mt19937_64& engine, int exponent) {
  return std::ldexp(std::uniform_real_distribution<Real>(-1, 1)(engine), exponent);
}

// A long double of moderate exponent is the exact sum of two doubles on x86, and three on ARM64.
Rational convert_to_rational(long double value) {
  Rational sum = 0;
  for (int part = 0; part < 3; ++part) {
    const auto leading = static_cast<double>(value);
    sum += Rational(leading);
    value -= leading;
  }
  return sum;
}

template <typename Real>
Rational add_components(RoundedWithError<Real> result) {
  return convert_to_rational(result.rounded) + convert_to_rational(result.error);
}

// Operand exponents are in [min_exponent, max_exponent] and differ by at most 70.
template <typename Real>
void check_error_free_sums(int min_exponent, int max_exponent) {
  std::mt19937_64 engine(1);
  int inexact_count = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    CAPTURE(trial);
    const int exponent = std::uniform_int_distribution(min_exponent, max_exponent - 70)(engine);
    Real a = draw_operand<Real>(engine, exponent + static_cast<int>(engine() % 71));
    Real b = draw_operand<Real>(engine, exponent + static_cast<int>(engine() % 71));
    const Rational expected_sum = convert_to_rational(a) + convert_to_rational(b);
    const Rational expected_difference = convert_to_rational(a) - convert_to_rational(b);
    CHECK(two_sum(a, b).rounded == a + b);
    CHECK(add_components(two_sum(a, b)) == expected_sum);
    CHECK(two_difference(a, b).rounded == a - b);
    CHECK(add_components(two_difference(a, b)) == expected_difference);
    if (std::abs(a) < std::abs(b)) std::swap(a, b);
    CHECK(fast_two_sum(a, b).rounded == a + b);
    CHECK(add_components(fast_two_sum(a, b)) == expected_sum);
    inexact_count += static_cast<int>(convert_to_rational(a + b) != expected_sum);
  }
  CHECK(inexact_count > 300);
}

TEST_CASE("two_sum, two_difference and fast_two_sum are exact, including for subnormal operands") {
  check_error_free_sums<double>(-1000, 1022);
  check_error_free_sums<double>(-1050, -970);
  check_error_free_sums<long double>(-500, 500);
}

TEST_CASE("two_product is exact down to products of 2^-968") {
  std::mt19937_64 engine(2);
  std::uniform_real_distribution significand(1.0, 2.0);
  for (int exponent = -968; exponent <= 1021; ++exponent) {
    CAPTURE(exponent);
    const double a = std::ldexp(significand(engine), exponent / 3);
    const double b =
        std::ldexp(significand(engine), exponent - exponent / 3) * (exponent % 2 == 0 ? 1 : -1);
    const Rational expected = Rational(a) * Rational(b);
    CHECK(two_product(a, b).rounded == a * b);
    CHECK(add_components(two_product(a, b)) == expected);
  }
}

TEST_CASE("the error of fast_two_sum has the correct sign after an overflow") {
  CHECK(fast_two_sum(DBL_MAX, DBL_MAX).error == -HUGE_VAL);
  CHECK(fast_two_sum(-DBL_MAX, -DBL_MAX).error == HUGE_VAL);
}

}  // namespace
}  // namespace ftpl
