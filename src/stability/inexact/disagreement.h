// The event that a problem disagrees with its ideal problem (tie_slack.h) at one noise vector: in
// round t or t + 1, its tied set is not the single minimizer of the ideal problem. Outside that
// event, every tie rule plays what the ideal problem does.
#pragma once

#include <optional>

#include "montecarlo/random_stream.h"
#include "stability/inexact/contender_search.h"
#include "stability/round_context.h"

namespace ftpl {

// A proved bound on the probability of the event. It is 1 unless the oracle is exact and the noise
// is independent. The noise must be continuous.
double bound_disagreement_probability(const RoundContext& context);

// Its one quantity is the indicator of the event. The arguments must outlive it.
class DisagreementSampler final : public Sampler {
 public:
  DisagreementSampler(RoundContext& context, const Problem& ideal_problem,
                      const RoundOracle& ideal_oracle);

  std::vector<Interval> ranges() const override { return {{0, 1}}; }
  void draw(std::uint64_t first, std::size_t count, std::span<double> values) const override;
  double cost() const override { return cost_; }
  std::size_t min_block_size() const override { return min_block_size_; }

 private:
  void draw_enumerated(std::span<const double> noise, std::span<double> values) const;

  const RoundContext& context_;
  const Problem& ideal_problem_;
  const RoundOracle& ideal_oracle_;
  RandomStream stream_;
  std::optional<ContenderSearch> search_;  // on a list of points
  double cost_;
  std::size_t min_block_size_;
};

}  // namespace ftpl
