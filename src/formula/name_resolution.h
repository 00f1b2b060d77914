// Resolves the names of a SyntaxTree.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formula/syntax_tree.h"
#include "ftpl/formula_symbols.h"

namespace ftpl::formula {

struct ResolvedName {
  enum class Kind : std::uint8_t {
    kLeaf,       // `leaf` is a variable or pi
    kConstant,   // `leaf` is the value of a named constant
    kLoopIndex,  // the index of the syntax node `comprehension`
    kArray,      // `array`, or if it is null, the variables name1, name2, ...
  };

  Kind kind = Kind::kLeaf;
  Node leaf{};
  NodeIndex comprehension = 0;
  const VariableArray* array = nullptr;
};

// Has an element per node, which is set for names and subscripts. An index hides every other name
// in the body of its comprehension. Throws InputError for the first unknown name in `text`.
std::vector<ResolvedName> resolve_names(std::string_view text, const SyntaxTree& syntax,
                                        const FormulaSymbols& symbols);

}  // namespace ftpl::formula
