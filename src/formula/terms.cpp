#include "formula/terms.h"

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <utility>

#include "formula/expander.h"

namespace ftpl {
namespace formula {
namespace {

bool is_term_leaf(const Node& node) { return node.arity == 0 || node.kind == Node::Kind::kElement; }

class TermSplitter {
 public:
  TermSplitter(const Formula& formula, std::vector<bool> has_coordinate)
      : tree_(formula.tree()), has_coordinate_(std::move(has_coordinate)) {}

  // Returns false if the terms are too large.
  bool split() {
    std::vector<Summand> stack{{.root = static_cast<NodeIndex>(tree_.size() - 1)}};
    while (!stack.empty()) {
      const Summand summand = stack.back();
      stack.pop_back();
      if (!push_parts(summand, stack)) add_term(summand);
      if (total_size_ > 2 * kMaxExpandedSize) return false;
    }
    return true;
  }

  void add_subtree(NodeIndex root) { add_term({.root = root}); }

  std::vector<TermGroup> build_groups() const {
    std::vector<TermGroup> groups;
    groups.reserve(shapes_.size());
    for (const Shape& shape : shapes_) groups.push_back(build_group(shape));
    return groups;
  }

 private:
  // A product, quotient or choice that encloses a summand as its operand `position`.
  struct Context {
    std::size_t outer = 0;
    NodeIndex node = 0;
    int position = 0;
  };

  struct Summand {
    NodeIndex root = 0;
    std::size_t context = 0;
    bool is_negated = false;
  };

  // One step of a term in postfix order. It is a call if `function` is set.
  struct Step {
    Node::Kind kind = Node::Kind::kNumber;
    bool is_leaf = false;  // otherwise a number is the 0 of a branch that is not taken
    bool is_coordinate = false;
    const Function* function = nullptr;

    auto operator<=>(const Step&) const = default;
  };

  struct Shape {
    const std::vector<Step>* steps = nullptr;
    bool is_linear = false;
    std::vector<NodeIndex> roots{};
    std::vector<NodeIndex> leaves{};
  };

  // Returns false if the summand is a term.
  bool push_parts(const Summand& summand, std::vector<Summand>& stack) {
    const Node& node = tree_[summand.root];
    const auto [a, b, c] = node.operands;
    const auto push_enclosed = [&](int position) {
      contexts_.push_back({summand.context, summand.root, position});
      stack.push_back({node.operands[position], contexts_.size() - 1, summand.is_negated});
    };
    const std::string_view name = node.kind == Node::Kind::kCall ? node.function->name : "";
    if (name == "+" || name == "-" || name == "-x") {
      stack.push_back({b, summand.context, summand.is_negated != (name != "+")});
      if (name != "-x") stack.push_back({a, summand.context, summand.is_negated});
      return true;
    }
    if (!has_coordinate_[summand.root]) return false;
    if ((name == "*" || name == "/") && !has_coordinate_[b]) {
      push_enclosed(0);
    } else if (name == "*" && !has_coordinate_[a]) {
      push_enclosed(1);
    } else if (node.kind == Node::Kind::kChoice && !has_coordinate_[a]) {
      if (!is_zero(tree_[c])) push_enclosed(2);
      if (!is_zero(tree_[b])) push_enclosed(1);
    } else {
      return false;
    }
    return true;
  }

  static bool is_zero(const Node& node) {
    return node.kind == Node::Kind::kNumber && node.number_enclosure == Interval{};
  }

  void add_term(const Summand& term) {
    // Operands that precede the term are appended outermost first, and the others innermost first.
    enclosing_.clear();
    for (std::size_t i = term.context; i != 0; i = contexts_[i].outer) enclosing_.push_back(i);
    steps_.clear();
    leaves_.clear();
    for (std::size_t i = enclosing_.size(); i-- > 0;) {
      const Context& context = contexts_[enclosing_[i]];
      if (context.position > 0) append_subtree(tree_[context.node].operands[0]);
      if (context.position == 2) steps_.emplace_back();
    }
    append_subtree(term.root);
    for (const std::size_t i : enclosing_) {
      const Node& node = tree_[contexts_[i].node];
      if (contexts_[i].position == 0) append_subtree(node.operands[1]);
      if (contexts_[i].position == 1 && node.kind == Node::Kind::kChoice) steps_.emplace_back();
      steps_.push_back({.kind = node.kind, .function = node.function});
    }
    if (term.is_negated) steps_.push_back({.kind = Node::Kind::kCall, .function = negation_});
    total_size_ += steps_.size();

    const bool is_linear = has_coordinate_[term.root] && is_term_leaf(tree_[term.root]);
    const auto [found, is_new] = shape_indices_.try_emplace(steps_, shapes_.size());
    if (is_new) shapes_.push_back({.steps = &found->first, .is_linear = is_linear});
    Shape& shape = shapes_[found->second];
    shape.is_linear &= is_linear;
    shape.roots.push_back(term.root);
    shape.leaves.append_range(leaves_);
  }

  void append_subtree(NodeIndex root) {
    reversed_.clear();
    for (pending_.assign(1, root); !pending_.empty();) {
      reversed_.push_back(pending_.back());
      pending_.pop_back();
      const Node& node = tree_[reversed_.back()];
      for (int k = 0; k < node.arity && !is_term_leaf(node); ++k)
        pending_.push_back(node.operands[k]);
    }
    for (std::size_t i = reversed_.size(); i-- > 0;) {
      const Node& node = tree_[reversed_[i]];
      const bool is_leaf = is_term_leaf(node);
      steps_.push_back(
          {node.kind, is_leaf, is_leaf && has_coordinate_[reversed_[i]], node.function});
      if (is_leaf) leaves_.push_back(reversed_[i]);
    }
  }

  // Whether every term of the shape has the same number as its leaf at `position`.
  bool is_common_number(const Shape& shape, std::size_t position) const {
    const std::size_t leaf_count = shape.leaves.size() / shape.roots.size();
    const Node& first = tree_[shape.leaves[position]];
    for (std::size_t i = position; i < shape.leaves.size(); i += leaf_count) {
      const Node& node = tree_[shape.leaves[i]];
      if (node.kind != Node::Kind::kNumber || node.number != first.number ||
          node.exact_number != first.exact_number) {
        return false;
      }
    }
    return true;
  }

  TermGroup build_group(const Shape& shape) const {
    Tree body;
    std::vector<NodeIndex> operands;
    std::vector<std::size_t> slot_positions;  // among the leaves of a term
    std::size_t leaf_count = 0;
    for (const Step& step : *shape.steps) {
      Node node{.kind = step.kind, .function = step.function};
      if (step.is_leaf) {
        const bool is_slot = !is_common_number(shape, leaf_count);
        node =
            is_slot ? make_variable_node(slot_positions.size()) : tree_[shape.leaves[leaf_count]];
        if (is_slot) slot_positions.push_back(leaf_count);
        ++leaf_count;
      } else if (step.kind != Node::Kind::kNumber) {
        node.arity = static_cast<std::uint8_t>(step.function != nullptr ? step.function->arity : 3);
        for (int k = node.arity; k-- > 0; operands.pop_back()) node.operands[k] = operands.back();
        if (node.arity == 1) node.operands[1] = node.operands[0];
      }
      operands.push_back(static_cast<NodeIndex>(body.size()));
      body.push_back(std::move(node));
    }
    TermGroup group{Formula(std::move(body), slot_positions.size()), slot_positions.size(),
                    shape.is_linear, shape.roots};
    for (std::size_t first = 0; first < shape.leaves.size(); first += leaf_count) {
      for (const std::size_t position : slot_positions)
        group.leaves.push_back(shape.leaves[first + position]);
    }
    return group;
  }

  const Tree& tree_;
  const Function* negation_ = find_function("-x");
  std::vector<bool> has_coordinate_;                         // per node
  std::vector<Context> contexts_ = std::vector<Context>(1);  // the first stands for no context
  std::map<std::vector<Step>, std::size_t> shape_indices_;
  std::vector<Shape> shapes_;
  std::size_t total_size_ = 0;
  // Buffers for the current term.
  std::vector<Step> steps_;
  std::vector<std::size_t> enclosing_;
  std::vector<NodeIndex> leaves_;
  std::vector<NodeIndex> pending_;
  std::vector<NodeIndex> reversed_;
};

}  // namespace
}  // namespace formula

std::expected<std::vector<TermGroup>, NotApplicable> split_into_terms(
    const Formula& formula, const std::function<bool(std::size_t variable)>& is_coordinate) {
  using enum formula::Node::Kind;
  std::vector<bool> has_coordinate;
  for (const formula::Node& node : formula.tree()) {
    bool is_in_operands = false;
    for (int k = 0; k < node.arity; ++k) is_in_operands |= has_coordinate[node.operands[k]];
    if (node.kind == kElement && is_in_operands) {
      return std::unexpected(
          NotApplicable{fmt::format("the index of {} depends on a coordinate",
                                    formula.describe_node(has_coordinate.size()))});
    }
    const bool names_variable = node.kind == kVariable || node.kind == kElement;
    has_coordinate.push_back(names_variable ? is_coordinate(node.variable) : is_in_operands);
  }
  formula::TermSplitter splitter(formula, std::move(has_coordinate));
  if (!splitter.split()) {
    return std::unexpected(NotApplicable{
        fmt::format("the terms, each with a copy of the factors that multiply it, have more than "
                    "{} operations",
                    2 * formula::kMaxExpandedSize)});
  }
  return splitter.build_groups();
}

TermGroup make_subtree_term(const Formula& formula, formula::NodeIndex root) {
  formula::TermSplitter splitter(formula, std::vector<bool>(formula.tree().size()));
  splitter.add_subtree(root);
  return splitter.build_groups().front();
}

}  // namespace ftpl
