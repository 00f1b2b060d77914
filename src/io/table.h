// Tables of numbers in CSV and .npy files. docs/tables.md has the rules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ftpl/matrix.h"
#include "ftpl/numeric_table.h"
#include "io/files.h"
#include "io/table_layout.h"
#include "numeric/simd/element.h"

namespace ftpl {

// Detects CSV or .npy from the contents. The result is not empty, unless hints.choose_columns
// selects no column.
NumericTable parse_table(const FileBytes& file, const TableHints& hints = {},
                         const TableLayout& layout = {});

// Atomically writes a one-dimensional int64 array.
void write_npy(const std::filesystem::path& path, std::span<const std::int64_t> values);

}  // namespace ftpl
