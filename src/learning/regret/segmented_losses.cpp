#include "learning/regret/segmented_losses.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "learning/floating_point_tie_filter.h"
#include "model/constants/constants.h"
#include "runtime/cancellation.h"

namespace ftpl {

SegmentedLosses::SegmentedLosses(const Problem& problem, const Strategy& strategy,
                                 const std::vector<LossConstantSums>& sums, double cache_bytes,
                                 const ExecutionContext& execution)
    : adversary(problem, cache_bytes / 8),
      sampling(strategy, read_losses(problem, strategy, sums, execution)) {}

RoundSamplingInputs SegmentedLosses::read_losses(const Problem& problem, const Strategy& strategy,
                                                 const std::vector<LossConstantSums>& sums,
                                                 const ExecutionContext& execution) {
  const std::size_t point_count = strategy.domain().size();
  const auto max_segment_count = static_cast<std::size_t>(
      std::clamp(kCacheBytes / 40 / kSnapshotBytesPerPoint / static_cast<double>(point_count), 1.0,
                 4 + std::sqrt(static_cast<double>(strategy.rounds())) / 32));
  RoundSamplingInputs inputs{std::vector<Interval>(strategy.rounds())};
  snapshots.push_back({1, ExactSums(point_count)});
  double max_segment_error = 0;
  Phase phase("summing losses", strategy.rounds());
  for (const std::size_t end : get_curve_rounds(strategy.rounds())) {
    for (std::size_t left = max_segment_count; snapshots.back().round <= end; --left) {
      throw_if_interrupted(execution);
      Snapshot next = snapshots.back();
      std::vector<std::size_t> keys((end - next.round) / left + 1);
      std::ranges::iota(keys, next.round - 1);
      const std::span hulls = std::span(inputs.loss_hulls).subspan(keys.front(), keys.size());
      adversary.rows().add_to(next.sums, keys, hulls);
      double magnitude = 0;
      for (const Interval hull : hulls) magnitude += get_magnitude(hull);
      max_segment_error =
          std::max(max_segment_error, 0x1p-52 * static_cast<double>(keys.size()) * magnitude);
      next.round += keys.size();
      next.magnitude += magnitude * (1 + 1e-6);
      snapshots.push_back(std::move(next));
      phase.advance(keys.size());
    }
    const ExactSums& totals = snapshots.back().sums;
    const PointIndex best = find_best_in_hindsight(totals, *problem.losses, end);
    curve.push_back({snapshots.size() - 1, best, enclose_total(totals, best).lower});
    inputs.curve.push_back(
        {end, curve.back().best_loss, enclose_range_width(totals.rounded()).upper});
  }
  describe_enumerated_plays(strategy, *problem.losses, sums.back().centred_magnitude.upper,
                            max_segment_error, inputs);
  return inputs;
}

void describe_enumerated_plays(const Strategy& strategy, const Losses& losses, double magnitude,
                               double sum_error, RoundSamplingInputs& inputs) {
  inputs.l1_diameter = diameter(strategy.domain(), Norm::kL1).upper * (1 + 0x1p-30);
  const std::size_t d = strategy.dimension();
  const SigmaBound sigma(strategy);
  const double perturbation =
      strategy.coordinates().empty()
          ? sigma.magnitude
          : strategy.bound_perturbation(std::vector(d, sigma.magnitude).data());
  // The last term covers plays that are minimizers on the unrounded noise and points.
  inputs.difference_error = 2 * sum_error + 0x1p-49 * magnitude +
                            (static_cast<double>(d + 8) * 0x1p-50 + 8 * kSigmaError) * perturbation;
  inputs.tail_probability = sigma.tail_probability;
  const double input_error =
      strategy.has_exact_ties()
          ? 2 * static_cast<double>(strategy.rounds() + 1) * losses.get_horizon_bound().error
          : 0;
  const std::vector max_sigma(d, sigma.magnitude);
  inputs.tolerance =
      FloatingPointTieFilter(strategy.domain(), strategy.oracle())
          .bound_slack(max_sigma,
                       {2 * magnitude, strategy.bound_perturbation(max_sigma.data()), input_error});
}

}  // namespace ftpl
