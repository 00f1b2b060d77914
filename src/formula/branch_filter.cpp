#include "formula/branch_filter.h"

#include <algorithm>
#include <cmath>

#include "formula/error_analysis.h"

namespace ftpl::formula {
namespace {

constexpr double kAssumedError = 0x1p-24;

// A function used only in filter trees. Its second operand is a constant.
template <double (*kValue)(double, double)>
constexpr Function kFilterOperation{
    "filter",
    2,
    kValue,
    [](double a, double, double value) { return PartialDerivatives{a == 0 ? 1 : value / a}; },
    nullptr,
    [](std::span<const double> a, std::span<const double> b, std::span<double> out) {
      std::ranges::transform(a, out.begin(),
                             [second = b[0]](double x) { return kValue(x, second); });
    }};

double get_numerator(double value, double denominator) {
  return round_to_integer(value * denominator);
}

double reject_near_zero(double value, double error) {
  return std::abs(value) > error ? value : NAN;
}

// Every discontinuity of floor, ceil, trunc and round is at a multiple of 1/2.
double reject_near_half_integer(double value, double error) {
  const double distance = std::abs(2 * value - round_to_integer(2 * value));
  return distance > 2 * error && std::abs(value) < 0x1p49 ? value : NAN;
}

double compute_guarded_mod(double a, double b) {
  const double quotient = a / b;
  const double distance = std::abs(quotient - std::round(quotient));
  if (distance <= kAssumedError * (1 + std::abs(quotient))) return NAN;
  return a - std::floor(quotient) * b;
}

constexpr Function kGuardedMod{
    "filter", 2, compute_guarded_mod,
    [](double a, double b, double) { return PartialDerivatives{1, -std::floor(a / b)}; }, nullptr};

bool is_one_of(const Node& node, std::initializer_list<std::string_view> names) {
  return node.kind == Node::Kind::kCall && std::ranges::contains(names, node.function->name);
}

bool is_comparison(const Node& node) { return is_one_of(node, {"<", "<=", ">", ">=", "==", "!="}); }

// The operand at whose zero the node is undefined, if it is computed and so may be rounded.
std::optional<NodeIndex> find_pole_operand(const Tree& tree, const Node& node) {
  if (!is_one_of(node, {"/", "log", "log2", "log10"})) return std::nullopt;
  const NodeIndex operand = node.operands[1];
  return tree[operand].arity > 0 ? std::optional(operand) : std::nullopt;
}

class BranchFilterBuilder {
 public:
  BranchFilterBuilder(const Tree& tree, std::span<const RoundingBound> bounds)
      : tree_(tree), bounds_(bounds), needs_exact_sign_(tree.size()) {}

  Tree build() && {
    for (std::size_t index = tree_.size(); index-- > 0;) mark_sign_operands(index);
    for (NodeIndex index = 0; index < tree_.size(); ++index) {
      NodeIndex result = emit_node(index);
      if (needs_exact_sign_[index] && !preserves_sign(index)) result = fix_sign(index, result);
      new_indices_.push_back(result);
    }
    return filter_.size() > tree_.size() || replaced_mod_ ? std::move(filter_) : Tree();
  }

 private:
  bool is_zero(NodeIndex index) const { return bounds_[index].range == Interval{}; }

  // Whether the node's sign is exact provided that its operands' signs are.
  bool preserves_sign(NodeIndex index) const {
    return tree_[index].arity == 0 || bounds_[index].error == 0 ||
           tree_[index].kind == Node::Kind::kChoice || tree_[index].kind == Node::Kind::kElement ||
           is_one_of(tree_[index], {"*", "/", "-x", "abs", "x^2", "x^3", "min", "max", "sqrt"});
  }

  void mark_sign_operands(NodeIndex index) {
    const Node& node = tree_[index];
    const auto [a, b, c] = node.operands;
    if (node.kind == Node::Kind::kChoice || is_one_of(node, {"sign", "!x", "atan2"}) ||
        (is_comparison(node) && is_zero(b))) {
      needs_exact_sign_[a] = true;
    }
    if (const auto pole = find_pole_operand(tree_, node);
        pole && bounds_[*pole].range.contains(0)) {
      needs_exact_sign_[*pole] = true;
    }
    if (is_comparison(node) && is_zero(a)) needs_exact_sign_[b] = true;
    if (!needs_exact_sign_[index] || !preserves_sign(index) || bounds_[index].error == 0) return;
    for (int k = 0; k < node.arity; ++k) needs_exact_sign_[node.operands[k]] = true;
  }

  NodeIndex emit(Node node) {
    filter_.push_back(std::move(node));
    return static_cast<NodeIndex>(filter_.size() - 1);
  }

  NodeIndex emit_constant(double number) { return emit({.number = number}); }

  NodeIndex emit_call(const Function& function, NodeIndex a, NodeIndex b) {
    return emit(make_call_node(function, a, b));
  }

  template <double (*kValue)(double, double)>
  NodeIndex emit_filter(NodeIndex operand, double parameter) {
    return emit_call(kFilterOperation<kValue>, operand, emit_constant(parameter));
  }

  // Whether the double, times `denominator`, rounds to the node's exact numerator.
  bool has_numerator(NodeIndex index, double denominator) const {
    const RoundingBound& bound = bounds_[index];
    return can_resolve(denominator, bound.error + 0x1p-50 * get_magnitude(bound.range));
  }

  // Emits the double nearest to the node's exact value. Requires has_numerator().
  NodeIndex emit_nearest(NodeIndex index, NodeIndex value) {
    if (tree_[index].arity == 0 || bounds_[index].error == 0) return value;
    const double denominator = bounds_[index].denominator;
    const NodeIndex numerator = emit_filter<get_numerator>(value, denominator);
    return emit_call(*find_function("/"), numerator, emit_constant(denominator));
  }

  static double get_finite_error(double error) {
    return std::isfinite(error) ? error * (1 + 0x1p-50) : kAssumedError;
  }

  NodeIndex fix_sign(NodeIndex index, NodeIndex value) {
    if (has_numerator(index, bounds_[index].denominator)) return emit_nearest(index, value);
    return emit_filter<reject_near_zero>(value, get_finite_error(bounds_[index].error));
  }

  NodeIndex emit_node(NodeIndex index) {
    Node node = tree_[index];
    const auto [a, b, c] = node.operands;
    for (int k = 0; k < std::max<int>(node.arity, node.arity == 1 ? 2 : 0); ++k) {
      node.operands[k] = new_indices_[node.operands[k]];
    }
    if (node.kind == Node::Kind::kElement && bounds_[a].error != 0) {
      // An index with an unknown denominator is always evaluated exactly.
      node.operands[0] = node.operands[1] =
          has_numerator(a, bounds_[a].denominator)
              ? emit_nearest(a, node.operands[0])
              : emit_filter<reject_near_zero>(node.operands[0], HUGE_VAL);
    }
    if (node.kind != Node::Kind::kCall || !is_discontinuous(*node.function) ||
        is_one_of(node, {"sign", "!x"}) || (bounds_[a].error == 0 && bounds_[b].error == 0) ||
        (is_comparison(node) && (is_zero(a) || is_zero(b)))) {
      return emit(std::move(node));
    }
    const Function& function = *node.function;
    const auto [first, second, unused] = node.operands;
    const double denominator =
        get_common_denominator(bounds_[a].denominator, bounds_[b].denominator);
    const bool has_numerators = has_numerator(a, denominator) && has_numerator(b, denominator);
    if (function.arity == 1) {
      const NodeIndex operand = has_numerators ? emit_nearest(a, first)
                                               : emit_filter<reject_near_half_integer>(
                                                     first, get_finite_error(bounds_[a].error));
      return emit_call(function, operand, operand);
    }
    if (function.name == "mod") {
      replaced_mod_ = true;
      if (!has_numerators) return emit_call(kGuardedMod, first, second);
      const NodeIndex dividend = emit_filter<get_numerator>(first, denominator);
      const NodeIndex remainder =
          emit_call(function, dividend, emit_filter<get_numerator>(second, denominator));
      return emit_call(*find_function("/"), remainder, emit_constant(denominator));
    }
    if (has_numerators) {
      const NodeIndex left = emit_nearest(a, first);
      return emit_call(function, left, emit_nearest(b, second));
    }
    const NodeIndex difference =
        emit_filter<reject_near_zero>(emit_call(*find_function("-"), first, second),
                                      get_finite_error(bounds_[a].error + bounds_[b].error));
    return emit_call(function, difference, emit_constant(0));
  }

  const Tree& tree_;
  std::span<const RoundingBound> bounds_;
  std::vector<bool> needs_exact_sign_;
  std::vector<NodeIndex> new_indices_;
  Tree filter_;
  bool replaced_mod_ = false;
};

}  // namespace

bool has_computed_poles(const Tree& tree) {
  return std::ranges::any_of(
      tree, [&](const Node& node) { return find_pole_operand(tree, node).has_value(); });
}

bool has_branches(const Tree& tree) {
  return std::ranges::any_of(tree, [](const Node& node) {
    return node.kind == Node::Kind::kChoice || node.kind == Node::Kind::kElement ||
           is_one_of(node, {"atan2"}) ||
           (node.kind == Node::Kind::kCall && is_discontinuous(*node.function));
  });
}

Tree build_branch_filter(const Tree& tree, std::span<const RoundingBound> bounds) {
  return BranchFilterBuilder(tree, bounds).build();
}

}  // namespace ftpl::formula
