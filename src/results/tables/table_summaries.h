// `run.tables` of a result: the shape of each table that was read, and the columns and rows
// skipped.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/table_layout.h"
#include "results/result.h"

namespace ftpl {

// Adds an entry for each summary whose key has none yet.
void record_tables(Json& result, std::span<const TableSummary> tables);

// A sentence for each table of which a column or a row was skipped.
std::vector<std::string> describe_skipped_entries(const Json& result);

}  // namespace ftpl
