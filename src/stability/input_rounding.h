// Without atoms in the noise, stability is computed from the doubles of the losses, the coordinates
// and eta. This accounts for their distance from the numbers that were typed.
#pragma once

#include "stability/stability.h"

namespace ftpl {

// At least the number of gaps between neighbouring values of coordinate k.
double count_gaps(const Domain& domain, std::size_t k);

struct InputErrors {
  double score = 0;  // in units of z = eta sigma
  double loss = 0;
  double gap_count = 0;
  double gap_density = 0;  // the sum over coordinates of gaps per unit length

  // A rate that changes carries this part of `score` into the difference between the rounds.
  double get_score_change(Rates rates) const;
  void add_gaps(double gaps, double width) {
    gap_count += gaps;
    if (gaps > 0) gap_density += gaps / width;
  }
};

// All zero if the input is exact. `oracle` must be enumerated or structured.
InputErrors estimate_input_errors(const Problem& problem, const RoundOracle& oracle, Rates rates);

// Widens the intervals by the first-order effect of that rounding, and sets `input_error` to its
// worst-case effect. Does nothing where the oracles are exact on the typed input, or model
// rounding.
void allow_for_input_rounding(const Problem& problem, const RoundOracle& oracle, Rates rates,
                              const StabilityOptions& options, Stability& stability);

}  // namespace ftpl
