// Helpers for the domains whose solvers admit only sums of functions of one coordinate.
#pragma once

#include <cmath>
#include <cstddef>
#include <expected>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "combinatorial/solution_set.h"
#include "combinatorial/structured_domain.h"

namespace ftpl {

// `dimension` references to the axis with the values 0 and 1.
std::vector<std::shared_ptr<const LevelAxis>> make_zero_one_axes(std::size_t dimension);

// The first factor of several coordinates. `coordinates` is a plural such as "edges of a tree".
std::optional<RejectedFactor> find_coupling_factor(const CostLayout& layout,
                                                   std::string_view coordinates);

// An exact cost vector as a function of one coordinate at a time. It refers to its arguments.
class SeparableCosts {
 public:
  static std::expected<SeparableCosts, NotApplicable> make(const CostLayout& layout,
                                                           std::span<const Integer> costs);

  // The cost of `level` of coordinate k minus that of level 0. The result may refer to `storage`.
  const Integer& get_cost(std::size_t k, Level level, Integer& storage) const;
  // get_cost(k, 1) for each k. The result may refer to `storage`.
  std::span<const Integer> get_slopes(std::vector<Integer>& storage) const;

 private:
  std::span<const Integer> slopes_;
  std::vector<std::span<const Integer>> tables_;  // per coordinate; empty without factors
};

// Bounds |cost - bonus| over the entries of `costs`. Infinite above 1e290, so that the sums that a
// solver forms of such weights cannot overflow.
double bound_weight(std::span<const double> costs, double max_bonus);

// CombinatorialSolver::bound_error for a solver that only compares rounded weights, if two points
// differ by at most `exchange_count` exchanges.
double bound_greedy_error(std::span<const double> costs, double max_bonus,
                          std::size_t exchange_count);

struct SolverQuery {
  std::size_t row = 0;  // of the outputs
  const double* costs = nullptr;
  const double* bonuses = nullptr;
  bool repeats_draw = false;  // the previous query had the same bonuses
};

// Calls solve(query) for each draw, and within it for each cost vector. Returns the query count.
template <class Solve>
double for_each_query(const QueryBatch& batch, std::size_t dimension, const Solve& solve) {
  for (std::size_t i = 0; i < batch.draw_count; ++i) {
    for (std::size_t c = 0; c < batch.costs.size(); ++c)
      solve(
          {c * batch.draw_count + i, batch.costs[c].data(), &batch.bonuses[i * dimension], c > 0});
  }
  return static_cast<double>(batch.draw_count * batch.costs.size());
}

// For rounded weights low <= high, whether high - low exceeded `margin` before their rounding.
inline bool is_gap_above(double low, double high, double margin) {
  constexpr double kSlack = 0x1p-51;
  return high - low > margin + kSlack * (margin + std::abs(low) + std::abs(high));
}

// The upper end of a SlopeBound for an exchange that moves two coordinates by one level each, and
// whose cost is at most `cost_difference` up to a rounding error of `error`.
double bound_exchange_slope(double cost_difference, double error, std::span<const double> steps);

}  // namespace ftpl
