#include "formula/constant_folding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <vector>

#include "formula/exact.h"

namespace ftpl::formula {
namespace {

// If their operands and rounded result are integers of magnitude at most kMaxExactInteger, the
// result is exact.
constexpr std::array<std::string_view, 17> kIntegerFunctions = {
    "+",   "-",  "*", "/",  "-x", "x^2", "mod", "min", "max",
    "abs", "!x", "<", "<=", ">",  ">=",  "==",  "!="};

// The fast path: empty unless every node is an integer that doubles compute exactly.
std::optional<double> fold_in_integers(const Tree& tree, NodeIndex first) {
  thread_local std::vector<double> values;
  values.clear();
  for (std::size_t index = first; index < tree.size(); ++index) {
    const Node& node = tree[index];
    double value = node.number;
    if (node.kind == Node::Kind::kCall &&
        std::ranges::contains(kIntegerFunctions, node.function->name)) {
      value =
          node.function->value(values[node.operands[0] - first], values[node.operands[1] - first]);
    } else if (node.kind != Node::Kind::kNumber || node.exact_number) {
      return std::nullopt;
    }
    if (value != std::floor(value) || std::abs(value) > kMaxExactInteger) return std::nullopt;
    values.push_back(value);
  }
  return values.back() + 0.0;  // never -0
}

}  // namespace

ExactReal fold_exactly(const Tree& tree, NodeIndex first) {
  Tree subtree(tree.begin() + first, tree.end());
  for (Node& node : subtree) {
    for (NodeIndex& operand : node.operands) operand -= std::min(operand, first);
  }
  return evaluate_tree_exactly(subtree, {}).value;
}

std::optional<double> fold_integer(const Tree& tree, NodeIndex first) {
  if (const auto value = fold_in_integers(tree, first)) return value;
  return find_exact_integer(fold_exactly(tree, first));
}

std::optional<bool> fold_condition(const Tree& tree, NodeIndex first) {
  if (const auto value = fold_in_integers(tree, first)) return *value != 0;
  return fold_exactly(tree, first).get_sign().transform([](int sign) { return sign != 0; });
}

}  // namespace ftpl::formula
