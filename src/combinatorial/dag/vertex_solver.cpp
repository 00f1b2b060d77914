// Linear costs on a simplex with a resolution: the coordinate of least cost takes the whole total.
#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "combinatorial/dag/composition_solvers.h"
#include "combinatorial/dag/simplex_face_solutions.h"
#include "combinatorial/min_plus/block_solver.h"
#include "combinatorial/min_plus/breakpoint_ranges.h"
#include "combinatorial/parametric_solver.h"
#include "combinatorial/separable_costs.h"

namespace ftpl {
namespace {

constexpr double kVertexScanWork = 0.8;  // per coordinate

// The two least of get_score(i) for i < count.
template <typename GetScore>
TwoLeastCosts find_two_cheapest(std::size_t count, const GetScore& get_score) {
  TwoLeastCosts cheapest;
  for (std::size_t i = 0; i < count; ++i) {
    // The test is rarely true, and keeps the loop free of a dependency chain.
    if (const double score = get_score(i); score < cheapest.second) cheapest.add(score, i);
  }
  return cheapest;
}

// One column for each coordinate that may be the cheapest, if there are several.
class VertexParametricSolver final : public ParametricSolver {
 public:
  VertexParametricSolver(const CombinatorialSolver& solver, const ParametricQuery& query,
                         Level total)
      : dimension_(query.bonus_ranges.size()), cost_count_(query.costs.size()) {
    const std::span<const Interval> box = query.bonus_ranges;
    std::vector<Interval> ranges(dimension_, {HUGE_VAL, -HUGE_VAL});
    for (const auto costs : query.costs) {
      const double error = 2 * solver.bound_error(costs, find_max_bonus(box));
      const TwoLeastCosts low =
          find_two_cheapest(dimension_, [&](std::size_t k) { return costs[k] - box[k].lower; });
      const TwoLeastCosts high =
          find_two_cheapest(dimension_, [&](std::size_t k) { return costs[k] - box[k].upper; });
      for (std::size_t k = 0; k < dimension_; ++k) {
        widen_range(ranges[k], costs[k] - low.get_least_except(k),
                    costs[k] - high.get_least_except(k), error);
      }
    }
    for (std::size_t k = 0; k < dimension_; ++k) {
      if (ranges[k].lower > box[k].upper) continue;
      columns_.push_back({k, total, clamp_range(ranges[k], box[k])});
    }
    if (columns_.size() == 1) columns_.clear();
    for (const BreakpointColumn& column : columns_) coordinates_.push_back(column.coordinate);
    for (const auto costs : query.costs) {
      for (const std::size_t k : coordinates_) costs_.push_back(costs[k]);
    }
  }

  std::span<const BreakpointColumn> get_columns() const override { return columns_; }

  double find_breakpoints(std::span<const double> bonuses, std::size_t draw_count,
                          std::span<double> breakpoints) const override {
    const std::size_t width = columns_.size();
    for (std::size_t row = 0; width > 0 && row < cost_count_ * draw_count; ++row) {
      const double* costs = &costs_[row / draw_count * width];
      const double* bonus = &bonuses[row % draw_count * dimension_];
      const TwoLeastCosts cheapest = find_two_cheapest(
          width, [&](std::size_t i) { return costs[i] - bonus[coordinates_[i]]; });
      double* output = &breakpoints[row * width];
      for (std::size_t i = 0; i < width; ++i) output[i] = costs[i] - cheapest.least;
      output[cheapest.least_index] = costs[cheapest.least_index] - cheapest.second;
    }
    return static_cast<double>(cost_count_ * draw_count) * (40 + static_cast<double>(width));
  }

 private:
  std::size_t dimension_;
  std::size_t cost_count_;
  std::vector<BreakpointColumn> columns_;
  std::vector<std::size_t> coordinates_;  // of each column
  std::vector<double> costs_;             // of each column, for each cost vector in turn
};

class VertexSolver final : public CombinatorialSolver {
 public:
  VertexSolver(std::size_t dimension, Level total)
      : dimension_(dimension), total_(total), solutions_(dimension, total) {}

  // The second best point moves one unit to the second cheapest coordinate.
  double minimize(const QueryBatch& batch, double margin, std::span<Level> levels,
                  std::span<std::uint8_t> is_unique) const override {
    const std::size_t row_count = batch.costs.size() * batch.draw_count;
    std::fill_n(levels.begin(), row_count * dimension_, 0);
    for (std::size_t row = 0; row < row_count; ++row) {
      const TwoLeastCosts cheapest = solve_row(batch, row);
      levels[row * dimension_ + cheapest.least_index] = total_;
      if (is_unique.empty()) continue;
      is_unique[row] = dimension_ == 1 || is_gap_above(cheapest.least, cheapest.second, margin);
    }
    return static_cast<double>(row_count) * predict_query_work();
  }

  double find_breakpoints(const QueryBatch& batch, std::span<double> breakpoints) const override {
    const std::size_t row_count = batch.costs.size() * batch.draw_count;
    for (std::size_t row = 0; row < row_count; ++row) {
      const TwoLeastCosts cheapest = solve_row(batch, row);
      for (std::size_t k = 0; k < dimension_; ++k) {
        std::fill_n(&breakpoints[(row * dimension_ + k) * total_], total_,
                    batch.costs[row / batch.draw_count][k] - cheapest.get_least_except(k));
      }
    }
    return static_cast<double>(row_count) *
           (predict_query_work() + static_cast<double>(dimension_) * (2 + 0.2 * total_));
  }

  std::unique_ptr<const ParametricSolver> make_parametric_solver(
      const ParametricQuery& query) const override {
    return std::make_unique<VertexParametricSolver>(*this, query, total_);
  }

  bool has_pairwise_exchanges() const override { return true; }
  std::size_t get_subset_size() const override { return 1; }

  // A rounded score that is too low by e selects a vertex whose cost is too high by total * e.
  double bound_error(std::span<const double> costs, double max_bonus) const override {
    const double roundings = 2.0 * total_ + 1;
    return ErrorScale{roundings * find_cost_magnitude(costs.first(dimension_)), roundings}
        .bound_error(max_bonus);
  }

  SlopeBound bound_slope(std::span<const double> costs,
                         std::span<const double> steps) const override {
    const auto [least, greatest] = std::ranges::minmax_element(costs.first(dimension_));
    SlopeBound bound{Solution(dimension_, 0), Solution(dimension_, 0), 0, true};
    bound.from[least - costs.begin()] = total_;
    bound.to[greatest - costs.begin()] = total_;
    if (dimension_ > 1) bound.upper = bound_exchange_slope(*greatest - *least, 0, steps);
    return bound;
  }

  const SolutionSet& get_solutions() const override { return solutions_; }
  double predict_query_work() const override {
    return 40 + kVertexScanWork * static_cast<double>(dimension_);
  }

 private:
  TwoLeastCosts solve_row(const QueryBatch& batch, std::size_t row) const {
    const double* costs = batch.costs[row / batch.draw_count].data();
    const double* bonuses = &batch.bonuses[row % batch.draw_count * dimension_];
    return find_two_cheapest(dimension_, [=](std::size_t k) { return costs[k] - bonuses[k]; });
  }

  std::size_t dimension_;
  Level total_;
  SimplexFaceSolutions solutions_;
};

}  // namespace

std::unique_ptr<const CombinatorialSolver> make_vertex_solver(std::size_t dimension, Level total) {
  return std::make_unique<VertexSolver>(dimension, total);
}

}  // namespace ftpl
