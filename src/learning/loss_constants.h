// The constants of the losses (range, B and G), accumulated over rounds for the regret bounds.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "learning/interruption.h"
#include "learning/loss_rows.h"

namespace ftpl {

// Encloses max(values) - min(values).
Interval enclose_range_width(std::span<const double> values);

// Each member is the maximum over the possible losses of a round.
struct RowConstants {
  Interval range;                // max l - min l
  double magnitude = 0;          // B
  double centred_magnitude = 0;  // LossRow::magnitude, which bounds rounding errors
  Interval lipschitz;
  double magnitude_error = 0;  // of `magnitude`, on the rounded losses
};

class RepeatedLipschitz;

// The maxima over `count` keys from `first`. G is the most expensive, and is 0 if `slopes` is null.
RowConstants compute_row_constants(const LossRows& rows, std::size_t first, std::size_t count,
                                   const RepeatedLipschitz* slopes);

struct LossConstantSums {
  Interval range;
  long double range_squared = 0;
  Interval centred_magnitude;
  Interval lipschitz_squared;
  Interval lipschitz_root_magnitude;  // of G sqrt(B)
  RowConstants greatest;

  void add(const RowConstants& round, std::size_t times = 1);
};

// The rounds at which curves are evaluated: at most 10, evenly spaced, ending at `horizon`.
std::vector<std::size_t> get_curve_rounds(std::size_t horizon);

// Returns the prefix sums at each of get_curve_rounds().
std::vector<LossConstantSums> accumulate_loss_constants(const Domain& domain,
                                                        const Adversary& adversary,
                                                        bool with_lipschitz,
                                                        const ExecutionContext& execution = {});

// Bounds the rounding error of any sum or difference that a sampler forms from the losses of
// `rounds` rounds. `magnitude` is the sum of their LossRow::magnitude.
double bound_loss_sum_error(std::size_t rounds, double magnitude);

}  // namespace ftpl
