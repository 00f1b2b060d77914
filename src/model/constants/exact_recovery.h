// Conversions between a constant of the rounded input, an enclosure, and the exact constant.
#pragma once

#include <optional>
#include <string_view>

#include "formula/exact_real.h"

namespace ftpl {

// Whether a nonnegative constant is known only to lie in an interval that rounding cannot explain.
// Its estimate should then be the upper end, which is a valid bound.
inline bool is_bracketed(const Estimate& constant) {
  return constant.lower < constant.estimate * (1 - 1e-6);
}

// Widens the nonnegative constant `rounded` by `error`.
Estimate widen_constant(Interval rounded, double error);

// The unique multiple of 1 / `denominator` in `enclosure`, if the enclosure is narrow enough;
// otherwise a symbol `name` with that enclosure. `denominator` = 0 means unknown.
ExactReal recover_exact_value(std::string_view name, Interval enclosure, double denominator = 0);

// Rational reconstruction of a slope: a multiple of 1 / `loss_denominator` divided by a multiple of
// 1 / `coordinate_denominator` that is at most `max_distance`. Returns it if `enclosure` can
// contain only one such ratio.
std::optional<Rational> recover_slope(Interval enclosure, double loss_denominator,
                                      double coordinate_denominator, double max_distance);

}  // namespace ftpl
