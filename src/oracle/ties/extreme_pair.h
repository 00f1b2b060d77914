// Selects one point from each round's tied set so as to minimize or maximize the displacement.
#pragma once

#include <span>

#include "model/constants/best_pair.h"
#include "model/losses/round.h"
#include "oracle/measure.h"

namespace ftpl {

// `before` and `after` must be sorted. No other pair has a lower floating-point `measure` (a higher
// one if `farthest` is set).
PointPair find_extreme_pair(const Round& round, Measure measure, bool farthest,
                            std::span<const PointIndex> before, std::span<const PointIndex> after);

}  // namespace ftpl
