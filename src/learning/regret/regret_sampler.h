// Adapts a TrajectorySource to the Monte Carlo runner: one draw is one run of the learner.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "learning/regret/regret_model.h"

namespace ftpl {

class RegretSampler final : public BatchingSampler {
 public:
  RegretSampler(const TrajectorySource& source, const RegretModel& model, const Strategy& strategy,
                const std::vector<LossConstantSums>& sums);

  // Quantities: regret, stability, penalty and movement for each curve round, from the horizon
  // backwards; then the failure indicators of Lemma 1 and of the step in Theorem 1's proof.
  std::vector<Interval> ranges() const override { return ranges_; }
  std::vector<Interval> offsets() const override { return offsets_; }
  void draw(std::uint64_t first, std::size_t count, std::span<double> values) const override;
  double cost() const override;
  std::size_t min_block_size() const override { return source_.min_block_size(); }
  void prepare(const PrefetchRange& demand, const ExecutionContext& execution) const override {
    source_.prepare(demand, execution);
  }

  Regret read(std::span<const Estimate> means) const;
  Regret read(const RunOutcome& outcome) const;

 private:
  // The index of the regret at curve point `point`. Its other three terms follow it.
  std::size_t get_quantity_index(std::size_t point) const { return 4 * (curve_size_ - 1 - point); }
  std::size_t get_lemma1_index() const { return 4 * curve_size_; }
  std::size_t get_theorem1_step_index() const { return 4 * curve_size_ + 1; }

  const TrajectorySource& source_;

  std::size_t curve_size_;  // number of curve rounds
  double diameter_;         // D, plus the rounding error of a distance
  bool checks_lemma1_;
  bool has_penalty_;
  bool penalty_unbounded_;
  std::vector<Interval> ranges_;
  std::vector<Interval> offsets_;
};

// Samples whole runs for the statements about every draw: options.target.draws of them, or as many
// as `max_work` allows, but at least 2.
Regret sample_whole_runs(const RegretModel& model, const Strategy& strategy,
                         const std::vector<LossConstantSums>& sums, RegretOptions options,
                         double max_work, const ExecutionContext& execution);

}  // namespace ftpl
