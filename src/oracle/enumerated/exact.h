// Oracle queries in exact arithmetic, for noise vectors that are not doubles.
#pragma once

#include <span>
#include <vector>

#include "numeric/rational.h"
#include "oracle/enumerated/oracle.h"
#include "oracle/ties/exact_scores.h"

namespace ftpl {

// The oracle's cumulative loss and coordinates: the input as typed if it has exact totals, and
// otherwise its doubles.
ExactReal get_oracle_total(const Oracle& oracle, PointIndex point);
ExactReal get_oracle_coordinate(const Oracle& oracle, PointIndex point, std::size_t k);
// Whether all of the oracle's cumulative losses and coordinates are rational.
bool is_rational(const Oracle& oracle);

// L(w) - sigma . w at one point, up to a constant. The oracle must be rational.
Rational compute_exact_objective(const Oracle& oracle, PointIndex point,
                                 std::span<const Rational> sigma);

// Every point within `slack` of the minimum.
ExactMinimizers find_exact_minimizers(const Oracle& oracle, std::span<const ExactReal> sigma,
                                      const ExactReal& slack = {});
// As find_exact_minimizers for a rational sigma, returning the points only.
std::vector<PointIndex> find_rational_minimizers(const Oracle& oracle,
                                                 std::span<const Rational> sigma,
                                                 const Rational& slack = 0);

// Returns the exact minimizers at a sigma of doubles. `points` must include every minimizer.
std::vector<PointIndex> resolve_candidates_exactly(const Oracle& oracle,
                                                   std::span<const PointIndex> points,
                                                   std::span<const double> sigma);

}  // namespace ftpl
