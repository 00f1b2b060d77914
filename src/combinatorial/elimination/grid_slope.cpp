// Two points are joined by moves of one level whose distances add up, so one such move is the
// steepest. Raising coordinate k changes only the tables of the steps that contain k. They form a
// subtree, over which a (max, +) pass finds the greatest change.
#include "combinatorial/elimination/grid_slope.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "combinatorial/min_plus/block_solver.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

class GridMoveSearch {
 public:
  GridMoveSearch(const EliminationPlan& plan, std::span<const double> costs)
      : plan_(plan), costs_(costs), tables_(plan.table_size), values_(plan.scratch_offset) {
    plan.fill_tables(costs, tables_);
    for (const BucketScope& scope : plan.scopes) {
      double& magnitude = factor_magnitudes_.emplace_back(0);
      for (const BucketFactor& term : scope.factors) {
        const CostFactor& factor = plan.layout.factors()[term.factor];
        magnitude += find_cost_magnitude(costs.subspan(factor.offset, factor.size));
      }
    }
  }

  // Lists the steps that contain the coordinate of step `root`, each before its children.
  void select_coordinate(std::uint32_t root) {
    const std::uint32_t coordinate = plan_.steps[root].coordinate;
    subtree_.assign(1, {root, 1, 0});
    for (std::size_t i = 0; i < subtree_.size(); ++i) {
      for (const std::uint32_t child : plan_.get_children(plan_.steps[subtree_[i].step])) {
        const std::vector<std::uint32_t>& scope = plan_.scopes[child].coordinates;
        std::size_t stride = 1;
        auto k = scope.rbegin();
        for (; k != scope.rend() && *k != coordinate; ++k) stride *= plan_.level_counts[*k];
        if (k != scope.rend()) subtree_.push_back({child, stride, i});
      }
    }
  }

  // Bounds the rounding error of find_greatest_change.
  double bound_error() const {
    const BucketStep& root = plan_.steps[subtree_[0].step];
    const std::size_t own_offset = plan_.scopes[subtree_[0].step].own_table_offset;
    double magnitude = root.level_count * std::abs(costs_[root.coordinate]);
    if (own_offset != 0)
      magnitude += find_cost_magnitude(costs_.subspan(own_offset, root.level_count));
    double roundings = 6;
    for (const Member& member : subtree_) {
      magnitude += factor_magnitudes_[member.step];
      roundings += static_cast<double>(plan_.scopes[member.step].factors.size() + 3);
    }
    return ErrorScale{2 * roundings * magnitude}.bound_error(0);
  }

  // The maximum of `sign` times the change in cost when the selected coordinate rises by a level.
  double find_greatest_change(double sign) {
    sign_ = sign;
    for (const Member& member : subtree_) {
      const BucketStep& step = plan_.steps[member.step];
      std::fill_n(&values_[step.input_offset], step.get_input_count(), 0);
    }
    const BucketStep& root = plan_.steps[subtree_[0].step];
    for (std::size_t i = subtree_.size(); i-- > 1;) send_message(subtree_[i]);
    const double* own_costs = &tables_[root.table_offset];
    double greatest = -HUGE_VAL;
    best_entry_ = 0;
    for (std::size_t row = 0; row < root.get_message_size(); ++row) {
      const double* inputs = get_inputs(root, row);
      const double* entries = get_entries(root, row);
      for (Level x = 0; x + 1 < root.level_count; ++x) {
        const double change =
            sign * ((entries[x + 1] - entries[x]) + (own_costs[x + 1] - own_costs[x])) + inputs[x];
        if (!(change > greatest)) continue;
        greatest = change;
        best_entry_ = row * root.level_count + x;
      }
    }
    return greatest;
  }

  // The point from which the last result of find_greatest_change is attained.
  Solution trace_point() const {
    Solution point(plan_.level_counts.size(), 0);
    const std::vector<std::uint32_t>& root_scope = plan_.scopes[subtree_[0].step].coordinates;
    std::size_t entry = best_entry_;
    for (auto k = root_scope.rbegin(); k != root_scope.rend(); ++k) {
      point[*k] = static_cast<Level>(entry % plan_.level_counts[*k]);
      entry /= plan_.level_counts[*k];
    }
    for (const Member& member : std::span(subtree_).subspan(1)) {
      const BucketStep& step = plan_.steps[member.step];
      std::size_t row = 0;
      for (const std::uint32_t k : plan_.scopes[member.step].coordinates) {
        if (k != step.coordinate) row = row * plan_.level_counts[k] + point[k];
      }
      point[step.coordinate] = maximize_row(member, row).second;
    }
    return point;
  }

 private:
  struct Member {
    std::uint32_t step = 0;
    std::size_t stride = 0;  // of the selected coordinate in the step's entries
    std::size_t parent = 0;  // in the subtree
  };

  const double* get_inputs(const BucketStep& step, std::size_t row) const {
    return &values_[step.input_offset + row / step.fresh_count * step.level_count];
  }
  const double* get_entries(const BucketStep& step, std::size_t row) const {
    return &tables_[step.table_offset + (row + 1) * step.level_count];
  }

  // The greatest change in the subtree of `member`, and the level of its coordinate that attains
  // it.
  std::pair<double, Level> maximize_row(const Member& member, std::size_t row) const {
    const BucketStep& step = plan_.steps[member.step];
    const double* inputs = get_inputs(step, row);
    const double* entries = get_entries(step, row);
    std::pair<double, Level> best = {-HUGE_VAL, 0};
    for (Level x = 0; x < step.level_count; ++x) {
      const double change = sign_ * (entries[x + member.stride] - entries[x]) + inputs[x];
      if (change > best.first) best = {change, x};
    }
    return best;
  }

  void send_message(const Member& member) {
    const BucketStep& step = plan_.steps[member.step];
    const Level level_count = plan_.steps[subtree_[0].step].level_count;
    double* message = &values_[step.message_offset];
    for (std::size_t row = 0; row < step.get_message_size(); ++row) {
      const bool can_rise = row * step.level_count / member.stride % level_count + 1 < level_count;
      message[row] = can_rise ? maximize_row(member, row).first : 0;
    }
    const BucketStep& parent = plan_.steps[subtree_[member.parent].step];
    const std::uint32_t* map = plan_.get_parent_map(step);
    for (std::size_t e = 0; e < parent.get_input_count(); ++e) {
      values_[parent.input_offset + e] += message[map[e]];
    }
  }

  const EliminationPlan& plan_;
  std::span<const double> costs_;
  std::vector<double> tables_;
  std::vector<double> values_;             // laid out like the workspace
  std::vector<double> factor_magnitudes_;  // of each step
  std::vector<Member> subtree_;
  double sign_ = 1;
  std::size_t best_entry_ = 0;
};

}  // namespace

SlopeBound bound_grid_slope(const EliminationPlan& plan, std::span<const double> costs,
                            std::span<const double> steps) {
  struct Move {
    double slope = -1;
    std::size_t coordinate = 0;
    std::uint32_t step = 0;
    double sign = 0;  // 0 for a linear coordinate
  };
  Move steepest;
  double upper = 0;
  const auto add_move = [&](const Move& move, double error) {
    if (move.slope > steepest.slope || steepest.slope < 0) steepest = move;
    upper = std::isfinite(error) ? std::max(upper, move.slope + error) : HUGE_VAL;
  };
  for (const std::size_t k : plan.linear_coordinates) {
    const double slope = std::abs(costs[k]) / steps[k];
    add_move({slope, k}, ErrorScale{3 * slope}.bound_error(0));
  }
  GridMoveSearch search(plan, costs);
  for (std::uint32_t s = 0; s < plan.steps.size(); ++s) {
    Cancellation::check();
    const std::size_t k = plan.steps[s].coordinate;
    search.select_coordinate(s);
    const double error = search.bound_error() / steps[k];
    for (const double sign : {1.0, -1.0}) {
      add_move({search.find_greatest_change(sign) / steps[k], k, s, sign}, error);
    }
  }

  Solution from(plan.level_counts.size(), 0);
  if (steepest.sign != 0) {
    search.select_coordinate(steepest.step);
    search.find_greatest_change(steepest.sign);
    from = search.trace_point();
  }
  Solution to = from;
  if (plan.level_counts[steepest.coordinate] > 1) ++to[steepest.coordinate];
  return {from, to, upper, std::isfinite(upper)};
}

}  // namespace ftpl
