#include "oracle/structured_ties/structured_tie_rule.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "montecarlo/random_stream.h"
#include "oracle/structured/listed_solutions.h"
#include "oracle/structured/real_minimizers.h"
#include "oracle/structured/separable_cost.h"
#include "oracle/structured_ties/separable_tie_formula.h"
#include "oracle/ties/tie_formula.h"

namespace ftpl {
namespace {

std::vector<ExactVariable> describe_axes(const StructuredDomain& domain) {
  std::vector<ExactVariable> meanings;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const LevelAxis* axis = &domain.get_axis(k);
    const auto to_exact_value = [axis](double value) {
      const auto level = std::ranges::lower_bound(axis->values, value) - axis->values.begin();
      return axis->lower + axis->step * Rational(level);
    };
    const auto bound_axis = [axis, to_exact_value] {
      RoundingBound bound = bound_value(axis->lower, axis->values[0]);
      for (const double value : axis->values)
        bound = merge_bounds(bound, bound_value(to_exact_value(value), value));
      return bound;
    };
    meanings.push_back({bound_axis, to_exact_value});
  }
  return meanings;
}

// Expands one uniform variate into a sequence of uniform integers, by rejection sampling.
RandomIntegerSource make_integer_source(double random) {
  return [stream = RandomStream(std::bit_cast<std::uint64_t>(random), "tie choices"),
          position = std::uint64_t{0}](const Integer& bound) mutable {
    constexpr std::size_t kWordBits = 32;
    const std::size_t bit_count = mpz_sizeinbase(bound.backend().data(), 2);
    std::vector<double> words((bit_count + kWordBits - 1) / kWordBits);
    for (;;) {
      stream.fill(position, 1, words);
      position += words.size();
      Integer value;
      for (const double word : words)
        value = (value << kWordBits) + static_cast<std::uint32_t>(word * 0x1p32);
      value >>= words.size() * kWordBits - bit_count;
      if (value < bound) return value;
    }
  };
}

std::expected<std::vector<Solution>, NotApplicable> list_or_refuse(const StructuredDomain& domain,
                                                                   const SolutionSet& solutions,
                                                                   const NotApplicable& refusal) {
  const std::size_t max_count = get_max_listed_count(domain.dimension());
  if (solutions.count_solutions().count <= max_count) {
    if (auto listed = solutions.list_solutions(max_count)) return std::move(*listed);
  }
  return std::unexpected(NotApplicable{
      fmt::format("more than {} points tie, and the rule {}", max_count, refusal.reason)});
}

SolutionSet::Result keep_least_real_cost(const TieRuleSpec& rule, const StructuredDomain& domain,
                                         const SolutionSet& solutions, const CostLayout& layout,
                                         std::span<const ExactReal> costs) {
  auto least = keep_real_minimizers(domain, solutions, layout, costs);
  if (!least) return std::unexpected(least.error());
  if (!least->is_decided) rule.report_undecided();
  return std::move(least->solutions);
}

}  // namespace

// A separable formula is a cost vector. Any other is evaluated at each tied point.
class StructuredTieRule::FormulaCriterion {
 public:
  FormulaCriterion(const TieRuleSpec& rule, const StructuredDomain& domain)
      : rule_(rule),
        domain_(domain),
        formula_(rule, describe_axes(domain)),
        separable_formula_(rule.get_formula().value(), domain) {}

  SolutionSet::Result keep_lowest(const SolutionSet& tied, std::size_t round) const {
    SolutionSet::Result kept = keep_lowest_by_structure(tied, round);
    if (kept) return kept;
    auto listed = list_or_refuse(domain_, tied, kept.error());
    if (!listed) return std::unexpected(listed.error());
    const TieCandidates candidates{
        listed->size(),
        [&](std::size_t i, std::size_t k) { return domain_.get_axis(k).values[(*listed)[i][k]]; },
        [&](std::size_t i) {
          return fmt::format("w = [{}]", fmt::join(domain_.get_point((*listed)[i]), ", "));
        }};
    std::vector<Solution> lowest;
    for (const PointIndex i : formula_.select_lowest(candidates, round))
      lowest.push_back(std::move((*listed)[i]));
    return make_listed_solutions(std::move(lowest));
  }

 private:
  SolutionSet::Result keep_lowest_by_structure(const SolutionSet& tied, std::size_t round) const {
    const std::shared_ptr<const TieFormulaCosts> table = separable_formula_.get_costs(round);
    if (!table)
      return std::unexpected(NotApplicable{"needs finite terms with one coordinate each"});
    if (!table->integers.empty()) return tied.keep_minimizers(table->layout, table->integers);
    return keep_least_real_cost(rule_, domain_, tied, table->layout, table->costs);
  }

  TieRuleSpec rule_;
  const StructuredDomain& domain_;
  TieFormula formula_;
  SeparableTieFormula separable_formula_;
};

Solution get_first_solution(const StructuredDomain& domain, const SolutionSet& solutions) {
  return solutions.get_extreme(domain.has_descending_indices() ? LexicographicEnd::kGreatest
                                                               : LexicographicEnd::kLeast);
}

std::optional<std::vector<Solution>> list_by_index(const StructuredDomain& domain,
                                                   const SolutionSet& solutions,
                                                   std::size_t max_count) {
  std::optional<std::vector<Solution>> listed = solutions.list_solutions(max_count);
  if (listed && domain.has_descending_indices()) std::ranges::reverse(*listed);
  return listed;
}

StructuredTieRule::StructuredTieRule(TieRuleSpec spec, const StructuredDomain& domain)
    : TieRuleSpec(std::move(spec)), domain_(&domain) {
  if (is_callable()) throw std::logic_error("a tie_callable requires an enumerated domain");
  if (get_formula()) formula_criterion_ = std::make_shared<FormulaCriterion>(*this, domain);
  if (criterion() != TieCriterion::kPreviousDistance) return;
  const ExactReal* unit = nullptr;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const ExactReal& step = domain.get_axis(k).step;
    if (unit == nullptr && step.get_sign() == 1) unit = &step;
    if (unit == nullptr) {
      steps_.push_back(step);
    } else {
      steps_.push_back(compare_exactly(step, *unit) == 0 ? ExactReal(1.0) : step / *unit);
    }
  }
  if (std::ranges::all_of(steps_, &ExactReal::is_rational))
    integer_steps_ = scale_to_integers(steps_).numerators;
}

std::expected<Solution, NotApplicable> StructuredTieRule::try_pick(
    const SolutionSet& tied, const StructuredTieContext& context) const {
  SolutionSet::Result kept;
  switch (criterion()) {
    case TieCriterion::kNone:
      return select_by_order(tied, context.random);
    case TieCriterion::kPreviousDistance:
      if (context.previous.empty()) return select_by_order(tied, context.random);
      kept = keep_nearest(tied, context.previous);
      break;
    case TieCriterion::kFormula:
      kept = formula_criterion_->keep_lowest(tied, context.round);
      break;
    case TieCriterion::kCallable:
    case TieCriterion::kNearestPair:
    case TieCriterion::kFarthestPair:
      throw std::logic_error("try_pick requires a built-in rule that selects single points");
  }
  if (!kept) return std::unexpected(kept.error());
  return select_by_order(**kept, context.random);
}

Solution StructuredTieRule::pick(const SolutionSet& tied,
                                 const StructuredTieContext& context) const {
  std::expected<Solution, NotApplicable> choice = try_pick(tied, context);
  if (!choice) refuse(choice.error(), context.round);
  return std::move(*choice);
}

SolutionSet::Result StructuredTieRule::keep_nearest(const SolutionSet& tied,
                                                    std::span<const Level> previous) const {
  const std::vector<LevelRange> ranges = tied.get_level_ranges();
  const SeparableCost distance = make_separable_cost(*domain_, ranges, [&](auto k, Level level) {
    return get_distance_to_range(level, {previous[k], previous[k]});
  });
  const auto keep_least_distance = [&](const SolutionSet& solutions) -> SolutionSet::Result {
    if (!integer_steps_.empty()) {
      return solutions.keep_minimizers(distance.layout,
                                       distance.apply_weights<Integer>(integer_steps_));
    }
    return keep_least_real_cost(*this, *domain_, solutions, distance.layout,
                                distance.apply_weights<ExactReal>(steps_));
  };
  SolutionSet::Result nearest = keep_least_distance(tied);
  if (nearest) return nearest;
  auto listed = list_or_refuse(*domain_, tied, nearest.error());
  if (!listed) return std::unexpected(listed.error());
  return keep_least_distance(*make_listed_solutions(std::move(*listed)));
}

std::expected<Solution, NotApplicable> StructuredTieRule::select_by_order(const SolutionSet& points,
                                                                          double random) const {
  if (order() != TieOrder::kUniform) {
    const bool is_greatest = order() == TieOrder::kLexMax ||
                             order() == (domain_->has_descending_indices() ? TieOrder::kFirstIndex
                                                                           : TieOrder::kLastIndex);
    return points.get_extreme(is_greatest ? LexicographicEnd::kGreatest : LexicographicEnd::kLeast);
  }
  if (auto listed = list_by_index(*domain_, points, kMaxListedForUniform))
    return std::move((*listed)[select_position(listed->size(), random)]);
  std::expected<Solution, NotApplicable> drawn = points.draw_solution(make_integer_source(random));
  if (drawn) return drawn;
  auto listed = list_or_refuse(*domain_, points, drawn.error());
  if (!listed) return std::unexpected(listed.error());
  return std::move((*listed)[select_position(listed->size(), random)]);
}

}  // namespace ftpl
