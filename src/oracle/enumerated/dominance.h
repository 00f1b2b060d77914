// Dominance pruning: removes points that are not a minimizer anywhere in a box of noise space.
//
// p is dominated by q if the maximum of sigma . (p - q) - (L(p) - L(q)) over the box is negative.
// Guarantee: a point is removed only if it is dominated in real arithmetic, for all losses and box
// endpoints within a few ulp of those given. No minimizer is removed, even a tied one.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "model/domain/domain.h"

namespace ftpl {

// The cumulative losses of two rounds at every point, each with a scale factor.
struct ScaledLosses {
  std::array<std::span<const double>, 2> values;
  std::array<double, 2> factors = {1, 1};
  // The error bound of the scaled losses, if the doubles approximate exact input values.
  std::optional<double> input_error{};

  double at(std::size_t round, PointIndex point) const {
    return factors[round] * values[round][point];
  }
};

// The points that may still be a minimizer in at least one of two rounds.
class DominanceFilter {
 public:
  // Replaces the loss of a point that is dominated in a round.
  static constexpr double kDominated = HUGE_VAL;
  static constexpr std::size_t kMaxVectorLanes = 8;

  DominanceFilter(const Domain& domain, const ScaledLosses& losses, std::vector<PointIndex> points);

  // On a full grid, tests each point against its two neighbours along coordinate k.
  void prune_by_neighbours(std::size_t k, Interval side);
  // Searches for dominating points while a pass removes more than a fraction 1 /
  // `max_passes_per_removal` of the points. The lower endpoints of `box` must be finite. Returns
  // the work done.
  double prune(std::span<const Interval> box, double max_passes_per_removal);

  // In the order passed to the constructor.
  const std::vector<PointIndex>& points() const { return points_; }
  bool may_lead(std::size_t round, std::size_t slot) const {
    return losses_[round][slot] != kDominated;
  }
  // Marks a point as dominated in `round`, as known from an enclosing box.
  void exclude(std::size_t round, std::size_t slot) { losses_[round][slot] = kDominated; }

 private:
  void compact();
  std::size_t padded_size() const;

  const Domain& domain_;
  const ScaledLosses& all_losses_;
  std::vector<PointIndex> points_;
  std::array<std::vector<double>, 2> losses_;  // padded with kOut
  std::vector<double> coordinates_;            // [k * stride_ + slot]; filled by `prune`
  std::size_t stride_ = 0;
};

}  // namespace ftpl
