// A grid whose costs are sums of functions of one coordinate. Coordinate k of its leader depends on
// sigma_k alone, so the coordinates are independent one-dimensional problems.
#pragma once

#include <cstddef>
#include <expected>
#include <span>
#include <vector>

#include "base/not_applicable.h"
#include "geometry/monotone_chain.h"
#include "model/structure/structured_problem.h"
#include "stability/exact/play_distribution.h"

namespace ftpl {

// One coordinate's part of a cost vector: level j costs slope * j + table[j].
template <typename Number>
struct CoordinateCosts {
  const Number& slope;
  std::span<const Number> table;  // empty if the cost is linear
};

// Where the leader's level passes each gap. Gap g lies between the levels g * gap_width and
// (g + 1) * gap_width. It holds scratch buffers, so each thread needs its own.
struct LevelThresholds {
  Level gap_width = 1;    // a linear cost has one gap, since only the extreme levels can lead
  std::vector<Ball> z{};  // in standard noise; the midpoints are nondecreasing
  // A perturbation of the costs whose values lie in an interval of length x moves each threshold by
  // at most sensitivity * x.
  ExtendedFloat sensitivity = 0;
  MonotoneChain<std::size_t, ExtendedFloat> hull{};
};

// Immutable and thread-safe. The problem must outlive it.
class SeparableGrid {
 public:
  static std::expected<SeparableGrid, NotApplicable> make(const StructuredProblem& problem);

  std::size_t dimension() const { return coordinates_.size(); }
  const StructuredDomain& get_domain() const { return *domain_; }
  // The levels of coordinate k, as the doubles 0, 1, 2 and so on.
  std::span<const double> get_levels(std::size_t k) const {
    return std::span(levels_).first(domain_->get_axis(k).get_level_count());
  }
  Interval get_step(std::size_t k) const { return coordinates_[k].step; }

  // `costs` is a cost vector in the problem's layout, here and below.
  template <typename Number>
  CoordinateCosts<Number> get_costs(std::size_t k, std::span<const Number> costs) const {
    return {costs[k], costs.subspan(coordinates_[k].table_offset, coordinates_[k].table_size)};
  }

  // The thresholds of the minimizer of cost - (Z / rate) * w_k. They enclose the real results on
  // the given doubles and the exact step.
  void find_thresholds(std::size_t k, std::span<const double> costs, const Ball& rate,
                       LevelThresholds& thresholds) const;
  // The distribution of that minimizer. Its `leaders` are levels.
  PlayDistribution compute_play_distribution(std::size_t k, std::span<const double> costs,
                                             double rate,
                                             const ContinuousDistribution& distribution) const;
  // The mean of coordinate k's part of `costs`. The constant of `costs` is in no part.
  Ball compute_expected_cost(std::size_t k, std::span<const double> costs,
                             const PlayDistribution& play) const;

 private:
  struct Coordinate {
    Interval step{};
    std::size_t table_offset = 0;
    std::size_t table_size = 0;
  };

  explicit SeparableGrid(const StructuredProblem& problem);

  const StructuredDomain* domain_;
  std::vector<Coordinate> coordinates_;
  std::vector<double> levels_;
};

}  // namespace ftpl
