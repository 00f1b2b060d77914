// Renders the result sections of `ftpl ties` as tables: stability by tie rule, and monotonicity at
// constructed ties.
#pragma once

#include "results/tables/sections.h"

namespace ftpl {

std::vector<Table> make_ties_tables(const Json& result);
std::vector<Table> make_constructed_tie_tables(const Json& result);

}  // namespace ftpl
