// Converts a result to tidy CSV: one row per entry and one column per scalar, at full precision.
#pragma once

#include <map>
#include <string>

#include "results/result.h"

namespace ftpl {

// Maps each file name to its contents.
std::map<std::string, std::string> make_csv_tables(const Json& result);

}  // namespace ftpl
