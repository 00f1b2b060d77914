// Encloses the thresholds at which the leader's coordinate `axis` passes each of its possible
// values as sigma[axis] varies. It is a floating-point counterpart of LowerEnvelope for callers
// that process many lines.
//
// Guarantee: within the oracle's region, that coordinate of every minimizer is at most values[i]
// below thresholds[i], and at least values[i + 1] above it.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "geometry/monotone_chain.h"
#include "oracle/enumerated/oracle.h"

namespace ftpl {

class LineThresholds {
 public:
  // The result and scratch buffers. Each thread needs its own.
  struct Line {
    std::vector<Interval> thresholds;  // both endpoints are nondecreasing
    std::vector<double> objectives;
    std::vector<double> heights;
    MonotoneChain<std::size_t> hull;
  };

  // `values` must increase strictly and include coordinate `axis` of every candidate.
  LineThresholds(const Oracle& oracle, std::size_t axis, std::vector<double> values);

  // For the line through `sigma`, whose coordinate on the axis is ignored.
  void find(std::span<const double> sigma, Line& line) const;
  // The work per line, in the units of Oracle::leaders.
  double work() const;

 private:
  // Sets line.heights to the minimum objective at each value. Returns a bound on their magnitudes.
  double compute_min_objectives(std::span<const double> sigma, Line& line) const;

  std::size_t axis_;
  std::vector<double> values_;
  std::vector<std::size_t> starts_;  // offset of each value's candidates in the arrays below
  std::vector<double> losses_;
  std::vector<std::vector<double>> coordinates_;
  double max_loss_magnitude_ = 0;
  std::vector<double> max_coordinate_magnitudes_;
};

}  // namespace ftpl
