// A table's user-specified layout, and the summary of what was read from it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ftpl/numeric_table.h"

namespace ftpl {

// The keys that accompany `file`. Absent keys are inferred by the rules of docs/tables.md.
struct TableLayout {
  using Column = std::variant<std::size_t, std::string>;  // an index from 0, or a name

  std::optional<std::size_t> header_rows = {};  // the first of them has the names
  std::optional<std::size_t> skip_rows = {};    // lines above the header
  std::optional<std::size_t> row_count = {};    // rows of data
  std::vector<Column> columns = {};
  std::optional<char> delimiter = {};
  std::optional<char> decimal_mark = {};

  // `columns` as zero-based indices into `names`. Throws InputError for a column that is missing or
  // listed twice, and for a name that two columns share.
  std::vector<std::size_t> find_columns(const std::vector<std::string>& names,
                                        const std::string& file) const;
};

}  // namespace ftpl
