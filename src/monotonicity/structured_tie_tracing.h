// Constructs ties on a structured domain by moving coordinates of sigma onto exact breakpoints.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "monotonicity/structured_tie_space.h"

namespace ftpl {

inline constexpr std::size_t kMaxMovedCoordinates = 6;

// The points of trace `index`, all in the support. From a random draw, the checked coordinate moves
// onto one of its breakpoints. Further coordinates then move to their nearest breakpoints, which
// keeps every earlier tie. The space's costs must be rational. `max_point_count` is from 1 to
// kMaxMovedCoordinates.
std::vector<StructuredTiePoint> trace_structured_ties(const StructuredTieSpace& space,
                                                      std::uint64_t seed, std::size_t index,
                                                      std::size_t max_point_count);

}  // namespace ftpl
