// Simplifies a candidate for presentation: few points, few rounds, D = G = 1, and few digits.
#pragma once

#include "search/score.h"

namespace ftpl {

// The score decreases by at most 0.4%, or for a counterexample by 10% of its excess over 1; a score
// above 10 may decrease to 10. With `minimize_point_count`, a counterexample may first lose half of
// its excess in order to remove points.
Candidate shrink_candidate(const SearchSpecification& specification, Candidate candidate,
                           Scorer scorer, bool minimize_point_count = false);

}  // namespace ftpl
