// A formula's syntax tree as an array in topological order: operands precede their node, and the
// root is last.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "formula/functions.h"

namespace ftpl {
class ExactReal;
}

namespace ftpl::formula {

using NodeIndex = std::uint32_t;

struct Node {
  // A choice is `condition ? first : second`. An element is `array[operand]` with an index that
  // depends on a variable; it is undefined unless the index is an integer from 1 to `array_size`.
  enum class Kind : std::uint8_t { kNumber, kVariable, kCall, kChoice, kElement };

  Kind kind = Kind::kNumber;
  std::uint8_t arity = 0;
  std::array<NodeIndex, 3> operands{};  // a call with one operand lists it twice
  const Function* function = nullptr;
  std::uint32_t variable = 0;  // of an element: the first of its array
  std::uint32_t array_size = 0;
  double number = 0;
  Interval number_enclosure{};                      // contains the numeral's exact value
  std::shared_ptr<const ExactReal> exact_number{};  // null where `number` is exact
};

using Tree = std::vector<Node>;

inline Node make_number_node(double number) {
  return {.number = number, .number_enclosure = Interval::point(number)};
}

inline Node make_variable_node(std::size_t variable) {
  return {.kind = Node::Kind::kVariable, .variable = static_cast<std::uint32_t>(variable)};
}

inline Node make_call_node(const Function& function, NodeIndex a, NodeIndex b) {
  return {.kind = Node::Kind::kCall,
          .arity = static_cast<std::uint8_t>(function.arity),
          .operands = {a, b},
          .function = &function};
}

// index - 1, if `index` is an integer from 1 to `array_size`.
inline std::optional<std::size_t> find_element_offset(double index, std::size_t array_size) {
  if (index != std::floor(index) || index < 1 || index > static_cast<double>(array_size))
    return std::nullopt;
  return static_cast<std::size_t>(index) - 1;
}

}  // namespace ftpl::formula
