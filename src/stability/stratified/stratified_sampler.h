// Stratified sampling with randomized allocation over the open strata of a Partition (method
// `cells`, or `lines` with a ConditionalIntegrand).
//
// A draw selects stratum c with probability p_c and yields mass_c (value - centre_c) / p_c. The sum
// of mass_c centre_c is the offset. Pilot draws determine the centres and the probabilities, which
// affects the variance but cannot bias the mean. The range follows from the strata's proved ranges.
#pragma once

#include <cstdint>
#include <vector>

#include "montecarlo/random_stream.h"
#include "stability/stratified/partition.h"

namespace ftpl {

class StratifiedSampler final : public Sampler {
 public:
  // `partition` must have an open stratum, and must not change during the sampler's lifetime.
  StratifiedSampler(const Partition& partition, const StabilityOptions& options);

  std::vector<Interval> ranges() const override;
  std::vector<Interval> offsets() const override;
  void draw(std::uint64_t first, std::size_t count, std::span<double> values) const override;
  double cost() const override { return allocation_.cost; }
  std::size_t min_block_size() const override;

  // Predicted from the pilot draws. Infinite if none of them had a displacement.
  double predict_work() const { return allocation_.draws * allocation_.cost; }
  // The predicted number of draws in each open stratum.
  std::vector<double> predict_draws_per_stratum() const;

 private:
  struct Allocation {
    std::vector<double> probabilities;
    double cost = 0;
    double draws = 0;
  };

  void fit_pilots();
  Allocation make_allocation(double range_weight, const StabilityOptions& options) const;
  // Range of quantity q of one draw in stratum c, before centring and weighting.
  Interval get_draw_range(std::size_t c, std::size_t q) const;
  std::uint32_t select_stratum(double uniform) const;

  const Partition& partition_;
  const std::vector<Stratum>& strata_;
  std::size_t quantity_count_;
  RandomStream stratum_stream_;
  RandomStream noise_stream_;
  std::vector<double> centres_;     // [stratum * quantity count + quantity]
  std::vector<double> deviations_;  // standard deviation of the total, per stratum
  Allocation allocation_;
  std::vector<double> weights_;
  std::vector<double> cumulative_;
  std::vector<std::uint32_t> guide_;  // guide table: start indices for searching `cumulative_`
};

}  // namespace ftpl
