// Strata of the pairs (item, score) of rank_crossings.h: groups of items with similar shifts, times
// intervals of scores. Each has bounds on the mean change of rank.
#pragma once

#include <cstddef>
#include <vector>

#include "stability/ranking/rank_crossings.h"

namespace ftpl {

struct CrossingStrata {
  // From -inf to +inf. The number of intervals is a multiple of kScoreLanes.
  std::vector<double> edges{};
  std::vector<std::size_t> group_of_item{};
  std::vector<CrossingBounds> bounds{};  // by group, then by interval

  std::size_t get_interval_count() const { return edges.size() - 1; }
  const CrossingBounds& get_bounds(std::size_t item, std::size_t interval) const {
    return bounds[group_of_item[item] * get_interval_count() + interval];
  }
};

// The mean distance of the shifts from their median.
double compute_shift_deviation(const RankedItems& items);

// The mean varies within a stratum by about the fraction `resolution` along each of the two axes.
// `tolerance` is that of RankCrossings::bound_means.
CrossingStrata make_crossing_strata(const RankedItems& items, double resolution, double tolerance);

}  // namespace ftpl
