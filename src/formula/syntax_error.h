// Syntax errors in formulas. Each `token` is a view into `text`, which gives the line and column.
#pragma once

#include <string_view>

namespace ftpl::formula {

[[noreturn]] void throw_formula_error(std::string_view text, std::string_view token,
                                      std::string_view cause);

// Reports that `token` is not `expected`, with a hint if it matches a common mistake.
[[noreturn]] void throw_unexpected_token(std::string_view text, std::string_view token,
                                         std::string_view expected);

}  // namespace ftpl::formula
