#include "formula/robust_formula.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "formula/branch_filter.h"
#include "formula/error_analysis.h"
#include "formula/exact.h"
#include "numeric/simd/element.h"

namespace ftpl {

ExactVariable describe_integers(double first, double last) {
  return {[=] { return RoundingBound{{first, last}}; },
          [](double value) { return ExactReal(value); }};
}

RobustFormula::RobustFormula(Formula formula, std::vector<ExactVariable> exact_variables)
    : formula_(std::move(formula)), exact_variables_(std::move(exact_variables)) {
  static std::atomic<std::uint64_t> formula_count = 0;
  id_ = ++formula_count;
  if (!formula::has_branches(formula_.tree()) && !formula::has_computed_poles(formula_.tree()))
    return;
  filter_tree_ = formula::build_branch_filter(formula_.tree(), analyze([&](std::size_t variable) {
                                                return exact_variables_[variable].get_bound();
                                              }));
  if (!filter_tree_.empty()) filter_.emplace(filter_tree_);
}

std::vector<RoundingBound> RobustFormula::analyze(
    const std::function<RoundingBound(std::size_t)>& get_bound) const {
  std::vector<RoundingBound> variables(exact_variables_.size());
  for (std::size_t variable = 0; variable < variables.size(); ++variable) {
    if (formula_.uses(variable)) variables[variable] = get_bound(variable);
  }
  return formula::analyze_errors(formula_.tree(), variables);
}

RoundingBound RobustFormula::bound_result(
    const std::function<RoundingBound(std::size_t)>& get_bound) const {
  return analyze(get_bound).back();
}

RoundingBound RobustFormula::bound_result() const {
  return bound_result([&](std::size_t variable) { return exact_variables_[variable].get_bound(); });
}

ExactReal RobustFormula::evaluate_exactly(std::span<const double> arguments) const {
  // Points that differ only in unused coordinates tie in every round, and repeat the same
  // arguments.
  constexpr std::size_t kCacheSize = 2048;
  struct CacheEntry {
    std::uint64_t formula_id = 0;
    std::vector<double> arguments;
    ExactReal value;
  };
  thread_local std::unordered_map<std::size_t, CacheEntry> cache;
  std::vector<double> used;
  std::size_t hash = 0;
  for (std::size_t variable = 0; variable < arguments.size(); ++variable) {
    if (!formula_.uses(variable)) continue;
    used.push_back(arguments[variable]);
    hash = hash * 31 + std::hash<double>()(arguments[variable]);
  }
  CacheEntry& entry = cache[hash % kCacheSize];
  if (entry.formula_id == id_ && entry.arguments == used) return entry.value;

  entry = {id_, std::move(used), ftpl::evaluate_exactly(formula_, to_exact_arguments(arguments))};
  return entry.value;
}

std::vector<ExactReal> RobustFormula::to_exact_arguments(std::span<const double> arguments) const {
  std::vector<ExactReal> exact_arguments(arguments.size());
  for (std::size_t variable = 0; variable < arguments.size(); ++variable) {
    if (!formula_.uses(variable)) continue;
    exact_arguments[variable] = exact_variables_[variable].to_exact(arguments[variable]);
  }
  return exact_arguments;
}

std::optional<std::string> RobustFormula::find_invalid_index(
    std::span<const double> arguments) const {
  const auto invalid =
      formula::evaluate_tree_exactly(formula_.tree(), to_exact_arguments(arguments)).invalid_index;
  if (!invalid) return std::nullopt;
  return formula::describe_invalid_index(formula_.describe_node(invalid->element), invalid->index,
                                         formula_.tree()[invalid->element].array_size);
}

std::size_t RobustFormula::evaluate(std::span<const Argument> arguments,
                                    std::span<double> result) const {
  return evaluate(arguments, result, [this, &arguments](std::size_t index) {
    return evaluate_exactly(get_element(arguments, index));
  });
}

std::size_t RobustFormula::evaluate(
    std::span<const Argument> arguments, std::span<double> result,
    const std::function<ExactReal(std::size_t index)>& evaluate_element) const {
  if (filter_) {
    filter_->evaluate(arguments, result);
  } else {
    formula_.evaluate(arguments, result);
  }
  std::size_t first_undefined = result.size();
  for (std::size_t index = find_first_non_finite(result); index < result.size();
       index += 1 + find_first_non_finite(result.subspan(index + 1))) {
    result[index] = resolve_element(arguments, index, evaluate_element(index));
    if (!std::isfinite(result[index])) first_undefined = std::min(first_undefined, index);
  }
  return first_undefined;
}

double RobustFormula::differentiate(std::span<const double> arguments,
                                    std::span<double> gradient) const {
  const double filtered = filter_ ? formula::differentiate(filter_tree_, arguments, gradient) : NAN;
  return std::isfinite(filtered) ? filtered : formula_.gradient(arguments, gradient);
}

std::vector<double> RobustFormula::get_element(std::span<const Argument> arguments,
                                               std::size_t index) const {
  std::vector<double> element(arguments.size());
  for (std::size_t variable = 0; variable < arguments.size(); ++variable) {
    if (!formula_.uses(variable)) continue;
    element[variable] = arguments[variable][arguments[variable].size() == 1 ? 0 : index];
  }
  return element;
}

double RobustFormula::resolve_element(std::span<const Argument> arguments, std::size_t index,
                                      const ExactReal& exact) const {
  const Interval enclosure = exact.enclose();
  // Rounding alone gives a much narrower enclosure, and an undecided branch a wider one.
  if (enclosure.width() < 0x1p-36 * std::max(1.0, get_magnitude(enclosure))) {
    return exact.to_double();
  }
  const double rounded = formula_.evaluate(get_element(arguments, index));
  if (!std::isfinite(rounded)) return rounded;
  if (!std::isfinite(enclosure.width())) return NAN;  // a pole that rounding has missed
  has_undecided_branch_ = true;
  return rounded;
}

}  // namespace ftpl
