// With irrational costs, a floating-point filter first confines each coordinate of every minimizer
// to a range of levels. Only the cost entries that vary within those ranges can break a tie. If one
// of them is irrational, the candidates are listed and compared if they are few. Otherwise the
// minimizers of a rational approximation are certified by perturbing each distinct irrational
// value.
#include "oracle/structured/real_minimizers.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error.h"
#include "oracle/structured/listed_solutions.h"
#include "oracle/structured/separable_cost.h"
#include "oracle/ties/exact_scores.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

constexpr std::size_t kFewCandidates = 64;
constexpr std::size_t kMaxComparedCandidates = 1 << 16;

// Ranges that contain every point whose cost is within twice the rounding error of the minimum.
std::vector<LevelRange> filter_level_ranges(const StructuredProblem& problem,
                                            std::span<const ExactReal> costs) {
  const StructuredDomain& domain = *problem.domain;
  const CostLayout& layout = problem.losses->get_layout();
  const std::size_t d = domain.dimension();
  std::vector<double> rounded(costs.size());
  std::vector<double> errors(costs.size());
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (i == layout.get_constant_index()) continue;
    rounded[i] = costs[i].to_double();
    errors[i] = costs[i].enclose().width();
  }
  std::vector<LevelRange> ranges = get_axis_ranges(domain);
  std::size_t breakpoint_count = 0;
  double error = 0;
  for (std::size_t k = 0; k < d; ++k) {
    breakpoint_count += ranges[k].highest;
    error += errors[k] * ranges[k].highest;
  }
  for (const CostFactor& factor : layout.factors())
    error += std::ranges::max(std::span(errors).subspan(factor.offset, factor.size));
  if (!std::ranges::all_of(rounded, [](double cost) { return std::isfinite(cost); })) return ranges;
  const double margin = 4 * error + 2 * problem.solver->bound_error(rounded, 0);
  if (!std::isfinite(margin)) return ranges;
  const std::span<const double> cost_vector = rounded;
  std::vector<double> breakpoints(breakpoint_count);
  problem.solver->find_breakpoints({{&cost_vector, 1}, std::vector<double>(d), 1}, breakpoints);
  std::size_t index = 0;
  for (LevelRange& range : ranges) {
    const Level top_level = std::exchange(range.highest, 0);
    for (Level level = 1; level <= top_level; ++level, ++index) {
      if (breakpoints[index] < -margin) range.lowest = level;
      if (breakpoints[index] <= margin) range.highest = level;
    }
  }
  return ranges;
}

// The minimizers of `costs` over `solutions`, given ranges that contain every near minimizer.
class RealMinimization {
 public:
  RealMinimization(const StructuredDomain& domain, const SolutionSet& solutions,
                   const CostLayout& layout, std::span<const ExactReal> costs,
                   std::vector<LevelRange> ranges)
      : domain_(domain),
        solutions_(solutions),
        layout_(layout),
        costs_(costs),
        ranges_(std::move(ranges)) {
    for (std::size_t k = 0; k < ranges_.size(); ++k) {
      if (is_free(k)) add_if_irrational(k);
    }
    for (const CostFactor& factor : layout.factors()) {
      if (std::ranges::none_of(factor.scope, [&](std::size_t k) { return is_free(k); })) continue;
      free_factors_.push_back(&factor);
      for (std::size_t entry = 0; entry < factor.size; ++entry) {
        if (is_within_ranges(factor, entry)) add_if_irrational(factor.offset + entry);
      }
    }
  }

  std::expected<StructuredMinimizers, NotApplicable> solve() const {
    if (irrational_entries_.empty()) {
      return solutions_.keep_minimizers(layout_, scale_to_integers(costs_).numerators)
          .transform([](auto minimizers) { return StructuredMinimizers{std::move(minimizers)}; });
    }
    std::unique_ptr<const SolutionSet> candidates =
        keep_within_ranges(domain_, solutions_, ranges_);
    if (auto listed = candidates->list_solutions(kFewCandidates)) return compare(*listed);
    if (auto certified = certify_approximation()) return StructuredMinimizers{std::move(certified)};
    if (auto listed = candidates->list_solutions(
            std::min(kMaxComparedCandidates, get_max_listed_count(ranges_.size())))) {
      return compare(*listed);
    }
    // The candidates may include points far from optimal, so they cannot stand for the tied set.
    throw_input_error(
        "irrational scores that agree up to rounding cannot be compared among this many points: "
        "write equal values in the same way, or as decimals");
  }

 private:
  bool is_free(std::size_t k) const { return ranges_[k].lowest < ranges_[k].highest; }

  bool is_within_ranges(const CostFactor& factor, std::size_t entry) const {
    for (std::size_t i = factor.scope.size(); i-- > 0; entry /= factor.level_counts[i]) {
      const LevelRange range = ranges_[factor.scope[i]];
      const std::size_t level = entry % factor.level_counts[i];
      if (level < range.lowest || level > range.highest) return false;
    }
    return true;
  }

  void add_if_irrational(std::size_t index) {
    if (!costs_[index].is_rational()) irrational_entries_.push_back(index);
  }

  StructuredMinimizers compare(std::vector<Solution>& candidates) const {
    std::erase_if(candidates, [&](const Solution& levels) {
      for (std::size_t k = 0; k < levels.size(); ++k) {
        if (levels[k] < ranges_[k].lowest || levels[k] > ranges_[k].highest) return true;
      }
      return false;
    });
    // The terms that all candidates share would only widen the enclosures.
    const auto compute_varying_cost = [&](PointIndex position) {
      const Solution& levels = candidates[position];
      ExactReal cost;
      for (std::size_t k = 0; k < levels.size(); ++k) {
        const Level excess = levels[k] - ranges_[k].lowest;
        if (excess > 0) cost = cost + costs_[k] * Rational(excess);
      }
      for (const CostFactor* factor : free_factors_)
        cost = cost + costs_[factor->get_index(levels)];
      return cost;
    };
    std::vector<PointIndex> positions(candidates.size());
    for (PointIndex i = 0; i < positions.size(); ++i) positions[i] = i;
    const ExactMinimizers lowest = select_minimizers(positions, compute_varying_cost, {});
    std::vector<Solution> minimizers;
    minimizers.reserve(lowest.points.size());
    for (const PointIndex i : lowest.points) minimizers.push_back(std::move(candidates[i]));
    return {make_listed_solutions(std::move(minimizers)), lowest.is_decided};
  }

  // Partitions the irrational entries into classes of equal value.
  std::vector<std::vector<std::size_t>> group_equal_entries() const {
    std::vector<std::size_t> entries = irrational_entries_;
    std::ranges::stable_sort(entries, {}, [&](std::size_t i) { return costs_[i].to_double(); });
    std::vector<std::vector<std::size_t>> classes;
    for (const std::size_t i : entries) {
      if (classes.empty() || compare_exactly(costs_[classes.back().front()], costs_[i]) != 0)
        classes.emplace_back();
      classes.back().push_back(i);
    }
    return classes;
  }

  // The cost is linear in the m class values, and the values at which a point is optimal form a
  // convex set. If that set contains the cross-polytope with half-diagonals of 2 m errors, the true
  // values and their approximations are both interior to it, and so have the same minimizers.
  // Returns null if it does not.
  std::unique_ptr<const SolutionSet> certify_approximation() const {
    const std::vector<std::vector<std::size_t>> classes = group_equal_entries();
    std::vector<ExactReal> values(costs_.begin(), costs_.end());
    for (const std::vector<std::size_t>& entries : classes) {
      const ExactReal& value = costs_[entries.front()];
      const double radius = 2 * static_cast<double>(classes.size()) * value.enclose().width();
      if (!std::isfinite(radius)) return nullptr;
      for (const std::size_t i : entries) values[i] = value;
      values.emplace_back(radius);
    }
    std::vector<Integer> integers = scale_to_integers(values).numerators;
    const std::span<const Integer> costs = std::span(integers).first(costs_.size());
    SolutionSet::Result minimizers = solutions_.keep_minimizers(layout_, costs);
    if (!minimizers) return nullptr;
    const Solution member = (*minimizers)->get_extreme(LexicographicEnd::kLeast);
    for (std::size_t c = 0; c < classes.size(); ++c) {
      for (const int direction : {1, -1}) {
        Cancellation::check();
        const Integer perturbation = direction * integers[costs.size() + c];
        for (const std::size_t i : classes[c]) integers[i] += perturbation;
        const Solution perturbed_minimizer = solutions_.keep_minimizers(layout_, costs)
                                                 .value()
                                                 ->get_extreme(LexicographicEnd::kLeast);
        if (layout_.compute_cost(costs, perturbed_minimizer) < layout_.compute_cost(costs, member))
          return nullptr;
        for (const std::size_t i : classes[c]) integers[i] -= perturbation;
      }
    }
    return std::move(*minimizers);
  }

  const StructuredDomain& domain_;
  const SolutionSet& solutions_;
  const CostLayout& layout_;
  std::span<const ExactReal> costs_;
  std::vector<LevelRange> ranges_;
  std::vector<const CostFactor*> free_factors_;  // those with a coordinate that may vary
  std::vector<std::size_t> irrational_entries_;  // those that may vary within the ranges
};

}  // namespace

ScaledIntegers scale_to_integers(std::span<const ExactReal> values) {
  std::vector<Rational> rationals;
  rationals.reserve(values.size());
  ScaledIntegers scaled{std::vector<Integer>(values.size()), 1};
  mpz_ptr common = scaled.denominator.backend().data();
  for (const ExactReal& value : values) {
    mpz_srcptr own = mpq_denref(rationals.emplace_back(value.to_rational()).backend().data());
    if (mpz_divisible_p(common, own) == 0) mpz_lcm(common, common, own);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    mpz_ptr result = scaled.numerators[i].backend().data();
    mpz_divexact(result, common, mpq_denref(rationals[i].backend().data()));
    mpz_mul(result, result, mpq_numref(rationals[i].backend().data()));
  }
  return scaled;
}

StructuredMinimizers find_real_minimizers(const StructuredProblem& problem,
                                          std::span<const ExactReal> costs) {
  return RealMinimization(*problem.domain, problem.solver->get_solutions(),
                          problem.losses->get_layout(), costs, filter_level_ranges(problem, costs))
      .solve()
      .value();
}

std::expected<StructuredMinimizers, NotApplicable> keep_real_minimizers(
    const StructuredDomain& domain, const SolutionSet& solutions, const CostLayout& layout,
    std::span<const ExactReal> costs) {
  // Rational costs need no ranges.
  std::vector<LevelRange> ranges(layout.dimension());
  if (!std::ranges::all_of(costs, &ExactReal::is_rational)) ranges = solutions.get_level_ranges();
  return RealMinimization(domain, solutions, layout, costs, std::move(ranges)).solve();
}

}  // namespace ftpl
