// Prunes points whose probability of leading is negligible. In high dimensions dominance removes no
// point, although most may have a much greater loss than the leader.
//
// A point p leads only if Z . (p - q) is at least its loss deficit against a reference point q, and
// the Chernoff bound limits the probability of that event.
#pragma once

#include <span>
#include <vector>

#include "stability/stratified/stratum.h"

namespace ftpl {

struct PrunedCandidates {
  std::vector<PointIndex> points;
  double pruned_probability = 0;  // bounds P(a pruned point leads in either round)
};

// Removes the points that lead with probability below `threshold`. Requires a density.
PrunedCandidates prune_by_chernoff_bound(const StratumGeometry& geometry,
                                         std::span<const PointIndex> points, double threshold);

}  // namespace ftpl
