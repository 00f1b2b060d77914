// Exact rational arithmetic (GMP). Slow to compile: include it only where rationals are used.
#pragma once

#include <boost/multiprecision/gmp.hpp>
#include <span>
#include <string_view>

#include "numeric/interval.h"

namespace ftpl {

using Rational = boost::multiprecision::number<boost::multiprecision::gmp_rational,
                                               boost::multiprecision::et_off>;

using Integer =
    boost::multiprecision::number<boost::multiprecision::gmp_int, boost::multiprecision::et_off>;

// The narrowest interval with double endpoints that contains `value`.
Interval enclose(const Rational& value);

// Rounds toward zero. Returns an infinity if |value| exceeds DBL_MAX.
double to_double(const Rational& value);

// The nearest double, with ties to even.
double round_to_nearest(const Rational& value);

// The value of an unsigned numeral such as 1.5e-3, whose exponent is within the range of doubles.
Rational parse_decimal(std::string_view numeral);

// The decimal with the fewest digits that rounds to `value`, which is finite. A numeral of up to 15
// significant digits is recovered from its double this way.
Rational get_shortest_decimal(double value);

Rational sum_exactly(std::span<const double> terms);

}  // namespace ftpl
