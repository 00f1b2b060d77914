#include "formula/evaluation.h"

#include <algorithm>
#include <vector>

#include "formula/enclosures.h"

namespace ftpl::formula {
namespace {

// Returns the value of each node. The span is valid until this thread's next call.
std::span<const double> evaluate_nodes(const Tree& tree, std::span<const double> arguments) {
  thread_local std::vector<double> storage;
  if (storage.size() < tree.size()) storage.resize(tree.size());
  const std::span values(storage.data(), tree.size());
  for (std::size_t i = 0; i < tree.size(); ++i) {
    const Node& node = tree[i];
    if (node.kind == Node::Kind::kElement) {
      const auto offset = find_element_offset(values[node.operands[0]], node.array_size);
      values[i] = offset ? arguments[node.variable + *offset] : NAN;
    } else if (node.arity > 0) {
      values[i] = evaluate_operation(node, values.data());
    } else {
      values[i] = node.kind == Node::Kind::kNumber ? node.number : arguments[node.variable];
    }
  }
  return values;
}

class TreeEncloser {
 public:
  TreeEncloser(const Tree& tree, std::span<const Interval> arguments) : tree_(tree) {
    enclosures_.reserve(tree.size());
    for (const Node& node : tree) enclosures_.push_back(enclose_node(node, arguments));
  }

  Enclosure get_root_enclosure() const { return enclosures_.back(); }

 private:
  Enclosure enclose_node(const Node& node, std::span<const Interval> arguments) const {
    if (node.kind == Node::Kind::kNumber) return node.number_enclosure;
    if (node.kind == Node::Kind::kChoice) return enclose_choice(node);
    if (node.kind == Node::Kind::kCall) return enclose_call(node);
    std::optional<std::size_t> offset = 0;
    if (node.kind == Node::Kind::kElement) {
      const Enclosure index = enclosures_[node.operands[0]];
      if (!index || index->width() != 0) return std::nullopt;
      offset = find_element_offset(index->lower, node.array_size);
    }
    if (!offset) return std::nullopt;
    const Interval argument = arguments[node.variable + *offset];
    return argument.lower <= argument.upper ? argument : Enclosure();
  }

  Enclosure enclose_choice(const Node& node) const {
    const Enclosure condition = enclosures_[node.operands[0]];
    const Enclosure first = enclosures_[node.operands[1]];
    const Enclosure second = enclosures_[node.operands[2]];
    if (!condition) return std::nullopt;
    if (!condition->contains(0)) return first;
    if (*condition == Interval{}) return second;
    return first && second ? get_hull(*first, *second) : Enclosure();
  }

  Enclosure enclose_call(const Node& node) const {
    const Enclosure a = enclosures_[node.operands[0]];
    const Enclosure b = enclosures_[node.operands[1]];
    if (!a || !b) return std::nullopt;
    const Enclosure rewritten = enclose_without_cancellation(node);
    return rewritten ? rewritten : node.function->enclose(*a, *b);
  }

  // exp(x) - 1, 1 - exp(x) and log(1 + x) would lose their relative accuracy at small x.
  Enclosure enclose_without_cancellation(const Node& node) const {
    const NodeIndex a = node.operands[0];
    const NodeIndex b = node.operands[1];
    if (node.function->name == "-") {
      if (is_call(a, "exp") && is_one(b)) return enclose_function("expm1", tree_[a].operands[0]);
      if (is_one(a) && is_call(b, "exp"))
        return negate_enclosure(enclose_function("expm1", tree_[b].operands[0]));
    } else if (node.function->name == "log" && (is_call(a, "+") || is_call(a, "-"))) {
      const auto [left, right, unused] = tree_[a].operands;
      if (is_call(a, "+") && is_one(right)) return enclose_function("log1p", left);
      if (is_one(left)) return enclose_function("log1p", right, is_call(a, "-"));
    }
    return std::nullopt;
  }

  bool is_one(NodeIndex i) const { return enclosures_[i] == Interval::point(1); }

  bool is_call(NodeIndex i, std::string_view name) const {
    return tree_[i].function != nullptr && tree_[i].function->name == name;
  }

  static Enclosure negate_enclosure(Enclosure a) { return a ? -*a : a; }

  Enclosure enclose_function(std::string_view name, NodeIndex i,
                             bool negates_operand = false) const {
    const Enclosure a = negates_operand ? negate_enclosure(enclosures_[i]) : enclosures_[i];
    return a ? find_function(name)->enclose(*a, *a) : a;
  }

  const Tree& tree_;
  std::vector<Enclosure> enclosures_;
};

}  // namespace

double evaluate_at(const Tree& tree, std::span<const double> arguments) {
  return evaluate_nodes(tree, arguments).back();
}

// Reverse-mode automatic differentiation: one backward pass gives all partial derivatives. A zero
// factor overrides an infinite or NaN one, as for sqrt(x^2 + y^2) at the origin.
double differentiate(const Tree& tree, std::span<const double> arguments,
                     std::span<double> gradient) {
  const std::span<const double> values = evaluate_nodes(tree, arguments);
  // A NaN value gives a NaN gradient.
  std::ranges::fill(gradient, std::isnan(values.back()) ? values.back() : 0);
  thread_local std::vector<double> adjoints;
  adjoints.assign(tree.size(), 0);
  adjoints.back() = 1;
  for (std::size_t i = tree.size(); i-- > 0;) {
    const Node& node = tree[i];
    const auto [a, b, c] = node.operands;
    if (adjoints[i] == 0) continue;
    if (node.kind == Node::Kind::kCall) {
      const PartialDerivatives derivatives =
          node.function->derivatives(values[a], values[b], values[i]);
      if (derivatives.first != 0) adjoints[a] = adjoints[i] * derivatives.first;
      if (derivatives.second != 0) adjoints[b] = adjoints[i] * derivatives.second;
    } else if (node.kind == Node::Kind::kChoice) {
      adjoints[values[a] != 0 ? b : c] = adjoints[i];
    } else if (node.kind == Node::Kind::kVariable && node.variable < gradient.size()) {
      gradient[node.variable] += adjoints[i];
    } else if (node.kind == Node::Kind::kElement) {
      const auto offset = find_element_offset(values[a], node.array_size);
      if (offset && node.variable + *offset < gradient.size())
        gradient[node.variable + *offset] += adjoints[i];
    }
  }
  return values.back();
}

Enclosure enclose_tree(const Tree& tree, std::span<const Interval> arguments) {
  return TreeEncloser(tree, arguments).get_root_enclosure();
}

}  // namespace ftpl::formula
