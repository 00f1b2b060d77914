#include "stability/plain/structured_moves.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "oracle/structured/domain_bounds.h"
#include "stability/plain/rank_change_bounds.h"
#include "stability/round_context.h"

namespace ftpl {

StructuredMoveFinder::StructuredMoveFinder(RoundContext& context)
    : round_(*context.oracle.as_structured()),
      measure_(context.options.measure),
      tie_finder_(context.problem, round_, context.rates),
      tie_breaker_(round_, TieRuleSpec(context.problem), measure_, context.options.seed),
      gap_range_(context.get_solver().loss_gap_range().value_or(Interval{})) {}

double StructuredMoveFinder::visit_moves(
    std::uint64_t first_draw, std::span<const double> noise,
    const std::function<void(const SparseMove&)>& visit) const {
  const StructuredDomain& domain = *round_.problem->domain;
  const std::size_t d = domain.dimension();
  std::vector<std::size_t> coordinates(d + 1);
  std::vector<double> lengths(d);
  double work = 2 * static_cast<double>(noise.size());
  tie_finder_.visit_chunks(noise, [&](std::size_t first_row, const StructuredRoundTies& ties) {
    work += ties.work();
    const StructuredMoves moves = tie_breaker_.play(ties, first_draw + first_row, work);
    if (moves.refusal) tie_breaker_.rule().refuse(*moves.refusal, round_.number);
    for (std::size_t i = 0; i < ties.size(); ++i) {
      const std::span<const Level> from = moves.before[i];
      const std::span<const Level> to = moves.after[i];
      if (std::ranges::equal(from, to)) continue;
      std::size_t count = 0;
      for (std::size_t k = 0; k < d; ++k) {
        coordinates[count] = k;
        count += static_cast<std::size_t>(from[k] != to[k]);
      }
      for (std::size_t j = 0; j < count; ++j) {
        const std::size_t k = coordinates[j];
        const std::vector<double>& values = domain.get_axis(k).values;
        lengths[j] = std::abs(values[from[k]] - values[to[k]]);
      }
      SparseMove move{first_row + i, 0, {coordinates.data(), count}, {lengths.data(), count}};
      move.value = measure_ != Measure::kLoss
                       ? compute_step_norm(measure_, move.lengths)
                       : std::clamp(compute_cost_gap(round_.problem->losses->get_layout(),
                                                     round_.loss->get_rounded(), from, to),
                                    gap_range_.lower, gap_range_.upper);
      visit(move);
    }
  });
  return work;
}

NoiseIntegrand make_structured_move_integrand(RoundContext& context) {
  const std::size_t width = context.problem.get_dimension() + 1;
  const auto finder = std::make_shared<const StructuredMoveFinder>(context);
  const MoveTransform& transform = context.options.transform;
  std::vector<Interval> ranges = context.get_quantity_ranges();
  std::vector<Interval> offsets;
  const bool is_norm = !transform && context.options.measure != Measure::kLoss &&
                       context.options.measure != Measure::kSwitch;
  if (const auto bounds = is_norm ? bound_rank_changes(context) : std::nullopt) {
    // The values are truncated at the bounds, which lowers each mean by at most its offset.
    for (std::size_t q = 0; q < width; ++q) {
      offsets.push_back({0, bounds->failure_probability * ranges[q].upper});
      ranges[q].upper = std::min(
          ranges[q].upper, q == 0 ? compute_step_norm(context.options.measure, bounds->max_changes)
                                  : bounds->max_changes[q - 1]);
    }
  }
  const bool truncates = !offsets.empty();
  const auto measure = [finder, width, ranges, truncates, &transform](std::uint64_t first,
                                                                      std::span<const double> noise,
                                                                      std::span<double> rows) {
    std::ranges::fill(rows, 0.0);
    std::vector<double> totals(rows.size() / width);
    const double work = finder->visit_moves(first, noise, [&](const SparseMove& move) {
      const auto truncate = [&](std::size_t q, double value) {
        return truncates ? std::min(value, ranges[q].upper) : value;
      };
      totals[move.row] = truncate(0, move.value);
      for (std::size_t j = 0; j < move.lengths.size(); ++j) {
        const std::size_t q = 1 + move.coordinates[j];
        rows[move.row * width + q] = truncate(q, move.lengths[j]);
      }
    });
    if (transform) transform.apply(totals);
    for (std::size_t i = 0; i < totals.size(); ++i) rows[i * width] = totals[i];
    return work + 5 * static_cast<double>(rows.size());
  };
  return {.ranges = std::move(ranges),
          .offsets = std::move(offsets),
          .measure = measure,
          .row_chunk_size = get_tie_chunk_size(*context.oracle.as_structured()->problem)};
}

}  // namespace ftpl
