// Exact scores L(w) - sigma . w of the input as typed, and the selection of their minimizers.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/noise/exact_noise.h"

namespace ftpl {

struct ExactMinimizers {
  // In increasing order. If `is_decided` is false, it includes points whose irrational scores could
  // not be compared.
  std::vector<PointIndex> points;
  bool is_decided = true;
};

// The exact inputs behind the floating-point scores of one query.
struct ExactScores {
  RoundingBound total_bound;                         // of L
  std::function<ExactReal(PointIndex)> get_total{};  // L, up to a constant
  const ExactNoise* noise = nullptr;
};

// Bounds the difference between any score computed from the doubles and its exact value, given the
// error bound `total_error` of the cumulative losses.
double bound_score_error(const Domain& domain, double total_error, std::span<const double> sigma);

ExactReal compute_exact_score(const Domain& domain, const ExactReal& total, PointIndex point,
                              std::span<const ExactReal> sigma);

// alpha + beta ||sigma||_1.
ExactReal compute_exact_slack(const OracleSettings& settings, std::span<const ExactReal> sigma);

// A common denominator of all scores and the slack, or 0 if none is known.
double get_score_denominator(const Domain& domain, const ExactScores& scores,
                             const OracleSettings& settings, std::span<const double> sigma);

// Returns the elements of `points` whose score is within `slack` of their minimum score.
ExactMinimizers select_minimizers(std::span<const PointIndex> points,
                                  const std::function<ExactReal(PointIndex)>& get_score,
                                  const ExactReal& slack);

}  // namespace ftpl
