// Exact evaluation of a formula.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formula/exact_real.h"
#include "formula/formula.h"
#include "formula/tree.h"

namespace ftpl {

// Each numeral denotes its exact decimal value. The result is rational if every operation evaluated
// has a recognizably rational value. Where the formula is undefined, or a branch is undecidable,
// the result's interval is correspondingly wide. Arguments that the formula does not use are not
// read.
ExactReal evaluate_exactly(const Formula& formula, std::span<const ExactReal> arguments);

namespace formula {

inline constexpr double kMaxExactInteger = 0x1p50;

struct InvalidIndex {
  NodeIndex element = 0;
  ExactReal index{};
};

struct ExactEvaluation {
  ExactReal value{};
  std::optional<InvalidIndex> invalid_index{};  // set if that makes `value` undefined
};

// Each of `invalid_variables` stands for an element with an invalid index.
ExactEvaluation evaluate_tree_exactly(const Tree& tree, std::span<const ExactReal> arguments,
                                      std::span<const std::size_t> invalid_variables = {});
ExactReal get_exact_number(const Node& node);
// Empty unless `value` is an integer of magnitude at most kMaxExactInteger.
std::optional<double> find_exact_integer(const ExactReal& value);

// For messages: the nearest double, or "undefined".
std::string format_exact_value(const ExactReal& value);
// As in "the index of w[item] is 0; expected an integer from 1 to 5".
std::string describe_invalid_index(std::string_view element_text, const ExactReal& index,
                                   std::size_t array_size);

}  // namespace formula
}  // namespace ftpl
