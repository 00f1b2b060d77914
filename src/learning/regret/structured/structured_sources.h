// The trajectory sources of a structured problem. docs/methods.md describes the methods.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "learning/regret/regret.h"
#include "learning/regret/round_sampling.h"
#include "learning/regret/trajectory_source.h"
#include "learning/structured/loss_extremes.h"

namespace ftpl {

// The referenced objects must outlive every source that is made from this.
struct StructuredRegretInputs {
  const LossHistory& history;
  const Strategy& strategy;
  std::span<const CostExtremes> extremes;  // of each round
  std::span<const Hindsight> hindsight;    // at each curve round
  double l1_diameter = 0;                  // an upper bound
  double play_work = 0;                    // predict_play_work()
};

struct StructuredRun {
  // At each curve round, without the penalty. `regret` is the cumulative loss.
  std::vector<RegretTerms<double>> curve{};
  Solution first_play{};
  std::vector<double> sigma{};  // of round 1
};

// Writes `run` to position `index` of `runs`, with its regret and penalty.
void record_run(const StructuredRegretInputs& inputs, const StructuredRun& run, std::size_t index,
                TrajectorySource::TrajectoryBatch& runs);

// Plays every round of the draws from `first`, with one call of the solver per round.
void solve_whole_runs(const StructuredRegretInputs& inputs, std::uint64_t first,
                      std::span<StructuredRun> runs);

// The predicted work of one run of track_subset_runs. Infinite where it does not apply: it needs
// linear losses on top-k sets, and a fixed eta.
double predict_subset_tracking_work(const StructuredRegretInputs& inputs);
bool prefers_subset_tracking(const StructuredRegretInputs& inputs);
// As solve_whole_runs with shared noise, in time logarithmic in d for each nonzero entry of a loss.
// `objective_ranges` is empty, or the result of find_objective_ranges.
void track_subset_runs(const StructuredRegretInputs& inputs, std::uint64_t first,
                       std::span<StructuredRun> runs,
                       std::span<const Interval> objective_ranges = {});
// For each item, contains its objective without the noise in every round, up to rounding error.
std::vector<Interval> find_objective_ranges(const StructuredRegretInputs& inputs);

// Plays every round, by solve_whole_runs or, if allowed and faster, by track_subset_runs or a
// SubsetSpanTree. Under fresh noise those two give only the same means.
std::unique_ptr<TrajectorySource> make_whole_run_source(const StructuredRegretInputs& inputs,
                                                        bool allows_tracking);

// The tie rule must not depend on the previous play where ties are frequent.
SampledRoundFactory make_structured_round_factory(const StructuredRegretInputs& inputs);

}  // namespace ftpl
