// The l1 Lipschitz constant on domains where any two points are joined by a shortest l1 path of
// steps between neighbours. There a pair of neighbours attains the maximum slope. Requires |loss| <
// 2^1022.
#pragma once

#include <span>

#include "model/constants/best_pair.h"
#include "model/domain/lattice.h"
#include "model/domain/subset_family.h"

namespace ftpl {

// For a full grid of at least two points, whose neighbours are adjacent along an axis. `loss_range`
// is max(loss) - min(loss).
MaxPairTracker find_steepest_grid_pair(const Domain& domain, std::span<const double> loss,
                                       AbsoluteDifference loss_range);

// A fast conservative test on a full grid: returns true only if G < `slope`.
bool is_grid_lipschitz_below(const Domain& domain, std::span<const double> loss, double slope);

// Considers neighbours only. Any steeper pair consists of two boundary points, because every other
// point has a shortest path to any target that starts with a step to a neighbour.
MaxPairTracker find_steepest_lattice_pair(const Domain& domain, const Lattice& lattice,
                                          std::span<const double> loss,
                                          AbsoluteDifference loss_range);

// Two subsets are neighbours if they differ by swapping one member.
PointPair find_steepest_subset_pair(const SubsetFamily& family, std::span<const double> loss);

}  // namespace ftpl
