#include "combinatorial/elimination/grid_solver.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "combinatorial/elimination/difference_bounds.h"
#include "combinatorial/elimination/grid_slope.h"
#include "combinatorial/elimination/pruned_grid_solver.h"

namespace ftpl {

// Error analysis. Let W_k bound the magnitude of all terms that contain coordinate k, and let H be
// the sum of W_k over a step's coordinates. Because messages are shifted, the step's values are at
// most 6 H. With f factors and c children, its roundings in both passes add up to at most
// (24 + f + 6 c) H 2^-53. Each acts like a change of the step's table, so a min-marginal is off by
// at most the sum over all steps, and the difference of two by twice that.
GridSolver::GridSolver(EliminationPlan plan)
    : plan_(std::move(plan)), solutions_(plan_), rounding_counts_(plan_.level_counts.size(), 0) {
  const std::size_t dimension = plan_.level_counts.size();
  shape_ = {.dimension = dimension,
            .breakpoint_count = plan_.breakpoint_offsets.back(),
            .table_size = plan_.table_size,
            .workspace_size = plan_.workspace_size,
            .table_work = static_cast<double>(plan_.table_size)};
  double shared_work = 5 + 0.3 * static_cast<double>(dimension);
  for (std::size_t s = 0; s < plan_.steps.size(); ++s) {
    const BucketStep& step = plan_.steps[s];
    const auto factor_count = static_cast<double>(plan_.scopes[s].factors.size());
    for (const std::uint32_t k : plan_.scopes[s].coordinates) {
      rounding_counts_[k] += 2 * (24 + factor_count + 6.0 * step.child_count);
    }
    // The min-marginals of a coordinate span at most 2 W_k.
    rounding_counts_[step.coordinate] += 3 * kHullRoundings;

    const double levels = step.level_count;
    const double pass_work =
        2 + 0.06 * static_cast<double>(step.get_entry_count()) +
        0.1 * static_cast<double>(step.get_input_count()) * (1 + step.child_count);
    shared_work += pass_work;
    shape_.minimize_work += 4 + levels;
    shape_.breakpoint_work += pass_work + levels * std::min(0.05 * levels, 8.0);
  }
  for (const std::uint32_t k : plan_.linear_coordinates) rounding_counts_[k] = 2;
  shape_.minimize_work += shared_work + static_cast<double>(plan_.linear_coordinates.size());
  shape_.breakpoint_work += shared_work + 0.3 * static_cast<double>(shape_.breakpoint_count);
}

std::unique_ptr<const ParametricSolver> GridSolver::make_parametric_solver(
    const ParametricQuery& query) const {
  return can_bound_breakpoints(plan_) ? make_pruned_grid_solver(*this, query)
                                      : BlockSolver::make_parametric_solver(query);
}

SlopeBound GridSolver::bound_slope(std::span<const double> costs,
                                   std::span<const double> steps) const {
  return bound_grid_slope(plan_, costs, steps);
}

ErrorScale GridSolver::compute_error_scale(std::span<const double> costs) const {
  ErrorScale scale;
  for (std::size_t k = 0; k < rounding_counts_.size(); ++k) {
    const double weight = rounding_counts_[k] * (plan_.level_counts[k] - 1);
    scale.cost_term += weight * std::abs(costs[k]);
    scale.bonus_factor += weight;
  }
  for (const CostFactor& factor : plan_.layout.factors()) {
    const double magnitude = find_cost_magnitude(costs.subspan(factor.offset, factor.size));
    for (const std::size_t k : factor.scope) scale.cost_term += rounding_counts_[k] * magnitude;
  }
  return scale;
}

LaneBlock GridSolver::minimize_block(const BlockQuery& query, std::span<Level> levels) const {
  const EliminationView view = plan_.get_view();
  query.kernels.eliminate_buckets(view, query.tables, query.bonuses, query.workspace);
  LaneBlock gaps =
      query.kernels.trace_buckets(view, query.tables, query.workspace, query.row_count, levels);
  for (const std::size_t k : plan_.linear_coordinates) {
    for (std::size_t lane = 0; lane < query.row_count; ++lane) {
      const double slope = query.costs[k] - query.bonuses[k].lanes[lane];
      levels[lane * shape_.dimension + k] = (slope < 0 ? 1 : 0) * (plan_.level_counts[k] - 1);
      gaps.lanes[lane] = std::min(gaps.lanes[lane], std::abs(slope));
    }
  }
  return gaps;
}

void GridSolver::find_block_breakpoints(const BlockQuery& query, LaneBlock* breakpoints) const {
  const EliminationView view = plan_.get_view();
  query.kernels.eliminate_buckets(view, query.tables, query.bonuses, query.workspace);
  query.kernels.find_bucket_breakpoints(view, query.tables, query.bonuses, query.workspace,
                                        breakpoints);
  for (const std::size_t k : plan_.linear_coordinates) {
    std::fill_n(breakpoints + plan_.breakpoint_offsets[k], plan_.level_counts[k] - 1,
                LaneBlock::broadcast(query.costs[k]));
  }
}

}  // namespace ftpl
