// Converts the tables of a result to LaTeX.
//
// Guarantee: a printed interval contains the computed one. Where a row compares an interval with a
// bound, the printed numbers are separated if and only if the computed ones are, up to 17 digits.
#pragma once

#include <string>
#include <string_view>

#include "results/result.h"

namespace ftpl {

// The source of the RecordTable `name`, which needs only the package booktabs. Empty if `result`
// has no such table. Its strings must be valid UTF-8.
std::string make_latex_table(const Json& result, std::string_view name);

}  // namespace ftpl
