// Interval arithmetic. Guarantee: the result of each operation contains the real result for every
// choice of operands. Endpoints are rounded outward only where the operation is inexact.
#pragma once
#include "ftpl/interval.h"

namespace ftpl {

Interval operator-(Interval a);
Interval operator+(Interval a, Interval b);
Interval operator-(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
Interval operator/(Interval a, Interval b);
Interval sqrt(Interval a);

// The narrowest interval that contains both.
Interval get_hull(Interval a, Interval b);
// The greatest absolute value.
double get_magnitude(Interval a);
// Moves each endpoint outward by `margin`.
Interval widen(Interval a, double margin);

// The midpoint as the estimate, and the endpoints as its bounds.
Estimate to_estimate(Interval value);
// Clamps value.estimate, value.lower and value.upper to `range`.
Estimate clamp_estimate(Estimate value, Interval range);

}  // namespace ftpl
