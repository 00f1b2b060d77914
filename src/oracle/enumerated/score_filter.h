// The floating-point filter that precedes exact tie resolution: it classifies enclosures of scores
// as within a tolerance of the minimum, beyond it, or undecided.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "model/domain/domain.h"
#include "numeric/interval.h"

namespace ftpl {

// Encloses a sum of `term_count` rounded terms, whose magnitudes add up to `size`, and whose inputs
// contribute an absolute error of `input_error`.
inline Interval enclose_rounded_sum(double sum, double size, std::size_t term_count,
                                    double input_error) {
  if (!(size < HUGE_VAL)) return {-HUGE_VAL, HUGE_VAL};
  const double error = static_cast<double>(term_count + 8) * 0x1p-52 * size + input_error +
                       std::numeric_limits<double>::min();
  return {sum - error, sum + error};
}

// Encloses loss - sigma . w at `point`, for every noise vector within one ulp of `sigma`.
inline Interval enclose_score(const Domain& domain, PointIndex point, double loss,
                              std::span<const double> sigma, double input_error = 0) {
  double score = loss;
  double size = std::abs(loss);
  double max_coordinate = 0;
  for (std::size_t k = 0; k < sigma.size(); ++k) {
    const double term = sigma[k] * domain.at(point, k);
    score -= term;
    size += std::abs(term);
    max_coordinate = std::max(max_coordinate, std::abs(domain.at(point, k)));
  }
  // The maximum avoids a subnormal product, which is slow.
  return enclose_rounded_sum(
      score, size, sigma.size(),
      input_error + std::max(max_coordinate, 1.0) * std::numeric_limits<double>::min());
}

// Call `add` with every score, then `set_tolerance`, and then classify the scores.
class ScoreFilter {
 public:
  void add(Interval score) {
    minimum_ = {std::min(minimum_.lower, score.lower), std::min(minimum_.upper, score.upper)};
  }
  void set_tolerance(Interval tolerance) { limit_ = minimum_ + tolerance; }

  Interval minimum() const { return minimum_; }
  // Encloses the minimum plus the tolerance.
  Interval limit() const { return limit_; }

  bool may_be_minimum(Interval score) const { return score.lower <= minimum_.upper; }
  bool is_excluded(Interval score) const { return score.lower > limit_.upper; }
  bool is_undecided(Interval score) const {
    return score.upper > limit_.lower && !is_excluded(score);
  }

 private:
  Interval minimum_{HUGE_VAL, HUGE_VAL};
  Interval limit_;
};

}  // namespace ftpl
