// Helpers for the ranges of a ParametricSolver's columns.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "numeric/interval.h"

namespace ftpl {

inline double find_max_bonus(std::span<const Interval> bonus_ranges) {
  double magnitude = 0;
  for (const Interval& range : bonus_ranges) {
    magnitude = std::max({magnitude, -range.lower, range.upper});
  }
  return magnitude;
}

// Makes `range` contain [lower - error, upper + error], which is unbounded if `error` is infinite.
// The error must allow for the rounding of these two operations.
inline void widen_range(Interval& range, double lower, double upper, double error) {
  const bool is_bounded = std::isfinite(error);
  range.lower = std::min(range.lower, is_bounded ? lower - error : -HUGE_VAL);
  range.upper = std::max(range.upper, is_bounded ? upper + error : HUGE_VAL);
}

inline Interval clamp_range(const Interval& range, const Interval& bonus_range) {
  return {std::clamp(range.lower, bonus_range.lower, bonus_range.upper),
          std::clamp(range.upper, bonus_range.lower, bonus_range.upper)};
}

}  // namespace ftpl
