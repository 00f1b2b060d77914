#include "numeric/interval.h"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "numeric/rational.h"

namespace ftpl {
namespace {

// A random finite, nonzero double. Half have a short significand, so that exact results are common.
double make_random_double(std::mt19937_64& generator) {
  const bool is_short = generator() % 2 == 0;
  const double value = std::bit_cast<double>(is_short ? generator() >> 48 << 48 : generator());
  if (!std::isfinite(value) || value == 0) return 1;
  if (generator() % 8 == 0)
    return std::copysign(0x1p-1074 * static_cast<double>(1 + generator() % 99), value);
  int exponent = 0;
  return generator() % 2 == 0 ? std::frexp(value, &exponent) : value;
}

}  // namespace

TEST_CASE(
    "operations on point intervals give the narrowest enclosure, including overflow and "
    "underflow") {
  std::mt19937_64 generator(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const double x = make_random_double(generator);
    const double y = make_random_double(generator);
    CAPTURE(x);
    CAPTURE(y);
    const Interval a = Interval::point(x);
    const Interval b = Interval::point(y);
    REQUIRE(a + b == enclose(Rational(x) + Rational(y)));
    REQUIRE(a - b == enclose(Rational(x) - Rational(y)));
    REQUIRE(a * b == enclose(Rational(x) * Rational(y)));
    REQUIRE(a / b == enclose(Rational(x) / Rational(y)));
    const Interval root = sqrt(Interval::point(std::abs(x)));
    REQUIRE(Rational(root.lower) * Rational(root.lower) <= Rational(std::abs(x)));
    REQUIRE(Rational(root.upper) * Rational(root.upper) >= Rational(std::abs(x)));
    REQUIRE(root.upper <= std::nextafter(root.lower, HUGE_VAL));
  }
}

TEST_CASE("interval operations handle mixed signs, zeros and infinite endpoints") {
  constexpr double kInf = HUGE_VAL;
  constexpr double kMax = std::numeric_limits<double>::max();
  constexpr Interval kRealLine{-kInf, kInf};
  CHECK(Interval{-2, 3} * Interval{-5, 4} == Interval{-15, 12});
  CHECK(Interval{1, 2} - Interval{1, 2} == Interval{-1, 1});
  CHECK(Interval{-2, 3} / Interval{-4, -2} == Interval{-1.5, 1});
  CHECK(Interval{} * kRealLine == Interval{});
  CHECK(Interval{0, 1} * Interval{1, kInf} == Interval{0, kInf});
  CHECK(Interval{kMax, kMax} + Interval{kMax, kMax} == Interval{kMax, kInf});
  CHECK(Interval{1, kInf} - Interval{1, kInf} == kRealLine);
  CHECK(Interval{1, kInf} / Interval{1, kInf} == Interval{0, kInf});
  CHECK(Interval{1, 2} / Interval{-1, 1} == kRealLine);
  CHECK(Interval{1, 2} / Interval{} == kRealLine);
  CHECK(Interval{1, 2} / Interval{-0.0, 4} == Interval{0.25, kInf});
  CHECK(Interval{1, 2} / Interval{-4, 0} == Interval{-kInf, -0.25});
  CHECK(Interval{NAN, 1} * Interval{1, 2} == kRealLine);
  CHECK(sqrt(Interval{-1, 9}) == Interval{0, 3});
  CHECK(sqrt(Interval{4, kInf}) == Interval{2, kInf});
  CHECK(sqrt(Interval{-2, -1}) == kRealLine);
}

}  // namespace ftpl
