#include "numeric/expansion.h"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <random>

#include "numeric/rational.h"

namespace ftpl {
namespace {

// A double of either sign, below 2^max_exponent and mostly above 2^(-max_exponent - 53).
double make_random_term(std::mt19937_64& generator, int max_exponent) {
  const auto significand = static_cast<double>(generator() >> 11U);
  const int exponent = static_cast<int>(generator() % (2U * max_exponent + 1)) - max_exponent;
  return std::ldexp(generator() % 2 == 0 ? significand : -significand, exponent - 53);
}

void check_expansion(const Expansion& sum, const Rational& expected) {
  REQUIRE(sum.sign() == expected.sign());
  REQUIRE(sum.enclosure() == enclose(expected));
}

TEST_CASE("Expansion matches the rational sum of terms and products, through cancellation") {
  std::mt19937_64 generator(1);
  // With 1023, products overflow and underflow.
  for (const int max_exponent : {2, 60, 460, 1023}) {
    CAPTURE(max_exponent);
    for (int trial = 0; trial < 100; ++trial) {
      CAPTURE(trial);
      Expansion sum;
      Rational expected;
      for (int step = 0; step < 4; ++step) {
        const double term = make_random_term(generator, max_exponent);
        sum.add(term);
        check_expansion(sum, expected += Rational(term));
        const double a = make_random_term(generator, max_exponent);
        const double b = make_random_term(generator, max_exponent);
        sum.add_product(a, b);
        check_expansion(sum, expected += Rational(a) * Rational(b));
      }
      // Removing the leading 53 bits exposes the lower-order components.
      for (int step = 0; step < 6 && std::isfinite(to_double(expected)); ++step) {
        const double leading = to_double(expected);
        sum.add(-leading);
        check_expansion(sum, expected -= Rational(leading));
      }

      const double residual = make_random_term(generator, max_exponent);
      Expansion perturbed = sum;
      perturbed.add_product(residual, 0.1);
      perturbed.subtract(sum);
      check_expansion(perturbed, Rational(residual) * Rational(0.1));
    }
  }
}

TEST_CASE("Expansion is exact where a partial sum overflows or a product underflows") {
  constexpr double kMax = std::numeric_limits<double>::max();
  Expansion sum;
  for (const double term : {kMax, kMax, 1.0}) sum.add(term);
  CHECK(sum.enclosure() == Interval{kMax, HUGE_VAL});
  for (const double term : {-kMax, -kMax}) sum.add(term);
  CHECK(sum.enclosure() == Interval::point(1));

  sum.clear();
  CHECK(sum.sign() == 0);
  CHECK(sum.enclosure() == Interval{});
  sum.add_product(-0x1p-1074, 0x1p-1074);
  CHECK(sum.sign() == -1);
  CHECK(sum.enclosure() == Interval{-0x1p-1074, 0});
}

}  // namespace
}  // namespace ftpl
