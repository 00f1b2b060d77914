// A formula as written, before its names are resolved and its comprehensions are expanded. As in a
// Tree, operands precede their node and the root is last.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formula/tree.h"

namespace ftpl::formula {

struct SyntaxNode {
  enum class Role : std::uint8_t {
    kPlain,          // `node` is a number, a call or a choice
    kName,           // name
    kSubscript,      // name[operand]
    kComprehension,  // its operands are the body and the two ends of the range of the index `name`
  };

  Role role = Role::kPlain;
  Node node{};  // the function of a comprehension combines its values
  // These are views into the formula's text.
  std::string_view name{};
  std::string_view text{};  // empty for a number that a shorthand adds
};

using SyntaxTree = std::vector<SyntaxNode>;

}  // namespace ftpl::formula
