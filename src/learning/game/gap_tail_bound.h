// A tail bound on the duality gap of self-play. The worst-case range of the gap does not shrink
// with the horizon T, while this bound is of order 1 / sqrt(T), like the gap. A sampler that clips
// the gap there needs a number of runs that does not grow with T.
//
// T times the gap is the sum of both players' regrets. Each is a martingale plus a pseudo-regret,
// in which a round's loss is averaged over the player's own noise. The .cpp file has the proof.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>

#include "learning/loss_constants.h"
#include "learning/strategy.h"

namespace ftpl {

// Guarantee: the pseudo-regret of s rounds is at most penalty + s * stability, against any
// opponent.
struct PseudoRegretBound {
  double penalty = 0;
  double stability = 0;
  double loss_range = 0;  // of one round
};

// Returns nullopt unless `strategy` is a perturbed leader with a fixed eta, an exact oracle and
// fresh, independent noise with a density and light tails. `bound_coordinate_sum` is called only if
// the coordinates are nonnegative.
std::optional<PseudoRegretBound> bound_pseudo_regret(
    const Problem& player, const Strategy& strategy, const RowConstants& constants,
    bool has_lipschitz_constant, const std::function<double()>& bound_coordinate_sum);

// Guarantee: E max(gap - threshold, 0) <= mean_excess.
struct GapTailBound {
  double threshold = 0;
  double mean_excess = 0;
};

GapTailBound bound_gap_tail(const std::array<PseudoRegretBound, 2>& regrets,
                            std::size_t round_count);

}  // namespace ftpl
