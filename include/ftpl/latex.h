// The tables of a result, for a paper.
#pragma once

#include <string>
#include <string_view>

#include "ftpl/result.h"

namespace ftpl {

// Returns the booktabs table that --out writes as `section`.tex, by default the one that answers
// the command. Throws InputError, which lists the tables, if `result` has no such table.
std::string to_latex(const Result& result, std::string_view section = {});

}  // namespace ftpl
