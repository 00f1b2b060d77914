// The lower envelope of the objectives L(w) - sigma . w as one coordinate of sigma varies. It is
// computed as a lower convex hull by the monotone chain algorithm, with a ball-arithmetic filter
// before rationals.
//
// Guarantee: the leaders, breakpoints and tied sets are those of real arithmetic on the part of the
// line inside the oracle's region. Outside it they refer to the oracle's candidates only.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "geometry/monotone_chain.h"
#include "numeric/ball.h"
#include "numeric/rational.h"
#include "oracle/enumerated/oracle.h"

namespace ftpl {

class LowerEnvelope {
 public:
  // The line through `sigma`, whose coordinate `axis` is ignored. The oracle must be rational, and
  // outlive this.
  LowerEnvelope(const Oracle& oracle, std::size_t axis, std::vector<Rational> sigma);

  // In increasing order of coordinate `axis`. Leader i is a minimizer from breakpoint i - 1 to
  // breakpoint i, and has the lowest index among points that tie on that whole segment.
  std::span<const PointIndex> leaders() const { return chain_.lines(); }
  double position(std::size_t leader) const { return positions_[chain_.lines()[leader]]; }

  // The number of breakpoints, which is leaders().size() - 1. They increase strictly.
  std::size_t breakpoints() const { return chain_.size() - 1; }
  Rational breakpoint(std::size_t i) const;
  const Ball& approximate_breakpoint(std::size_t i) const { return chain_.starts()[i + 1]; }
  // All minimizers at breakpoint i, in increasing order of index.
  std::vector<PointIndex> tied(std::size_t i) const;

  // The line's noise vector whose varying coordinate is `value`.
  std::vector<Rational> get_sigma_at(const Rational& value) const;

 private:
  // Coordinate k of `to` minus that of `from`.
  Ball get_step(PointIndex from, PointIndex to, std::size_t k) const;
  Rational get_exact_step(PointIndex from, PointIndex to, std::size_t k) const;
  // The objective of `to` minus that of `from`, with sigma[axis] = 0.
  Ball compute_objective_difference(PointIndex from, PointIndex to) const;
  Rational compute_exact_objective_difference(PointIndex from, PointIndex to) const;
  // The value of the varying coordinate at which the two tie.
  Ball compute_crossing(PointIndex from, PointIndex to) const;
  Rational compute_exact_crossing(PointIndex from, PointIndex to) const;
  void append(PointIndex point);

  const Oracle* oracle_;
  std::size_t axis_;
  std::span<const double> positions_;
  // Error bounds of a difference of two losses or coordinates. Zero without exact totals.
  ExtendedFloat loss_error_ = 0;
  ExtendedFloat coordinate_error_ = 0;
  std::vector<Rational> sigma_;
  std::vector<Ball> approximate_sigma_;
  std::vector<PointIndex> order_;  // the candidates, sorted by position
  MonotoneChain<PointIndex, Ball> chain_;
};

}  // namespace ftpl
