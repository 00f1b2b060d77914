#include "combinatorial/elimination/pruned_grid_solver.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "combinatorial/elimination/difference_bounds.h"
#include "combinatorial/min_plus/breakpoint_ranges.h"

namespace ftpl {
namespace {

// A layout on a box of levels, and for each entry of its cost vectors, the index of that entry in
// the original layout. Costs in the two layouts differ by a constant.
struct RestrictedLayout {
  CostLayout layout;
  std::vector<Level> level_counts{};
  std::vector<std::size_t> sources{};
};

RestrictedLayout restrict_layout(const CostLayout& layout, std::span<const LevelRange> box) {
  RestrictedLayout restricted{CostLayout(layout.dimension())};
  for (const LevelRange& range : box) {
    restricted.level_counts.push_back(range.highest - range.lowest + 1);
  }
  for (std::size_t i = 0; i <= layout.get_constant_index(); ++i) restricted.sources.push_back(i);
  for (const CostFactor& factor : layout.factors()) {
    std::vector<Level> level_counts;
    std::vector<std::size_t> indices = {0};
    for (std::size_t i = 0; i < factor.scope.size(); ++i) {
      const LevelRange range = box[factor.scope[i]];
      level_counts.push_back(restricted.level_counts[factor.scope[i]]);
      for (const std::size_t prefix : std::exchange(indices, {})) {
        for (Level level = range.lowest; level <= range.highest; ++level) {
          indices.push_back(prefix * factor.level_counts[i] + level);
        }
      }
    }
    restricted.layout.add_factor(factor.scope, std::move(level_counts));
    for (const std::size_t index : indices) restricted.sources.push_back(factor.offset + index);
  }
  return restricted;
}

class PrunedGridSolver final : public ParametricSolver {
 public:
  PrunedGridSolver(const GridSolver& solver, const ParametricQuery& query)
      : solver_(&solver),
        costs_(query.costs.begin(), query.costs.end()),
        max_bonus_(find_max_bonus(query.bonus_ranges)) {
    for (const auto costs : costs_) errors_.push_back(solver.bound_error(costs, max_bonus_));
    // Fewer levels give tighter bounds, which may in turn exclude more levels.
    for (bool has_shrunk = true; has_shrunk;) {
      const std::size_t column_count = solver_->get_plan().breakpoint_offsets.back();
      prune_levels(query.bonus_ranges);
      has_shrunk =
          10 * columns_.size() < 9 * column_count && can_bound_breakpoints(solver_->get_plan());
    }
    tables_ = solver_->make_tables(costs_);
  }

  std::span<const BreakpointColumn> get_columns() const override { return columns_; }

  double find_breakpoints(std::span<const double> bonuses, std::size_t draw_count,
                          std::span<double> breakpoints) const override {
    return solver_->find_breakpoints_with_tables({costs_, bonuses, draw_count}, tables_,
                                                 breakpoints);
  }

 private:
  // Sets the columns of the solver that it leaves.
  void prune_levels(std::span<const Interval> bonus_ranges) {
    const EliminationPlan& plan = solver_->get_plan();
    std::vector<Interval> ranges(plan.breakpoint_offsets.back(), {HUGE_VAL, -HUGE_VAL});
    for (std::size_t c = 0; c < costs_.size(); ++c) {
      widen_breakpoint_ranges(plan, costs_[c], bonus_ranges, errors_[c], ranges);
    }
    std::vector<LevelRange> box(bonus_ranges.size());
    std::vector<BreakpointColumn> open_columns;
    columns_.clear();
    for (std::size_t k = 0; k < box.size(); ++k) {
      // Both ends of the ranges increase with the level.
      for (Level level = 1; level < plan.level_counts[k]; ++level) {
        const Interval range = ranges[plan.breakpoint_offsets[k] + level - 1];
        columns_.push_back({k, 1, clamp_range(range, bonus_ranges[k])});
        if (range.lower > bonus_ranges[k].upper) continue;
        box[k].highest = level;
        if (range.upper < bonus_ranges[k].lower) {
          box[k].lowest = level;
        } else {
          open_columns.push_back(columns_.back());
        }
      }
    }
    if (open_columns.size() < columns_.size() && try_restrict(box)) {
      columns_ = std::move(open_columns);
    }
  }

  // Fails if the new elimination order is too wide, or has a greater error bound.
  bool try_restrict(std::span<const LevelRange> box) {
    const RestrictedLayout restricted = restrict_layout(solver_->get_plan().layout, box);
    auto plan = make_elimination_plan(restricted.layout, restricted.level_counts);
    if (!plan) return false;
    auto solver = std::make_unique<const GridSolver>(std::move(*plan));
    std::vector<std::vector<double>> costs(costs_.size());
    for (std::size_t c = 0; c < costs.size(); ++c) {
      for (const std::size_t source : restricted.sources) costs[c].push_back(costs_[c][source]);
      if (solver->bound_error(costs[c], max_bonus_) > errors_[c]) return false;
    }
    restricted_solver_ = std::move(solver);
    restricted_costs_ = std::move(costs);
    solver_ = restricted_solver_.get();
    costs_.assign(restricted_costs_.begin(), restricted_costs_.end());
    return true;
  }

  // The original problem, or the restricted one below.
  const GridSolver* solver_;
  std::vector<std::span<const double>> costs_;
  std::unique_ptr<const GridSolver> restricted_solver_;
  std::vector<std::vector<double>> restricted_costs_;

  double max_bonus_;
  std::vector<double> errors_;  // of the original solver, for each cost vector
  std::vector<BreakpointColumn> columns_;
  std::vector<double> tables_;
};

}  // namespace

std::unique_ptr<const ParametricSolver> make_pruned_grid_solver(const GridSolver& solver,
                                                                const ParametricQuery& query) {
  return std::make_unique<PrunedGridSolver>(solver, query);
}

}  // namespace ftpl
