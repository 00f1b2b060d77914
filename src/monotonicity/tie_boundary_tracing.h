// Constructs ties for d > 1 by boundary tracing. A trace starts at a random sigma and follows a ray
// until a leader changes, which puts it on a face of the power diagram. It continues within that
// face to one of lower dimension, and so on to a vertex. A trace tracks the leaders at sigma, at
// the shifted sigma, or both.
#pragma once

#include <cstdint>
#include <vector>

#include "monotonicity/tie_point.h"

namespace ftpl {

// Returns the start of trace `index` and each boundary point it reaches, within the bounds of the
// support.
std::vector<TiePoint> trace_tie_boundaries(const TiePointSpace& space, std::uint64_t seed,
                                           std::uint64_t index);

}  // namespace ftpl
