// Let O(s) be the least cost of giving s units to all coordinates but one. No point with s - 1
// units uses all of any s increments, so O(s) - O(s - 1) is at most the increment of rank s, once
// each coordinate's increments are raised to their running maximum and given the lowest bonus.
// Likewise it is at least that of rank s, once they are lowered to the minimum of those that follow
// and given the highest bonus. These bound the slopes of the min-marginals, and so those of their
// hull.
#include "combinatorial/dag/allocation_ranges.h"

#include <algorithm>
#include <vector>

#include "combinatorial/dag/convex_allocation.h"
#include "combinatorial/min_plus/breakpoint_ranges.h"
#include "combinatorial/min_plus/min_plus.h"

namespace ftpl {
namespace {

// For each of `increments`, a lower or an upper bound on that of the coordinate's min-marginals
// without its own bonus.
std::vector<double> bound_marginal_increments(std::span<const double> increments, std::size_t total,
                                              std::span<const Interval> bonus_ranges,
                                              bool is_lower) {
  ConvexAllocation envelope{total, {increments.begin(), increments.end()}};
  std::vector<double> bonuses;
  for (const Interval& range : bonus_ranges) {
    double* own = &envelope.increments[envelope.offsets.back()];
    for (std::size_t j = 1; j < total; ++j) {
      if (is_lower) {
        own[j] = std::max(own[j], own[j - 1]);
      } else {
        own[total - j - 1] = std::min(own[total - j - 1], own[total - j]);
      }
    }
    envelope.offsets.push_back(envelope.offsets.back() + total);
    bonuses.push_back(is_lower ? range.lower : range.upper);
  }
  std::vector<double> bounds(increments.size());
  envelope.find_breakpoints(bonuses.data(), bounds.data());
  for (std::size_t i = 0; i < bounds.size(); ++i)
    bounds[i] += increments[i] - envelope.increments[i];
  return bounds;
}

}  // namespace

void widen_allocation_ranges(std::span<const double> increments, std::size_t total,
                             std::span<const Interval> bonus_ranges, double error,
                             std::span<Interval> ranges) {
  const std::vector<double> lower =
      bound_marginal_increments(increments, total, bonus_ranges, true);
  const std::vector<double> upper =
      bound_marginal_increments(increments, total, bonus_ranges, false);
  // Lane 0 has the lower bounds, and lane 1 the upper.
  std::vector<LaneBlock> marginals(total + 1);
  std::vector<LaneBlock> slopes(total);
  for (std::size_t first = 0; first < increments.size(); first += total) {
    for (std::size_t j = 0; j < total; ++j) {
      marginals[j + 1].lanes = {marginals[j].lanes[0] + lower[first + j],
                                marginals[j].lanes[1] + upper[first + j]};
    }
    get_min_plus_kernels().find_hull_breakpoints(marginals, LaneBlock::broadcast(0), slopes.data());
    for (std::size_t j = 0; j < total; ++j) {
      widen_range(ranges[first + j], slopes[j].lanes[0], slopes[j].lanes[1], 4 * error);
    }
  }
}

}  // namespace ftpl
