#include "numeric/ball.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>

#include "numeric/rational.h"

namespace ftpl {
namespace {

// Exact, provided that all bits of `value` are within the exponent range of double.
Rational convert_extended_to_rational(ExtendedFloat value) {
  Rational sum;
  while (value != 0) {
    const auto part = static_cast<double>(value);
    sum += Rational(part);
    value -= part;
  }
  return sum;
}

// A ball with a 64-bit significand. Its error is 0, or between 2^-80 and 1/2 of its magnitude.
Ball make_random_ball(std::mt19937_64& generator) {
  const auto significand = static_cast<ExtendedFloat>(generator() | 1U);
  const ExtendedFloat magnitude = std::ldexp(significand, static_cast<int>(generator() % 80) - 104);
  const ExtendedFloat error = std::ldexp(magnitude, -1 - static_cast<int>(generator() % 80));
  return {generator() % 2 == 0 ? magnitude : -magnitude, generator() % 3 == 0 ? 0 : error};
}

Rational get_ball_endpoint(Ball ball, int side) {
  return convert_extended_to_rational(ball.value) + side * convert_extended_to_rational(ball.error);
}

// The extrema of +, -, * and / over two balls are at pairs of endpoints.
template <class Operation>
void check_ball_operation(Ball a, Ball b, Operation operation) {
  const Ball result = operation(a, b);
  const Rational value = convert_extended_to_rational(result.value);
  Rational max_deviation;
  for (const int a_side : {-1, 1}) {
    for (const int b_side : {-1, 1}) {
      const Rational exact = operation(get_ball_endpoint(a, a_side), get_ball_endpoint(b, b_side));
      max_deviation = std::max(max_deviation, abs(exact - value));
    }
  }
  const Rational error = convert_extended_to_rational(result.error);
  REQUIRE(max_deviation <= error);
  const Rational slack = 32 * convert_extended_to_rational(kExtendedEpsilon);
  REQUIRE(error <= max_deviation + slack * (abs(value) + max_deviation));
}

TEST_CASE("Ball arithmetic contains the rational result, within a few ulp of the least error") {
  std::mt19937_64 generator(1);
  for (int trial = 0; trial < 2000; ++trial) {
    CAPTURE(trial);
    const Ball a = make_random_ball(generator);
    Ball b = make_random_ball(generator);
    if (trial % 4 == 0) b = {std::nextafter(a.value, 0.0L), a.error};  // a - b cancels
    check_ball_operation(a, b, std::plus());
    check_ball_operation(a, b, std::minus());
    check_ball_operation(a, b, std::multiplies());
    check_ball_operation(a, b, std::divides());
  }
}

TEST_CASE("conversions between Ball and Interval contain both endpoints") {
  std::mt19937_64 generator(2);
  for (int trial = 0; trial < 2000; ++trial) {
    CAPTURE(trial);
    const Ball ball = make_random_ball(generator);
    const Interval interval = ball.interval();
    REQUIRE(Rational(interval.lower) <= get_ball_endpoint(ball, -1));
    REQUIRE(Rational(interval.upper) >= get_ball_endpoint(ball, 1));
    REQUIRE(interval.width() <= 2 * ball.error + 0x1p-49 * std::abs(ball.value));

    const auto other = static_cast<double>(make_random_ball(generator).value);
    const Interval hull = get_hull(interval, Interval::point(other));
    REQUIRE(get_ball_endpoint(Ball::from_interval(hull), -1) <= Rational(hull.lower));
    REQUIRE(get_ball_endpoint(Ball::from_interval(hull), 1) >= Rational(hull.upper));
  }
  CHECK(Ball{0.1}.interval() == Interval::point(0.1));
  CHECK(Ball{0x1p2000L}.interval() == Interval{std::numeric_limits<double>::max(), HUGE_VAL});
  CHECK(Ball{0x1p-2000L}.interval() == Interval{0, 0x1p-1074});
}

TEST_CASE("Ball::sign is empty exactly when the ball contains 0 and other numbers") {
  CHECK(Ball{2, 1}.sign() == 1);
  CHECK(Ball{-2, 1}.sign() == -1);
  CHECK(Ball{}.sign() == 0);
  CHECK(!Ball{1, 1}.sign());
  CHECK(!Ball{0, 0x1p-2000L}.sign());
  CHECK(difference(0.1, 0.1).sign() == 0);
  CHECK(difference(0x1p-1074, 0).sign() == 1);
  // The sum rounds to 1, so the computed difference is 0 and the exact one is not.
  CHECK(!(Ball{1} + Ball{0x1p-200} - Ball{1}).sign());
}

TEST_CASE("an infinite endpoint or a divisor that contains 0 gives an unbounded Ball") {
  for (const Ball ball : {Ball{1} / Ball{}, Ball{1} / Ball{1, 1}, Ball{1} / Ball{-1, 2},
                          Ball::from_interval({1, HUGE_VAL}), Ball{1} / Ball{} * Ball{}}) {
    CHECK(!ball.sign());
    CHECK(ball.interval() == Interval{-HUGE_VAL, HUGE_VAL});
  }
}

}  // namespace
}  // namespace ftpl
