#include "combinatorial/separable_costs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "numeric/simd/array_loops.h"

namespace ftpl {

std::vector<std::shared_ptr<const LevelAxis>> make_zero_one_axes(std::size_t dimension) {
  std::vector<std::shared_ptr<const LevelAxis>> axes(dimension, make_level_axis(0, 1, 2));
  return axes;
}

std::optional<RejectedFactor> find_coupling_factor(const CostLayout& layout,
                                                   std::string_view coordinates) {
  for (std::size_t f = 0; f < layout.factors().size(); ++f) {
    const std::size_t count = layout.factors()[f].scope.size();
    if (count > 1) return RejectedFactor{f, fmt::format("couples {} {}", count, coordinates)};
  }
  return std::nullopt;
}

std::expected<SeparableCosts, NotApplicable> SeparableCosts::make(const CostLayout& layout,
                                                                  std::span<const Integer> costs) {
  SeparableCosts result;
  result.slopes_ = costs.first(layout.dimension());
  for (const CostFactor& factor : layout.factors()) {
    if (factor.scope.size() != 1)
      return std::unexpected(NotApplicable{"needs costs that are separable in the coordinates"});
    result.tables_.resize(layout.dimension());
    result.tables_[factor.scope[0]] = costs.subspan(factor.offset, factor.size);
  }
  return result;
}

const Integer& SeparableCosts::get_cost(std::size_t k, Level level, Integer& storage) const {
  const bool has_table = !tables_.empty() && !tables_[k].empty();
  if (level == 1 && !has_table) return slopes_[k];
  storage = slopes_[k];
  storage *= level;
  if (has_table) {
    storage += tables_[k][level];
    storage -= tables_[k][0];
  }
  return storage;
}

std::span<const Integer> SeparableCosts::get_slopes(std::vector<Integer>& storage) const {
  if (tables_.empty()) return slopes_;
  storage.resize(slopes_.size());
  Integer slope;
  for (std::size_t k = 0; k < slopes_.size(); ++k) storage[k] = get_cost(k, 1, slope);
  return storage;
}

double bound_weight(std::span<const double> costs, double max_bonus) {
  const Interval range = find_value_range(costs);
  const double bound = (std::max(-range.lower, range.upper) + max_bonus) * (1 + 0x1p-50);
  return bound <= 1e290 ? bound : HUGE_VAL;
}

// With weights up to W and unit roundoff u, a weight errs by u W, and so does any minimum or
// maximum of weights. Subtracting one from a cost adds 2 u W. An exchange involves two weights.
double bound_greedy_error(std::span<const double> costs, double max_bonus,
                          std::size_t exchange_count) {
  return 0x1p-52 * std::max(2.0, static_cast<double>(exchange_count)) *
         bound_weight(costs, max_bonus);
}

double bound_exchange_slope(double cost_difference, double error, std::span<const double> steps) {
  if (cost_difference + error == 0) return 0;
  const double slope = (cost_difference + error) / (2 * std::ranges::min(steps));
  return std::nextafter(slope * (1 + 0x1p-50), HUGE_VAL);
}

}  // namespace ftpl
