// Subtracts a constant common to the losses of all points. Plays and regret are invariant to it,
// and the rounding error of every sum of losses would otherwise grow with its magnitude.
#pragma once

#include <cmath>
#include <span>

#include "model/problem.h"
#include "numeric/simd/array_loops.h"

namespace ftpl {

// False for a low-precision oracle, whose rounding depends on the magnitude of the losses.
inline bool is_offset_invariant(const OracleSettings& oracle) {
  return oracle.precision == Precision::kDouble;
}

// If `loss` is nearly constant, subtracts loss[0] from every element and returns it. Otherwise
// returns 0. The subtractions are exact by Sterbenz's lemma.
inline double subtract_offset(std::span<double> loss) {
  const double offset = loss.front();
  const double tolerance = std::abs(offset) / 64;
  if (!(std::abs(loss.back() - offset) < tolerance)) return 0;
  if (!(find_value_range(loss).width() < tolerance)) return 0;
  for (double& value : loss) value -= offset;
  return offset;
}

}  // namespace ftpl
