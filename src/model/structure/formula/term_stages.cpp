#include "model/structure/formula/term_stages.h"

#include <utility>

#include "formula/branch_filter.h"
#include "formula/tree.h"

namespace ftpl {
namespace {

// Copies the subtree at `root`. A node with an entry in `replacements` becomes that variable.
formula::Tree extract_stage_tree(const formula::Tree& tree, formula::NodeIndex root,
                                 std::span<const std::optional<std::size_t>> replacements) {
  const auto is_replaced = [&](std::size_t i) {
    return i < replacements.size() && replacements[i].has_value();
  };
  std::vector<bool> is_used(root + 1);
  is_used[root] = true;
  for (std::size_t i = is_used.size(); i-- > 0;) {
    for (std::size_t k = 0; is_used[i] && !is_replaced(i) && k < tree[i].arity; ++k)
      is_used[tree[i].operands[k]] = true;
  }
  formula::Tree copy;
  std::vector<formula::NodeIndex> new_indices(tree.size());
  for (std::size_t i = 0; i < is_used.size(); ++i) {
    if (!is_used[i]) continue;
    new_indices[i] = static_cast<formula::NodeIndex>(copy.size());
    formula::Node& node = copy.emplace_back(
        is_replaced(i) ? formula::make_variable_node(replacements[i].value_or(0)) : tree[i]);
    for (formula::NodeIndex& operand : node.operands)
      operand = node.arity == 0 ? 0 : new_indices[operand];
  }
  return copy;
}

}  // namespace

std::optional<TermStages> split_into_stages(const Formula& body,
                                            std::span<const TermDependence> slots) {
  constexpr unsigned kOnBoth = kOnRound | kOnLevels;
  const formula::Tree& tree = body.tree();
  if (formula::has_branches(tree) || formula::has_computed_poles(tree)) return std::nullopt;
  std::vector<unsigned> dependences(tree.size());
  std::vector<bool> is_part(tree.size());
  for (std::size_t i = 0; i < tree.size(); ++i) {
    const std::span operands = std::span(tree[i].operands).first(tree[i].arity);
    if (tree[i].kind == formula::Node::Kind::kVariable) dependences[i] = slots[tree[i].variable];
    for (const formula::NodeIndex operand : operands) dependences[i] |= dependences[operand];
    for (const formula::NodeIndex operand : operands) {
      is_part[operand] = dependences[i] == kOnBoth && dependences[operand] != kOnBoth &&
                         tree[operand].kind != formula::Node::Kind::kNumber;
    }
  }
  if (dependences.back() != kOnBoth) return std::nullopt;

  std::vector<Formula> round_parts;
  std::vector<Formula> level_parts;
  std::vector<std::optional<std::size_t>> variables(tree.size());
  for (const bool is_round_part : {true, false}) {
    for (formula::NodeIndex i = 0; i < tree.size(); ++i) {
      if (!is_part[i] || (dependences[i] == kOnRound) != is_round_part) continue;
      variables[i] = round_parts.size() + level_parts.size();
      (is_round_part ? round_parts : level_parts)
          .emplace_back(extract_stage_tree(tree, i, {}), slots.size());
    }
  }
  Formula combination(
      extract_stage_tree(tree, static_cast<formula::NodeIndex>(tree.size() - 1), variables),
      round_parts.size() + level_parts.size());
  return TermStages{std::move(round_parts), std::move(level_parts), std::move(combination)};
}

}  // namespace ftpl
