#include "combinatorial/dag/convex_allocation.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "combinatorial/min_plus/block_solver.h"
#include "combinatorial/min_plus/breakpoint_ranges.h"

namespace ftpl {
namespace {

struct PerturbedIncrement {
  double cost = HUGE_VAL;
  std::size_t coordinate = 0;
};

// Merges the coordinates' perturbed increments in increasing order, with a tournament tree.
class IncrementMerger {
 public:
  void start(const ConvexAllocation& allocation, const double* bonuses) {
    allocation_ = &allocation;
    bonuses_ = bonuses;
    const std::size_t dimension = allocation.get_dimension();
    levels_.assign(dimension, 0);
    tree_.resize(2 * dimension);
    for (std::size_t k = 0; k < dimension; ++k) tree_[dimension + k] = {get_cost(k, 0), k};
    for (std::size_t node = dimension; node-- > 1;) {
      tree_[node] = tree_[2 * node + (tree_[2 * node + 1].cost < tree_[2 * node].cost ? 1 : 0)];
    }
  }

  // Removes the least increment. One must remain.
  PerturbedIncrement pop() {
    const PerturbedIncrement least = tree_[1];
    std::size_t winner = least.coordinate;
    double cost = get_cost(winner, ++levels_[winner]);
    std::size_t node = levels_.size() + winner;
    for (; node > 1; node /= 2) {
      tree_[node] = {cost, winner};
      const PerturbedIncrement sibling = tree_[node ^ 1U];
      // Arithmetic instead of a branch, which would be unpredictable.
      winner += static_cast<std::size_t>(sibling.cost < cost) * (sibling.coordinate - winner);
      cost = std::min(cost, sibling.cost);
    }
    tree_[1] = {cost, winner};
    return least;
  }

  // The number of increments of coordinate k that were removed.
  Level get_level(std::size_t k) const { return levels_[k]; }

  // Of the increment from `level`; infinite from the highest level.
  double get_cost(std::size_t k, Level level) const {
    const std::size_t index = allocation_->offsets[k] + level;
    return index < allocation_->offsets[k + 1] ? allocation_->increments[index] - bonuses_[k]
                                               : HUGE_VAL;
  }

 private:
  const ConvexAllocation* allocation_ = nullptr;
  const double* bonuses_ = nullptr;
  std::vector<Level> levels_;
  std::vector<PerturbedIncrement> tree_;
};

class ConvexParametricSolver final : public ParametricSolver {
 public:
  ConvexParametricSolver(std::span<const ConvexAllocation> allocations,
                         std::span<const Interval> box, std::span<const Interval> ranges)
      : allocations_(allocations.size(), {allocations[0].total}) {
    const std::vector<std::size_t>& offsets = allocations[0].offsets;
    for (std::size_t k = 0; k < box.size(); ++k) {
      for (std::size_t i = offsets[k]; i < offsets[k + 1] && ranges[i].lower <= box[k].upper; ++i) {
        const bool is_always_taken = ranges[i].upper < box[k].lower;
        if (!is_always_taken) columns_.push_back({k, 1, clamp_range(ranges[i], box[k])});
        for (std::size_t c = 0; c < allocations.size(); ++c) {
          if (is_always_taken) {
            --allocations_[c].total;
          } else {
            allocations_[c].increments.push_back(allocations[c].increments[i]);
          }
        }
      }
      for (ConvexAllocation& allocation : allocations_)
        allocation.offsets.push_back(columns_.size());
    }
  }

  std::span<const BreakpointColumn> get_columns() const override { return columns_; }

  double find_breakpoints(std::span<const double> bonuses, std::size_t draw_count,
                          std::span<double> breakpoints) const override {
    double* row = breakpoints.data();
    for (const ConvexAllocation& allocation : allocations_) {
      for (std::size_t draw = 0; draw < draw_count; ++draw, row += columns_.size()) {
        allocation.find_breakpoints(&bonuses[draw * allocation.get_dimension()], row);
      }
    }
    return static_cast<double>(allocations_.size() * draw_count) *
           allocations_[0].predict_breakpoint_work();
  }

 private:
  std::vector<ConvexAllocation> allocations_;
  std::vector<BreakpointColumn> columns_;
};

}  // namespace

// The second best point moves one unit between two coordinates.
double ConvexAllocation::minimize(const double* bonuses, std::span<Level> levels) const {
  thread_local IncrementMerger merger;
  merger.start(*this, bonuses);
  for (std::size_t unit = 0; unit < total; ++unit) merger.pop();
  TwoLeastCosts raises;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    levels[k] = merger.get_level(k);
    raises.add(merger.get_cost(k, levels[k]), k);
  }
  double gap = HUGE_VAL;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    if (levels[k] == 0) continue;
    gap = std::min(gap, raises.get_least_except(k) - merger.get_cost(k, levels[k] - 1));
  }
  return gap;
}

// Increment j of a coordinate, counted from 0, is taken if it is below the other coordinates'
// increment of rank total - j, counted from 1.
void ConvexAllocation::find_breakpoints(const double* bonuses, double* breakpoints) const {
  thread_local IncrementMerger thread_merger;
  thread_local std::vector<PerturbedIncrement> thread_merged;
  IncrementMerger& merger = thread_merger;
  std::vector<PerturbedIncrement>& merged = thread_merged;
  merger.start(*this, bonuses);
  merged.clear();
  for (Level max_level = 0; merged.size() < std::min(total + max_level, increments.size());) {
    merged.push_back(merger.pop());
    max_level = std::max(max_level, merger.get_level(merged.back().coordinate));
  }
  for (std::size_t k = 0; k < get_dimension(); ++k) {
    const std::size_t count = offsets[k + 1] - offsets[k];
    if (count == 0) continue;
    const double* own = &increments[offsets[k]];
    double* output = breakpoints + offsets[k];
    std::size_t rank = merged.size() - merger.get_level(k);
    std::size_t index = merged.size();
    for (; rank > total; --index) rank -= merged[index - 1].coordinate != k ? 1 : 0;
    std::size_t j = 0;
    for (; j < count && total - j > rank; ++j) output[j] = -HUGE_VAL;
    // An increment of k itself is overwritten by the next.
    for (; j < count && index > 0; --index) {
      output[j] = own[j] - merged[index - 1].cost;
      j += merged[index - 1].coordinate != k ? 1 : 0;
    }
    std::fill(output + j, output + count, HUGE_VAL);
  }
}

double ConvexAllocation::predict_minimize_work() const {
  return static_cast<double>(20 + 6 * get_dimension() +
                             3 * total * std::bit_width(get_dimension()));
}

double ConvexAllocation::predict_breakpoint_work() const {
  return 1.5 * predict_minimize_work() + static_cast<double>(increments.size());
}

std::unique_ptr<const ParametricSolver> make_convex_parametric_solver(
    std::span<const ConvexAllocation> allocations, std::span<const Interval> bonus_ranges,
    std::span<const Interval> ranges) {
  return std::make_unique<ConvexParametricSolver>(allocations, bonus_ranges, ranges);
}

}  // namespace ftpl
