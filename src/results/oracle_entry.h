// Converts the result of `ftpl oracle`, and counts of tied points, to JSON. Callers must include
// <nlohmann/json.hpp>.
#pragma once

#include <string>

#include "oracle/queries/oracle_summary.h"
#include "results/result.h"

namespace ftpl {

// Sets entry[key] to the count, as a string of digits if it exceeds 2^53. Sets
// entry[key + "_is_lower_bound"] only where that is true.
void add_solution_count(Json& entry, const std::string& key, const SolutionCount& count);
// The text of such a count, as in "12", "at least 40" or "2.65e+95", whose digits are truncated.
std::string format_solution_count(const Json& entry, const std::string& key);

Json make_oracle_entry(const OracleSummary& summary);

}  // namespace ftpl
