// Separable costs on a simplex with a resolution: resource allocation by dynamic programming over
// the partial sums of the levels, or greedily where the costs are convex.
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "combinatorial/dag/allocation_ranges.h"
#include "combinatorial/dag/composition_solvers.h"
#include "combinatorial/dag/convex_allocation.h"
#include "combinatorial/dag/simplex_face_solutions.h"
#include "combinatorial/min_plus/block_solver.h"
#include "combinatorial/min_plus/breakpoint_ranges.h"
#include "combinatorial/separable_costs.h"

namespace ftpl {
namespace {

constexpr double kConvexityRoundings = 256;

class AllocationSolver final : public BlockSolver {
 public:
  AllocationSolver(const CostLayout& layout, Level total)
      : dimension_(layout.dimension()),
        total_(total),
        level_count_(std::size_t{total} + 1),
        table_offsets_(dimension_, 0),
        solutions_(dimension_, total) {
    for (const CostFactor& factor : layout.factors())
      table_offsets_[factor.scope[0]] = factor.offset;
  }

  double minimize(const QueryBatch& batch, double margin, std::span<Level> levels,
                  std::span<std::uint8_t> is_unique) const override {
    const auto allocations = find_convex_allocations(batch.costs);
    if (allocations.empty()) return BlockSolver::minimize(batch, margin, levels, is_unique);
    for (std::size_t c = 0, row = 0; c < allocations.size(); ++c) {
      const ErrorScale scale = compute_error_scale(batch.costs[c]);
      for (std::size_t draw = 0; draw < batch.draw_count; ++draw, ++row) {
        const auto bonuses = batch.bonuses.subspan(draw * dimension_, dimension_);
        const double gap =
            allocations[c].minimize(bonuses.data(), levels.subspan(row * dimension_, dimension_));
        if (is_unique.empty()) continue;
        is_unique[row] = gap - scale.bound_error(find_cost_magnitude(bonuses)) > margin ? 1 : 0;
      }
    }
    return count_convex_work(batch, allocations[0].predict_minimize_work());
  }

  double find_breakpoints(const QueryBatch& batch, std::span<double> breakpoints) const override {
    const auto allocations = find_convex_allocations(batch.costs);
    if (allocations.empty()) return BlockSolver::find_breakpoints(batch, breakpoints);
    for (std::size_t row = 0; row < allocations.size() * batch.draw_count; ++row) {
      allocations[row / batch.draw_count].find_breakpoints(
          &batch.bonuses[row % batch.draw_count * dimension_],
          &breakpoints[row * dimension_ * total_]);
    }
    return count_convex_work(batch, allocations[0].predict_breakpoint_work());
  }

  std::unique_ptr<const ParametricSolver> make_parametric_solver(
      const ParametricQuery& query) const override {
    const std::span<const Interval> box = query.bonus_ranges;
    std::vector<Interval> ranges(dimension_ * total_, {HUGE_VAL, -HUGE_VAL});
    std::vector<double> increments(ranges.size());
    for (const auto costs : query.costs) {
      const double error = bound_error(costs, find_max_bonus(box));
      if (!std::isfinite(error)) return BlockSolver::make_parametric_solver(query);
      for (std::size_t i = 0; i < increments.size(); ++i) {
        increments[i] = get_increment(costs, i / total_, static_cast<Level>(i % total_));
      }
      widen_allocation_ranges(increments, total_, box, error, ranges);
    }
    const auto allocations = find_convex_allocations(query.costs);
    if (!allocations.empty()) return make_convex_parametric_solver(allocations, box, ranges);
    std::vector<BreakpointColumn> columns;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      columns.push_back({i / total_, 1, clamp_range(ranges[i], box[i / total_])});
    }
    return make_unpruned_parametric_solver(*this, query.costs, std::move(columns));
  }

  // Two points are joined by moves of one unit whose distances add up, so one such move is the
  // steepest. It raises coordinate k from level i, and lowers another to level j, where
  // i + j < total; in two dimensions, i + j = total - 1.
  SlopeBound bound_slope(std::span<const double> costs,
                         std::span<const double> steps) const override {
    struct Move {
      double difference = -HUGE_VAL;
      std::size_t raised = 0;
      Level raised_level = 0;
      std::size_t lowered = 1;
      Level lowered_level = 0;
    };
    Move best{.lowered_level = total_ - 1};
    // The least increment of each coordinate at the levels up to j, with that level.
    std::vector<std::pair<double, Level>> lowest(dimension_, {HUGE_VAL, 0});
    for (Level j = 0; j < total_; ++j) {
      TwoLeastCosts cheapest;
      for (std::size_t k = 0; k < dimension_; ++k) {
        const double increment = get_increment(costs, k, j);
        if (dimension_ == 2 || increment < lowest[k].first) lowest[k] = {increment, j};
        cheapest.add(lowest[k].first, k);
      }
      const Level i = total_ - 1 - j;
      for (std::size_t k = 0; k < dimension_; ++k) {
        const double increment = get_increment(costs, k, i);
        const double other_increment = cheapest.get_least_except(k);
        if (!(increment - other_increment > best.difference)) continue;
        std::size_t other = k == cheapest.least_index ? 0 : cheapest.least_index;
        while (other == k || lowest[other].first != other_increment) ++other;
        best = {increment - other_increment, k, i, other, lowest[other].second};
      }
    }
    Solution from(dimension_, 0);
    std::size_t third = 0;
    while (third == best.raised || third == best.lowered) ++third;
    if (dimension_ > 2) from[third] = total_ - 1 - best.raised_level - best.lowered_level;
    from[best.raised] = best.raised_level;
    from[best.lowered] = best.lowered_level + 1;
    Solution to = from;
    ++to[best.raised];
    --to[best.lowered];
    const double error =
        ErrorScale{12 * (find_slope_magnitude(costs) + find_table_magnitude(costs))}.bound_error(0);
    return {from, to,
            std::isfinite(error) ? bound_exchange_slope(best.difference, error, steps) : HUGE_VAL,
            std::isfinite(error)};
  }

  const SolutionSet& get_solutions() const override { return solutions_; }

 private:
  // The cost of level + 1 of coordinate k minus that of `level`.
  double get_increment(std::span<const double> costs, std::size_t k, Level level) const {
    const std::size_t offset = table_offsets_[k];
    return offset == 0 ? costs[k] : costs[k] + (costs[offset + level + 1] - costs[offset + level]);
  }

  double find_slope_magnitude(std::span<const double> costs) const {
    return find_cost_magnitude(costs.first(dimension_));
  }
  double find_table_magnitude(std::span<const double> costs) const {
    return find_cost_magnitude(costs.subspan(dimension_ + 1));
  }

  // One per cost vector, or none unless all are convex. Rounding makes the increments of a linear
  // piece fluctuate, so each may be raised by kConvexityRoundings * 2^-53 times the tables'
  // magnitude.
  std::vector<ConvexAllocation> find_convex_allocations(
      std::span<const std::span<const double>> cost_vectors) const {
    std::vector<ConvexAllocation> allocations;
    for (const auto costs : cost_vectors) {
      const double magnitude = find_table_magnitude(costs);
      // No finite bonus then makes an increment overflow.
      if (magnitude + find_slope_magnitude(costs) > 1e290) return {};
      const double tolerance = kConvexityRoundings * 0x1p-53 * magnitude;
      ConvexAllocation& allocation = allocations.emplace_back(total_);
      for (std::size_t k = 0; k < dimension_; ++k) {
        double greatest = -HUGE_VAL;
        for (Level level = 0; level < total_; ++level) {
          const double increment = get_increment(costs, k, level);
          if (greatest - increment > tolerance) return {};
          greatest = std::max(greatest, increment);
          allocation.increments.push_back(greatest);
        }
        allocation.offsets.push_back(allocation.increments.size());
      }
    }
    return allocations;
  }

  double count_convex_work(const QueryBatch& batch, double query_work) const {
    return static_cast<double>(batch.costs.size()) *
           (4 * static_cast<double>(dimension_ * total_) +
            static_cast<double>(batch.draw_count) * query_work);
  }

  BlockShape get_shape() const override {
    const std::size_t entry_count = dimension_ * level_count_;
    const auto entries = static_cast<double>(entry_count);
    const double convolution_work = 0.06 * count_sum_transitions(dimension_, total_);
    return {.dimension = dimension_,
            .breakpoint_count = dimension_ * total_,
            .table_size = entry_count,
            .workspace_size = 2 * entry_count + 3 * level_count_,
            .table_work = entries,
            .minimize_work = 5 + convolution_work + entries,
            .breakpoint_work = 5 + 6 * convolution_work + entries};
  }

  // Level 0 costs exactly 0, so a point's cost has at most min(d, total) terms. Each term takes
  // five roundings. The greedy method changes each of `total` increments.
  ErrorScale compute_error_scale(std::span<const double> costs) const override {
    const auto term_count = static_cast<double>(std::min<std::size_t>(dimension_, total_));
    const double roundings = 2 * (term_count + 5) + 3 * kHullRoundings;
    const double table_magnitude = find_table_magnitude(costs);
    const double magnitude =
        total_ * find_slope_magnitude(costs) + 2 * term_count * table_magnitude;
    return {roundings * magnitude + 2 * kConvexityRoundings * total_ * table_magnitude,
            roundings * total_};
  }

  void prepare_tables(std::span<const double> costs, std::span<double> tables) const override {
    for (std::size_t k = 0; k < dimension_; ++k) {
      const std::size_t offset = table_offsets_[k];
      for (Level level = 0; level <= total_; ++level) {
        tables[k * level_count_ + level] =
            costs[k] * level + (offset == 0 ? 0 : costs[offset + level] - costs[offset]);
      }
    }
  }

  // The workspace holds rows with an entry per level or sum: the perturbed costs of coordinate k,
  // the least costs of the coordinates after k, and temporaries.
  std::span<LaneBlock> get_row(const BlockQuery& query, std::size_t row) const {
    return {query.workspace + row * level_count_, level_count_};
  }
  std::span<LaneBlock> get_costs_after(const BlockQuery& query, std::size_t k) const {
    return get_row(query, k + 2 == dimension_ ? k + 1 : dimension_ + k);
  }

  void run_backward(const BlockQuery& query) const {
    for (std::size_t k = dimension_; k-- > 0;) {
      query.kernels.perturb_level_costs(query.tables + k * level_count_, query.bonuses[k],
                                        get_row(query, k));
      if (k == 0 || k + 1 == dimension_) continue;
      query.kernels.convolve_min_plus(get_row(query, k).data(), get_costs_after(query, k).data(),
                                      get_costs_after(query, k - 1));
    }
  }

  LaneBlock minimize_block(const BlockQuery& query, std::span<Level> levels) const override {
    run_backward(query);
    LaneBlock gaps = LaneBlock::broadcast(HUGE_VAL);
    for (std::size_t lane = 0; lane < query.row_count; ++lane) {
      Level remainder = total_;
      for (std::size_t k = 0; k + 1 < dimension_; ++k) {
        const std::span<const LaneBlock> own = get_row(query, k);
        const std::span<const LaneBlock> later = get_costs_after(query, k);
        TwoLeastCosts choices;
        for (Level level = 0; level <= remainder; ++level) {
          choices.add(own[level].lanes[lane] + later[remainder - level].lanes[lane], level);
        }
        gaps.lanes[lane] = std::min(gaps.lanes[lane], choices.get_gap());
        levels[lane * dimension_ + k] = static_cast<Level>(choices.least_index);
        remainder -= static_cast<Level>(choices.least_index);
      }
      levels[(lane + 1) * dimension_ - 1] = remainder;
    }
    return gaps;
  }

  void find_block_breakpoints(const BlockQuery& query, LaneBlock* breakpoints) const override {
    run_backward(query);
    std::span<LaneBlock> earlier = get_row(query, 0);
    const std::span<LaneBlock> marginals = get_row(query, 2 * dimension_ + 2);
    for (std::size_t k = 0; k < dimension_; ++k) {
      const std::span<LaneBlock> own = get_row(query, k);
      // The least cost of the other coordinates, by their sum.
      std::span<LaneBlock> others = k == 0 ? get_costs_after(query, 0) : earlier;
      if (k > 0 && k + 1 < dimension_) {
        others = get_row(query, 2 * dimension_ - 1);
        query.kernels.convolve_min_plus(earlier.data(), get_costs_after(query, k).data(), others);
        const std::span<LaneBlock> next = get_row(query, 2 * dimension_ + k % 2);
        query.kernels.convolve_min_plus(earlier.data(), own.data(), next);
        earlier = next;
      }
      for (std::size_t level = 0; level < level_count_; ++level) {
        for (std::size_t lane = 0; lane < kBlockLanes; ++lane) {
          marginals[level].lanes[lane] =
              others[total_ - level].lanes[lane] + own[level].lanes[lane];
        }
      }
      query.kernels.find_hull_breakpoints(marginals, query.bonuses[k], breakpoints + k * total_);
    }
  }

  std::size_t dimension_;
  Level total_;
  std::size_t level_count_;
  std::vector<std::size_t> table_offsets_;  // of each coordinate's factor, or 0
  SimplexFaceSolutions solutions_;
};

}  // namespace

std::unique_ptr<const CombinatorialSolver> make_allocation_solver(const CostLayout& layout,
                                                                  Level total) {
  return std::make_unique<AllocationSolver>(layout, total);
}

}  // namespace ftpl
