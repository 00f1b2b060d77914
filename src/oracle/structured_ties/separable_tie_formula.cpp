#include "oracle/structured_ties/separable_tie_formula.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formula/exact.h"
#include "oracle/structured/real_minimizers.h"
#include "runtime/cancellation.h"

namespace ftpl {

SeparableTieFormula::SeparableTieFormula(const Formula& formula, const StructuredDomain& domain)
    : formula_(formula), domain_(domain) {
  auto groups = split_into_terms(
      formula, [&](std::size_t variable) { return variable < domain.dimension(); });
  if (!groups) return;
  for (const TermGroup& group : *groups) {
    for (std::size_t term = 0; term < group.roots.size(); ++term) {
      if (!find_coordinate(group, term)) return;
    }
  }
  groups_ = std::move(*groups);
}

std::optional<std::size_t> SeparableTieFormula::find_coordinate(const TermGroup& group,
                                                                std::size_t term) const {
  const std::size_t d = domain_.dimension();
  std::size_t coordinate = d;
  for (const formula::NodeIndex leaf : group.get_leaves(term)) {
    const formula::Node& node = formula_.tree()[leaf];
    if (node.kind == formula::Node::Kind::kElement) return std::nullopt;
    if (node.kind != formula::Node::Kind::kVariable || node.variable == d) continue;
    if (coordinate != d && coordinate != node.variable) return std::nullopt;
    coordinate = node.variable;
  }
  return coordinate;
}

bool SeparableTieFormula::add_term(const TermGroup& group, std::size_t term, std::size_t round,
                                   LevelValues& values) const {
  const std::size_t k = find_coordinate(group, term).value();
  const bool is_constant = k == domain_.dimension();
  values[k].resize(is_constant ? 1 : domain_.get_axis(k).get_level_count());
  for (std::size_t level = 0; level < values[k].size(); ++level) {
    Cancellation::check();
    std::vector<ExactReal> slots;
    for (const formula::NodeIndex leaf : group.get_leaves(term)) {
      const formula::Node& node = formula_.tree()[leaf];
      if (node.kind == formula::Node::Kind::kNumber) {
        slots.push_back(formula::get_exact_number(node));
      } else if (node.variable == domain_.dimension()) {
        slots.emplace_back(Rational(round));
      } else {
        slots.push_back(domain_.get_axis(k).lower + domain_.get_axis(k).step * Rational(level));
      }
    }
    const ExactReal value = evaluate_exactly(group.body, slots);
    if (!std::isfinite(value.enclose().width())) return false;
    values[k][level] = values[k][level] + value;
  }
  return true;
}

std::shared_ptr<const TieFormulaCosts> SeparableTieFormula::compute_costs(std::size_t round) const {
  if (!groups_) return nullptr;
  const std::size_t d = domain_.dimension();
  LevelValues values(d + 1);
  for (const TermGroup& group : *groups_) {
    for (std::size_t term = 0; term < group.roots.size(); ++term) {
      if (!add_term(group, term, round, values)) return nullptr;
    }
  }
  auto result = std::make_shared<TieFormulaCosts>(CostLayout(d), std::vector<ExactReal>(d + 1));
  for (std::size_t k = 0; k < d; ++k) {
    if (values[k].size() < 2) continue;
    const ExactReal slope = values[k][1] - values[k][0];
    const auto changes_slope = [&](const ExactReal& a, const ExactReal& b) {
      return compare_exactly(b - a, slope) != 0;
    };
    if (std::ranges::adjacent_find(values[k], changes_slope) == values[k].end()) {
      result->costs[k] = slope;
    } else {
      result->layout.add_factor({k}, {domain_.get_axis(k).get_level_count()});
      result->costs.append_range(values[k]);
    }
  }
  if (std::ranges::all_of(result->costs, &ExactReal::is_rational))
    result->integers = scale_to_integers(result->costs).numerators;
  return result;
}

std::shared_ptr<const TieFormulaCosts> SeparableTieFormula::get_costs(std::size_t round) const {
  constexpr std::size_t kMaxCachedRounds = 16;
  const std::size_t key = formula_.uses(domain_.dimension()) ? round : 0;
  if (const std::scoped_lock lock(mutex_); cached_costs_.contains(key))
    return cached_costs_.at(key);
  std::shared_ptr<const TieFormulaCosts> costs = compute_costs(round);
  const std::scoped_lock lock(mutex_);
  if (cached_costs_.size() >= kMaxCachedRounds) cached_costs_.clear();
  return cached_costs_[key] = std::move(costs);
}

}  // namespace ftpl
