// An empirical-Bernstein confidence sequence for the mean m of values in [0, 1].
//
// Let the bet b and the centre c be fixed before the value y is observed, and let s = c or 1 - c be
// the distance from c to the end of the range on the losing side. Then exp(+-b (y - m) - psi(b s)
// ((y - c) / s)^2) has mean at most 1, where psi(x) = -log(1 - x) - x. The product of these factors
// is a nonnegative supermartingale, so Ville's inequality bounds m at all times simultaneously.
// (Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting"; Howard et
// al., "Time-uniform confidence sequences".)
#pragma once

#include <array>

#include "numeric/interval.h"

namespace ftpl {

// Sufficient statistics of a group of values, relative to the current centre.
struct CentredSums {
  double count = 0;
  double sum = 0;
  double squares = 0;  // sum of squared distances from the centre
};

struct ConfidenceSequence {
  // The terms of the logarithm of one direction's supermartingale.
  struct BettingProcess {
    double bet_sum = 0;
    double weighted_sum = 0;  // sum of bet times value
    double penalty = 0;
  };

  double error_probability = 0;  // two-sided
  double count = 0;
  double sum = 0;
  double deviations = 0;  // sum of squared distances from the mean
  std::array<BettingProcess, 2> sides = {};

  double centre() const { return (sum + 0.5) / (count + 1); }
  // Regularized by one extreme pseudo-observation, which keeps the early bets small.
  double variance() const { return (deviations + 0.25) / (count + 1); }

  // Adds `group` with the bet that minimizes the width after `horizon` values. `horizon` must not
  // depend on `group`.
  void add(const CentredSums& group, double horizon);
  Estimate estimate() const;

  // The interval of kBetGridSize constant bets, which share error_probability. It depends
  // on count, sum and deviations alone, not on any horizon or on the grouping of the values, so it
  // also holds simultaneously over separate runs that read prefixes of one stream.
  static constexpr int kBetGridSize = 20;
  Estimate estimate_on_bet_grid() const;
};

// Approximate sample size for `half_width`, for values within `max_deviation` of their mean.
double estimate_required_draws(double variance, double max_deviation, double half_width,
                               double error_probability);

}  // namespace ftpl
