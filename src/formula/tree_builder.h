// Builds a SyntaxTree from the parser's actions, with an operand stack.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "formula/syntax_tree.h"
#include "ftpl/formula_symbols.h"

namespace ftpl::formula {

class TreeBuilder {
 public:
  // Keeps views of `text` and `symbols`. Numerals and names must be views into `text`.
  TreeBuilder(std::string_view text, const FormulaSymbols& symbols)
      : text_(text), symbols_(symbols) {}

  void push_numeral(std::string_view numeral);
  void push_name(std::string_view name);

  // Applies a function of the table, or "&&", "||" or "?:".
  void apply(std::string_view operation);
  // Applies the function or shorthand `name` to the top `count` operands.
  void call(std::string_view name, std::size_t count);
  // The top operand is the index.
  void apply_subscript(std::string_view array_name);
  // The top operands are the body and the two ends of the range.
  void apply_comprehension(std::string_view reduction_name, std::string_view index_name);
  // Sets the source text of the top operand, to include its brackets or its sign.
  void set_text(std::string_view text) { tree_[stack_.back()].text = text; }

  std::size_t operand_count() const { return stack_.size(); }
  const SyntaxTree& tree() const { return tree_; }

 private:
  void push(SyntaxNode source);
  void push_exact(double number) { push({.node = make_number_node(number)}); }
  void apply_function(std::string_view name);
  void apply_power();
  void apply_logic(bool is_and);
  void apply_shorthand(std::string_view name);
  void check_argument_count(std::string_view name, int arity, std::size_t count) const;

  std::string_view text_;
  const FormulaSymbols& symbols_;
  SyntaxTree tree_;
  std::vector<NodeIndex> stack_;
};

}  // namespace ftpl::formula
