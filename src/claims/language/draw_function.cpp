#include "claims/language/draw_function.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "claims/language/mean_rounding_error.h"
#include "formula/branch_filter.h"
#include "formula/error_analysis.h"
#include "formula/evaluation.h"
#include "formula/exact.h"
#include "numeric/simd/element.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

bool is_bounded_range(const std::optional<Interval>& range) {
  return range && std::isfinite(range->width());
}

constexpr formula::Function kRejectInfinity{
    "filter", 1, [](double a, double /*b*/) { return std::isfinite(a) ? a : NAN; }, nullptr,
    nullptr};

// Makes the value at a pole NaN, because a comparison would accept an infinity.
formula::Tree reject_poles(const formula::Tree& tree) {
  formula::Tree guarded;
  std::vector<formula::NodeIndex> new_indices(tree.size());
  for (std::size_t index = 0; index < tree.size(); ++index) {
    formula::Node node = tree[index];
    for (formula::NodeIndex& operand : node.operands) operand = new_indices[operand];
    formula::NodeIndex copy = formula::append_node(guarded, std::move(node));
    if (formula::is_call_to(tree[index], {"/", "pow", "log", "log1p", "log2", "log10"}))
      copy = formula::append_node(guarded, formula::make_call_node(kRejectInfinity, copy, copy));
    new_indices[index] = copy;
  }
  return guarded;
}

}  // namespace

DrawFunction::DrawFunction(const formula::Tree& tree, std::span<const DrawVariable> variables,
                           const DrawSpace& space)
    : space_(space), formula_([&] {
        formula::Tree bound = bind_constants(tree, variables);
        return Formula(std::move(bound), variables_.size());
      }()) {
  if (std::ranges::any_of(variables_, depends_on_coordinate))
    output_count_ = space.get_context().dimension();
  compute_ranges();
  if (!has_finite_constants_) return;
  const formula::Tree& bound = formula_.tree();
  node_bounds_ = formula::analyze_errors(bound, variable_bounds_);
  error_ = node_bounds_.back().error;
  // As in RobustFormula, an error that a singularity leaves unbounded is assumed to be small.
  if (!std::isfinite(error_)) error_ = 0x1p-24 * get_magnitude(node_bounds_.back().range);
  formula::Tree filter = formula::build_branch_filter(bound, node_bounds_);
  if (std::ranges::contains(ranges_, std::optional<Interval>()))
    filter = reject_poles(filter.empty() ? bound : filter);
  if (!filter.empty()) filter_.emplace(std::move(filter), variables_.size());
  has_coarse_branches_ = formula::has_branches(bound) &&
                         std::ranges::any_of(variable_bounds_, [](const RoundingBound& values) {
                           return !is_resolved(values) &&
                                  values.error > 0x1p-24 * values.range.width() &&
                                  values.range.width() > 0x1p-40 * get_magnitude(values.range);
                         });
  narrow_ranges();
  mean_error_ = bound_mean_error();
  if (space.has_exact_leaders() && std::ranges::none_of(variables_, [](const DrawVariable& v) {
        return is_shifted_variable(v) && v.quantity != DrawQuantity::kCoordinate;
      })) {
    shift_direction_ =
        find_direction([&](std::size_t v) { return is_shifted_variable(variables_[v]); });
  }
}

formula::Tree DrawFunction::bind_constants(const formula::Tree& tree,
                                           std::span<const DrawVariable> variables) {
  using formula::Node;
  const std::size_t scalar_count = get_claim_variables().size();
  const std::vector<bool> is_dependent = formula::mark_dependent_nodes(
      tree, [&](std::size_t variable) { return variable >= scalar_count; });
  std::vector<ExactReal> scalars(scalar_count);
  std::vector<bool> is_known(scalar_count);
  const auto evaluate_constant = [&](formula::NodeIndex root) {
    const formula::Tree subtree = formula::copy_subtree(tree, root);
    for (const Node& node : subtree) {
      if (node.kind != Node::Kind::kVariable || is_known[node.variable]) continue;
      scalars[node.variable] = get_exact_variable(node.variable, space_.get_context(), {}, 0);
      is_known[node.variable] = true;
    }
    return formula::evaluate_tree_exactly(subtree, scalars).value;
  };
  std::map<std::size_t, std::size_t> numbers;
  const auto replace = [&](formula::NodeIndex index) -> formula::Replacement {
    const Node& node = tree[index];
    if (node.kind == Node::Kind::kNumber) return {};
    if (node.kind == Node::Kind::kChoice && !is_dependent[node.operands[0]]) {
      if (const auto sign = evaluate_constant(node.operands[0]).get_sign())
        return node.operands[*sign != 0 ? 1 : 2];
    }
    if (!is_dependent[index]) {
      const ExactReal value = evaluate_constant(index);
      has_finite_constants_ &= is_bounded_range(value.enclose());
      return formula::make_exact_number_node(has_finite_constants_ ? value : ExactReal());
    }
    if (formula::is_call_to(node, {"/"}) && !is_dependent[node.operands[1]])
      has_finite_constants_ &= evaluate_constant(node.operands[1]).get_sign().value_or(0) != 0;
    if (node.kind != Node::Kind::kVariable) return {};
    const auto [entry, is_new] = numbers.emplace(node.variable, variables_.size());
    if (is_new) variables_.push_back(variables[node.variable - scalar_count]);
    return formula::make_variable_node(entry->second);
  };
  return formula::copy_subtree(tree, formula::get_root(tree), replace);
}

void DrawFunction::compute_ranges() {
  std::vector<Interval> arguments;
  for (const DrawVariable& variable : variables_) {
    variable_bounds_.push_back(space_.bound_variable(variable, 0));
    arguments.push_back(variable_bounds_.back().range);
  }
  for (std::size_t k = 0; k < output_count_; ++k) {
    bool is_new = k == 0;
    for (std::size_t v = 0; k > 0 && v < variables_.size(); ++v) {
      if (!depends_on_coordinate(variables_[v])) continue;
      const RoundingBound bound = space_.bound_variable(variables_[v], k);
      if (bound.range == arguments[v]) continue;
      variable_bounds_[v] = merge_bounds(variable_bounds_[v], bound);
      arguments[v] = bound.range;
      is_new = true;
    }
    Cancellation::check();
    ranges_.push_back(is_new ? formula::enclose_tree(formula_.tree(), arguments) : ranges_.back());
  }
}

// Interval arithmetic cannot decide a comparison that is tight at a decimal, as in move <= D1. A
// monotone function without rounding error has its extremes at two corners, which are exact.
void DrawFunction::narrow_ranges() {
  constexpr std::size_t kMaxCornerVariables = 16;
  if (error_ != 0 || variables_.size() > kMaxCornerVariables) return;
  std::vector<int> directions;
  for (const DrawVariable& variable : variables_) {
    const int direction = find_direction([&](std::size_t v) { return v == directions.size(); });
    if (direction == 0 && variable.quantity < DrawQuantity::kIndex) return;
    directions.push_back(direction);
  }
  for (std::size_t k = 0; k < output_count_; ++k) {
    std::optional<Interval>& range = ranges_[k];
    if (!range || range->width() == 0) continue;
    for (const int side : {-1, 1}) {
      std::vector<double> corner;
      for (std::size_t v = 0; v < variables_.size(); ++v) {
        const Interval ends = space_.get_rounded_range(variables_[v], k);
        corner.push_back(directions[v] == side ? ends.upper : ends.lower);
      }
      if (find_first_non_finite(corner) < corner.size()) continue;
      const double value = evaluate_point(k, std::move(corner));
      if (!std::isnan(value)) (side < 0 ? range->lower : range->upper) = value;
    }
  }
}

double DrawFunction::bound_mean_error() const {
  double width = 0;
  for (const std::optional<Interval>& range : ranges_) {
    if (!range || !std::isfinite(range->width())) return error_;
    width = std::max(width, range->width());
  }
  if (error_ <= 0x1p-20 * width || width == 0) return error_;
  return std::min(error_, bound_mean_rounding_error(formula_.tree(), variables_, variable_bounds_,
                                                    space_, width));
}

std::string DrawFunction::explain_missing_range(std::size_t k) const {
  using formula::Node;
  const formula::Tree& tree = formula_.tree();
  std::vector<Interval> ranges;
  std::string variable_ranges;
  for (const DrawVariable& variable : variables_) {
    ranges.push_back(space_.bound_variable(variable, k).range);
    const bool is_listed = get_range(k) ? !is_bounded_range(ranges.back()) : true;
    if (!is_listed || variable_ranges.size() > 100) continue;
    variable_ranges += fmt::format(
        "{}{}{} is in [{:.6g}, {:.6g}]", variable_ranges.empty() ? "" : ", ", variable.name,
        variable.is_array() ? fmt::format("[{}]", variable.get_index(k) + 1) : "",
        ranges.back().lower, ranges.back().upper);
  }
  if (get_range(k))
    return variable_ranges.empty() ? "it may overflow" : "it is unbounded, as " + variable_ranges;
  // Descends to an operation that may be undefined although its operands are defined.
  const auto is_undefined = [&](formula::NodeIndex root) {
    return !formula::enclose_tree(formula::copy_subtree(tree, root), ranges);
  };
  const Node* node = &tree.back();
  for (int operand = node->arity; operand-- > 0;) {
    if (!is_undefined(node->operands[operand])) continue;
    node = &tree[node->operands[operand]];
    operand = node->arity;
  }
  const std::string cause = formula::is_call_to(*node, {"/"})
                                ? "a division by 0 is possible"
                                : fmt::format("'{}' may be undefined", node->function->name);
  return cause + ", as " + variable_ranges;
}

int DrawFunction::find_direction(const formula::VariableFilter& is_selected) const {
  return formula::find_monotone_direction(formula_.tree(), is_selected, node_bounds_);
}

}  // namespace ftpl
