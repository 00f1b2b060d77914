#include "oracle/structured/domain_bounds.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "oracle/structured/real_minimizers.h"

namespace ftpl {
namespace {

Interval enclose_point_cost(const CostLayout& layout, std::span<const double> costs,
                            std::span<const Level> levels) {
  Interval cost = Interval::point(costs[layout.get_constant_index()]);
  for (std::size_t k = 0; k < levels.size(); ++k) {
    if (levels[k] != 0) cost = cost + Interval::point(costs[k]) * Interval::point(levels[k]);
  }
  for (const CostFactor& factor : layout.factors())
    cost = cost + Interval::point(costs[factor.get_index(levels)]);
  return cost;
}

RoundingBound bound_axis(const LevelAxis& axis) {
  RoundingBound bound{
      {axis.values.front(), axis.values.back()},
      0,
      get_common_denominator(get_denominator(axis.lower), get_denominator(axis.step)),
      axis.lower.is_rational() && axis.step.is_rational()};
  if (!is_representable(bound)) {
    bound.error = (bound.is_rational ? 0x1p-53 : 0x1p-46) * get_magnitude(bound.range);
  }
  return bound;
}

}  // namespace

RoundingBound bound_axes(const StructuredDomain& domain) {
  RoundingBound bound = bound_axis(domain.get_axis(0));
  for (std::size_t k = 1; k < domain.dimension(); ++k) {
    if (&domain.get_axis(k) != &domain.get_axis(k - 1))
      bound = merge_bounds(bound, bound_axis(domain.get_axis(k)));
  }
  return bound;
}

std::vector<Interval> compute_box(const StructuredProblem& problem) {
  std::vector<Interval> box;
  for (const LevelRange& range : problem.solver->get_solutions().get_level_ranges()) {
    const std::vector<double>& values = problem.domain->get_axis(box.size()).values;
    box.push_back({values[range.lowest], values[range.highest]});
  }
  return box;
}

double bound_l1_diameter(const StructuredProblem& problem) {
  const StructuredDomain& domain = *problem.domain;
  const SolutionSet& solutions = problem.solver->get_solutions();
  const std::vector<LevelRange> ranges = solutions.get_level_ranges();
  const CostLayout layout(domain.dimension());
  // Each step is raised to bound the spacing of the doubles as well.
  std::vector<ExactReal> steps(layout.size());
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    const LevelAxis& axis = domain.get_axis(k);
    if (k > 0 && &axis == &domain.get_axis(k - 1)) {
      steps[k] = steps[k - 1];
      continue;
    }
    double step = axis.step.enclose().upper;
    for (std::size_t level = 1; level < axis.values.size(); ++level) {
      step = std::max(
          step,
          (Interval::point(axis.values[level]) - Interval::point(axis.values[level - 1])).upper);
    }
    steps[k] = ExactReal(step);
  }
  auto [weights, denominator] = scale_to_integers(steps);
  const auto find_lightest = [&] {
    return solutions.keep_minimizers(layout, weights)
        .value()
        ->get_extreme(LexicographicEnd::kLeast);
  };
  const auto negate_weights = [&] {
    for (Integer& weight : weights) weight = -weight;
  };
  const Solution lightest = find_lightest();
  negate_weights();
  const Solution heaviest = find_lightest();
  negate_weights();
  std::array<Integer, 3> bounds;
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    bounds[0] += weights[k] * (ranges[k].highest - ranges[k].lowest);
    bounds[1] += 2 * weights[k] * (heaviest[k] - ranges[k].lowest);
    bounds[2] += 2 * weights[k] * (ranges[k].highest - lightest[k]);
  }
  const Integer bound = std::ranges::min(bounds);
  // Sums of the doubles are exact on a lattice of integers, and otherwise rounded d times.
  const double summation_error =
      denominator == 1 && bound < (Integer(1) << 53U) ? 0 : static_cast<double>(ranges.size() + 2);
  return enclose(Rational(bound, denominator)).upper * (1 + summation_error * 0x1p-52);
}

Interval enclose_cost_range(const StructuredProblem& problem, std::span<const double> costs) {
  const CostLayout& layout = problem.losses->get_layout();
  const std::size_t d = layout.dimension();
  std::vector<double> varying(costs.begin(), costs.end());
  varying[layout.get_constant_index()] = 0;
  const bool is_constant = std::ranges::all_of(varying, [](double cost) { return cost == 0; });
  const double error = is_constant ? 0 : problem.solver->bound_error(varying, 0);
  if (!std::isfinite(error)) return {-HUGE_VAL, HUGE_VAL};
  const auto enclose_minimizer_cost = [&] {
    const std::span<const double> cost_vector = varying;
    Solution levels(d);
    problem.solver->minimize({{&cost_vector, 1}, std::vector<double>(d), 1}, 0, levels, {});
    return enclose_point_cost(layout, costs, levels);
  };
  const Interval minimum = enclose_minimizer_cost();
  for (double& cost : varying) cost = -cost;
  return widen(get_hull(minimum, enclose_minimizer_cost()), error);
}

double compute_cost_gap(const CostLayout& layout, std::span<const double> costs,
                        std::span<const Level> from, std::span<const Level> to) {
  if (std::ranges::equal(from, to)) return 0;
  double gap = 0;
  for (std::size_t k = 0; k < from.size(); ++k) {
    if (from[k] != to[k]) gap += costs[k] * (static_cast<double>(from[k]) - to[k]);
  }
  for (const CostFactor& factor : layout.factors())
    gap += costs[factor.get_index(from)] - costs[factor.get_index(to)];
  return gap;
}

Interval enclose_cost_gap(const CostLayout& layout, std::span<const double> costs,
                          std::span<const Level> from, std::span<const Level> to) {
  return enclose_point_cost(layout, costs, from) - enclose_point_cost(layout, costs, to);
}

}  // namespace ftpl
