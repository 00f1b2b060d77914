// Parses a formula's text into a SyntaxTree. docs/formulas.md describes the language.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "formula/formula.h"
#include "formula/syntax_tree.h"

namespace ftpl::formula {

inline constexpr std::size_t kMaxFormulaBytes = 1'000'000;  // in bytes
inline constexpr int kMaxNestingDepth = 200;

// Views into the text.
struct ComparisonSides {
  std::string_view left;
  std::string_view right;
  Relation relation;
};

struct ParsedFormula {
  SyntaxTree tree;
  std::optional<ComparisonSides> sides;  // if the root is a comparison
};

// Throws InputError naming the column and cause.
ParsedFormula parse(std::string_view text, const FormulaSymbols& symbols);

}  // namespace ftpl::formula
