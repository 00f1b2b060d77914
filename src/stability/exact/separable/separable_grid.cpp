#include "stability/exact/separable/separable_grid.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace ftpl {

std::expected<SeparableGrid, NotApplicable> SeparableGrid::make(const StructuredProblem& problem) {
  if (!problem.domain->is_full_grid()) {
    return std::unexpected(NotApplicable{fmt::format(
        "needs a grid or a list of the points, and the domain is {}", problem.domain->describe())});
  }
  for (const CostFactor& factor : problem.losses->get_layout().factors()) {
    if (factor.scope.size() == 1) continue;
    return std::unexpected(NotApplicable{fmt::format(
        "needs a separable loss or a list of the points, and a term couples w{} and w{}",
        factor.scope[0] + 1, factor.scope[1] + 1)});
  }
  return SeparableGrid(problem);
}

SeparableGrid::SeparableGrid(const StructuredProblem& problem)
    : domain_(problem.domain.get()), coordinates_(domain_->dimension()) {
  for (std::size_t k = 0; k < coordinates_.size(); ++k) {
    const LevelAxis& axis = domain_->get_axis(k);
    const bool is_shared = k > 0 && &axis == &domain_->get_axis(k - 1);
    coordinates_[k].step = is_shared ? coordinates_[k - 1].step : axis.step.enclose();
    while (levels_.size() < axis.get_level_count())
      levels_.push_back(static_cast<double>(levels_.size()));
  }
  for (const CostFactor& factor : problem.losses->get_layout().factors()) {
    coordinates_[factor.scope[0]].table_offset = factor.offset;
    coordinates_[factor.scope[0]].table_size = factor.size;
  }
}

// The threshold of a gap is the slope of the costs' lower convex hull there. Two convex functions
// that are linear on the gap, and whose difference varies by x, have slopes within x / gap_width.
void SeparableGrid::find_thresholds(std::size_t k, std::span<const double> costs, const Ball& rate,
                                    LevelThresholds& thresholds) const {
  thresholds.z.clear();
  const std::span<const double> levels = get_levels(k);
  if (levels.size() == 1) return;
  const auto [slope, table] = get_costs(k, costs);
  const Ball scale = rate / Ball::from_interval(get_step(k));
  thresholds.gap_width = table.empty() ? static_cast<Level>(levels.size() - 1) : 1;
  thresholds.sensitivity = (scale.value + scale.error) / thresholds.gap_width;
  if (table.empty()) return thresholds.z.push_back(scale * Ball{slope});

  // Adding a linear function leaves the vertices of a hull unchanged.
  auto& hull = thresholds.hull;
  const auto rounding_count = static_cast<ExtendedFloat>(compute_lower_hull(levels, table, hull));
  double size = 0;
  for (const double cost : table) size = std::max(size, std::abs(cost));
  const ExtendedFloat slope_error = 2 * rounding_count * kExtendedEpsilon * size;
  for (std::size_t i = 1; i < hull.size(); ++i) {
    thresholds.z.resize(hull.lines()[i],
                        scale * (Ball{hull.starts()[i], slope_error} + Ball{slope}));
  }
}

PlayDistribution SeparableGrid::compute_play_distribution(
    std::size_t k, std::span<const double> costs, double rate,
    const ContinuousDistribution& distribution) const {
  thread_local LevelThresholds thresholds;
  find_thresholds(k, costs, Ball{rate}, thresholds);
  std::vector<PointIndex> leaders(thresholds.z.size() + 1);
  for (std::size_t i = 1; i < leaders.size(); ++i)
    leaders[i] = leaders[i - 1] + thresholds.gap_width;
  return make_play_distribution(distribution, std::move(leaders), thresholds.z);
}

Ball SeparableGrid::compute_expected_cost(std::size_t k, std::span<const double> costs,
                                          const PlayDistribution& play) const {
  const auto [slope, table] = get_costs(k, costs);
  const Ball linear_part = slope == 0 ? Ball{} : Ball{slope} * play.compute_mean(get_levels(k));
  return table.empty() ? linear_part : linear_part + play.compute_mean(table);
}

}  // namespace ftpl
