// What the sources of sampled rounds on a list of points share, for every design: snapshots of L_t,
// the best points in hindsight, and the sampling weights.
#pragma once

#include <cstddef>
#include <vector>

#include "learning/regret/round_sampling.h"

namespace ftpl {

constexpr double kSnapshotBytesPerPoint = 32;

class SegmentedLosses {
 public:
  struct Snapshot {
    std::size_t round = 0;
    ExactSums sums;        // L_round
    double magnitude = 0;  // bounds |sums|
  };
  struct CurvePoint {
    std::size_t snapshot = 0;  // that of the round after the curve round
    PointIndex best = 0;
    double best_loss = 0;
  };

  SegmentedLosses(const Problem& problem, const Strategy& strategy,
                  const std::vector<LossConstantSums>& sums, double cache_bytes,
                  const ExecutionContext& execution);

  Adversary adversary;
  std::vector<Snapshot> snapshots;  // from round 1 to round T + 1
  std::vector<CurvePoint> curve;
  RoundSampling sampling;

 private:
  RoundSamplingInputs read_losses(const Problem& problem, const Strategy& strategy,
                                  const std::vector<LossConstantSums>& sums,
                                  const ExecutionContext& execution);
};

// Sets the diameter, the tolerance and the error bounds of `inputs`. `magnitude` bounds |L_t|, and
// `sum_error` the error of a computed L_t beyond one rounding.
void describe_enumerated_plays(const Strategy& strategy, const Losses& losses, double magnitude,
                               double sum_error, RoundSamplingInputs& inputs);

}  // namespace ftpl
