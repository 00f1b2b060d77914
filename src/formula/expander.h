// Expands a SyntaxTree into a Tree: unrolls comprehensions, replaces each subscript with a constant
// index by its variable, and keeps only the taken branch of a condition on indices and constants.
#pragma once

#include <cstddef>
#include <string_view>

#include "formula/source_map.h"
#include "formula/syntax_tree.h"
#include "ftpl/formula_symbols.h"

namespace ftpl::formula {

// Counts every number, name and operation of a comprehension's body once per iteration.
inline constexpr std::size_t kMaxExpandedSize = 4'000'000;
inline constexpr std::size_t kMaxOpenArraySize = 1'000'000;

struct ExpandedFormula {
  Tree tree{};
  SourceMap source_map{};  // has views into the text
};

// Closes the open arrays of `symbols` that the formula uses. Throws InputError naming the column in
// `text` and the cause.
ExpandedFormula expand_syntax_tree(std::string_view text, const SyntaxTree& syntax,
                                   FormulaSymbols& symbols);

}  // namespace ftpl::formula
