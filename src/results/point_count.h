#pragma once

#include "model/problem.h"
#include "results/result.h"

namespace ftpl {

// Sets entry["points"] to the number of points, or to null if it is unknown, costly to count or at
// least 2^53. In the last case, and for a lower bound, adds `log10_points`.
void record_point_count(Json& entry, const Problem& problem);

}  // namespace ftpl
