// Plain Monte Carlo for the probability of a monotonicity violation: queries the oracles at
// independent draws of sigma.
#pragma once

#include <vector>

#include "monotonicity/monotonicity_check.h"

namespace ftpl {

// Quantity i is the indicator of a violation of checks[i].
class MonotonicityPointSampler final : public Sampler {
 public:
  // The checks must differ only in their coordinate, and must outlive the sampler.
  MonotonicityPointSampler(std::vector<const MonotonicityCheck*> checks, std::uint64_t seed);

  std::vector<Interval> ranges() const override;
  void draw(std::uint64_t first, std::size_t count, std::span<double> values) const override;
  double cost() const override { return cost_; }

  std::optional<MonotonicityWitness> witness(std::size_t check, std::uint64_t draw) const;

 private:
  std::vector<double> sigmas(const RandomStream& stream, std::uint64_t first,
                             std::size_t count) const;
  // `sigmas` has one row per draw, and `values` the layout of Sampler::draw. Returns the work done.
  double evaluate_draws(const std::vector<double>& sigmas, std::span<double> values) const;

  std::vector<const MonotonicityCheck*> checks_;
  RandomStream stream_;
  double cost_ = 0;
};

}  // namespace ftpl
