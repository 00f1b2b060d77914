// The distribution of one coordinate of the leader, where it is a nondecreasing step function of
// one coordinate of the noise.
#pragma once

#include <span>
#include <vector>

#include "ftpl/noise_distribution.h"
#include "model/domain/domain.h"
#include "numeric/ball.h"

namespace ftpl {

struct PlayDistribution {
  std::vector<PointIndex> leaders;  // in increasing order of position
  // survival_values[i] is the probability that the play is leaders[j] for some j > i.
  std::vector<Ball> survival_values;

  // The mean of values[play].
  Ball compute_mean(std::span<const double> values) const;
};

// The play passes from leaders[i] to leaders[i + 1] at the standard noise thresholds[i].
PlayDistribution make_play_distribution(const ContinuousDistribution& distribution,
                                        std::vector<PointIndex> leaders,
                                        std::span<const Ball> thresholds);

// The mean distance between two plays, which share their noise unless `is_independent`. With a =
// P(from > x) and b = P(to > x), it is the integral over x of |a - b|, or of a (1 - b) + b (1 - a).
Ball compute_expected_movement(const PlayDistribution& from, const PlayDistribution& to,
                               std::span<const double> positions, bool is_independent);

}  // namespace ftpl
