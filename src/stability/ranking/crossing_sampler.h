// Importance sampling of the gap between the bounds of CrossingStrata. A draw picks an item and
// four of its scores, each stratum with a probability proportional to its mass times its gap. It
// yields the total gap times the mean position of the conditional means between their bounds.
// Quantity 0 is the total, and quantity k + 1 is coordinate k.
#pragma once

#include <cstdint>
#include <vector>

#include "montecarlo/random_stream.h"
#include "montecarlo/runner.h"
#include "stability/ranking/crossing_strata.h"

namespace ftpl {

struct RankingRound {
  RankedItems items{};
  std::vector<std::size_t> coordinates{};  // of each item
  // Bounds the error of a difference of two items' offsets, in either round.
  double offset_error = 0;
};

class CrossingSampler final : public Sampler {
 public:
  // `round` must outlive the sampler.
  CrossingSampler(const RankingRound& round, CrossingStrata strata, std::uint64_t seed);

  std::vector<Interval> ranges() const override;
  std::vector<Interval> offsets() const override { return offsets_; }
  void draw(std::uint64_t first, std::size_t count, std::span<double> values) const override;
  double cost() const override { return cost_; }
  std::size_t min_block_size() const override;

  // Deterministic bounds on each quantity.
  const std::vector<Estimate>& get_enclosure() const { return enclosure_; }

 private:
  // The mean position between the bounds, in [0, 1].
  double sample_item(std::size_t item, std::span<const double> uniforms,
                     RankCrossings& crossings) const;

  const RankingRound& round_;
  CrossingStrata strata_;
  RandomStream stream_;
  std::vector<double> interval_gaps_;  // by item, cumulative over its intervals
  std::vector<double> item_gaps_;      // cumulative
  std::vector<Interval> offsets_;
  std::vector<Estimate> enclosure_;
  double cost_ = 0;
};

}  // namespace ftpl
