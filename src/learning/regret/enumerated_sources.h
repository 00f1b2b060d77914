// Further trajectory sources of a list of points, and the choice among all of them. The arguments
// of each function must outlive its result.
#pragma once

#include <memory>
#include <vector>

#include "learning/leader_table.h"
#include "learning/regret/round_sampling.h"
#include "learning/regret/trajectory_source.h"
#include "runtime/lazy.h"

namespace ftpl {

// Writes `trajectory`, which was simulated without intervals, to position `index` of `runs`.
void record_trajectory(const Strategy& strategy, const Trajectory& trajectory, std::size_t index,
                       TrajectorySource::TrajectoryBatch& runs);

// Whether make_enumerated_round_factory applies.
bool can_sample_enumerated_rounds(const Problem& problem, const Strategy& strategy);
// The predicted work of one draw, without the pass over the losses that a batch of draws shares.
double predict_enumerated_round_work(const Strategy& strategy, std::size_t stratum_count,
                                     double inner_play_count);
// Reads every loss once.
SampledRoundFactory make_enumerated_round_factory(const Problem& problem, const Strategy& strategy,
                                                  const std::vector<LossConstantSums>& sums,
                                                  double cache_bytes,
                                                  const ExecutionContext& execution);

// Whether a LeaderTable applies, and fits in `cache_bytes`.
bool can_use_leader_table(const Problem& problem, const Strategy& strategy, double cache_bytes);
// Returns null unless the losses telescope (RoundSampling::telescopes).
SampledRoundFactory make_table_round_factory(const LeaderTable& table, const Strategy& strategy);
// Queries `table` in every round.
std::unique_ptr<TrajectorySource> make_table_run_source(const LeaderTable& table,
                                                        const Strategy& strategy,
                                                        const std::vector<LossConstantSums>& sums);

// Skips the spans of rounds in which the play stays the same, against adaptive losses. Returns null
// unless the learner is the perturbed leader with one sigma and an exact oracle, and ties are rare.
std::unique_ptr<TrajectorySource> make_adaptive_span_source(
    const Problem& problem, const Strategy& strategy, const std::vector<LossConstantSums>& sums,
    double cache_bytes);

// The source with the least predicted work. `table` is shared by all calls for `problem`.
std::unique_ptr<TrajectorySource> select_enumerated_source(
    const Problem& problem, const Strategy& strategy, const std::vector<LossConstantSums>& sums,
    const RegretOptions& options, const ExecutionContext& execution, Lazy<LeaderTable>& table);

}  // namespace ftpl
