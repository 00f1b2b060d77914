// Parses delimited text as written by spreadsheets, pandas, R and NumPy. docs/tables.md has the
// rules.
#pragma once

#include "io/csv/csv_reader.h"
#include "io/table.h"

namespace ftpl {

NumericTable parse_csv(const FileBytes& file, const TableHints& hints, const TableLayout& layout);

// State shared by the stages of parse_csv: find_rows, select_columns, cell parsing and
// check_unambiguous.
struct CsvStructure {
  const std::string& file;
  const TableHints& hints;
  const TableLayout& layout;
  CsvReader body{};              // positioned at the first data row
  std::vector<CsvRow> sample{};  // the first rows of data; never empty
  CsvRow title{};                // the row above data without a header; line 0 if there is none
  CsvRow top_row{};              // the header, or else the last line that skip_rows skips
  std::size_t min_width = 0, max_width = 0;  // of a row of data
  TableSummary summary{};
  std::vector<std::size_t> label_columns{};  // skipped because the sample has no number in them
  bool has_explicit_columns = false;         // by the layout, the formula, or names such as w1

  bool has_header() const { return !summary.names.empty(); }
  bool checks_summary_rows() const {
    return !layout.row_count && !(layout.header_rows && layout.skip_rows && has_explicit_columns);
  }
  // Throws InputError for row i of `row_count`, naming the values of `rows` that keep and exclude
  // it.
  [[noreturn]] void throw_row_error(std::size_t line, std::string_view cause, std::size_t i,
                                    std::size_t row_count) const;
  std::string describe_column(std::size_t j) const;
  // Throws InputError naming `cause` and the layout `keys` that resolve it.
  [[noreturn]] void throw_layout_error(std::size_t line, std::string_view cause,
                                       std::string_view keys) const;
};

bool has_repeated_cell(const CsvRow& row);
void find_rows(std::string_view text, CsvStructure& table);
void select_columns(CsvStructure& table);
void check_unambiguous(const CsvStructure& table, const Matrix& values);
bool contains_total(std::string_view label);
// Whether row (or column) `index` is the sum or mean of those before it, to the printed digits,
// and a chance match is improbable.
bool is_aggregate(const Matrix& values, std::size_t index, bool is_column);

}  // namespace ftpl
