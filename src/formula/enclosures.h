// Elementary functions of intervals. Each result contains the real values, and is empty if some
// operand in the intervals lies outside the function's domain.
#pragma once

#include <cmath>
#include <numbers>

#include "formula/functions.h"

namespace ftpl::formula::enclosures {

// The double nearest pi lies below it.
inline constexpr Interval kPi{std::numbers::pi, std::numbers::pi + 0x1p-51};
inline constexpr Interval kReals{-HUGE_VAL, HUGE_VAL};

// Encloses a <cmath> function that is monotone on `domain` and has values in `range`.
Enclosure monotone(long double (*function)(long double), Interval a, Interval domain,
                   Interval range);

// [1, 1] if `is_proven_true`, [0, 0] if `is_proven_false`, and otherwise [0, 1].
Interval make_truth_interval(bool is_proven_true, bool is_proven_false);
Interval less(Interval a, Interval b);
Interval equal(Interval a, Interval b);
Interval logical_not(Interval a);

Interval intersection(Interval a, Interval b);
Interval abs(Interval a);
Interval integer_power(Interval a, unsigned exponent);
Enclosure quotient(Interval a, Interval b);
Enclosure mod(Interval a, Interval b);
Enclosure power(Interval a, Interval b);
Enclosure log(Interval a, unsigned base);
Interval sin(Interval a);
Interval cos(Interval a);
Enclosure tan(Interval a);
Interval atan2(Interval y, Interval x);

}  // namespace ftpl::formula::enclosures
