// The one-dimensional problems that compute_separable_stability combines.
#pragma once

#include <optional>
#include <vector>

#include "model/noise/discrete_distribution.h"
#include "model/noise/joint_noise.h"
#include "oracle/measure.h"
#include "oracle/structured/structured_oracle.h"
#include "stability/exact/separable/independent_norms.h"
#include "stability/exact/separable/separable_grid.h"

namespace ftpl {

struct SeparableRound {
  const Problem& problem;
  const StructuredRound& round;
  const SeparableGrid& grid;
  Rates rates;
  Measure measure;

  // Whether the mean depends on the whole distribution of each coordinate's move.
  bool needs_lengths() const { return measure == Measure::kL2 || measure == Measure::kLinf; }
};

// CostVector::get_cost_error bounds the sum of the errors of all coordinates, not each one's. So a
// coordinate reports the effect that the whole error would have on it, and the effect on a sum over
// the coordinates is at most the maximum of those.
struct CoordinateMean {
  Ball value{};
  ExtendedFloat shared_error = 0;
};

struct CoordinateMeans {
  CoordinateMean distance{};
  // Of the measure on this coordinate alone, for the rounded entries of l_t. For l2 and linf,
  // its value is 0, and its errors bound the mean l1 distance of the move from that of `lengths`.
  CoordinateMean measure{};
  ExtendedFloat max_switch_probability = 0;
  LengthDistribution lengths{};  // if SeparableRound::needs_lengths
};

// The noise must have a Density.
std::vector<CoordinateMeans> integrate_coordinates(const SeparableRound& separable);

// For l1, loss and switch. Returns nothing if a tie occurs whose rule does not act on each
// coordinate separately.
std::optional<std::vector<CoordinateMeans>> enumerate_coordinates(const SeparableRound& separable,
                                                                  const JointNoise& noise);

}  // namespace ftpl
