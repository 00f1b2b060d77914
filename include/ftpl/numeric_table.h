// A table of numbers, such as the noise vectors of `oracle`.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ftpl/element_type.h"
#include "ftpl/matrix.h"

namespace ftpl {

class StreamedFile;

struct TableSummary {
  std::string key = {};   // such as "losses.experts"
  std::string file = {};  // empty for an inline table or an array in memory
  std::size_t row_count = 0;
  std::size_t column_count = 0;
  std::size_t header_line = 0;          // from 1; 0 if there is no header
  std::vector<std::string> names = {};  // of each column in the file; empty if there is no header
  // Indices from 0 into the file's columns. Both are empty if no selection took place.
  std::vector<std::size_t> used_columns = {};
  std::vector<std::size_t> skipped_columns = {};
  // Rows other than data, the row of names and blank lines: titles, comments, rows of delimiters.
  std::size_t skipped_row_count = 0;
};

// Maps the names in a CSV header to the indices of the columns to read. Other columns are not
// parsed.
using ColumnSelector = std::function<std::vector<std::size_t>(const std::vector<std::string>&)>;

// The caller's prior knowledge of a table, which resolves ambiguous layouts and adds context to
// errors.
struct TableHints {
  // The expected column count, or 0 if unknown. The caller must reject a different count.
  std::size_t columns = 0;
  // Describes a cell, such as "round 3, point 2". Row and column indices start at 0.
  std::function<std::string(std::size_t row, std::size_t column)> describe_cell = nullptr;
  // An interpretation with fewer rows or columns is not considered.
  std::size_t min_row_count = 0;
  std::size_t min_column_count = 0;
  // The columns are coordinates, so that names such as w2, w1 give their order.
  bool columns_are_coordinates = false;
  // The rows are points, which are often sorted or evenly spaced.
  bool rows_are_points = false;
  // Set where the columns are variables, selected by name.
  ColumnSelector choose_columns = nullptr;

  // " (round 3, point 2)", or "" without describe_cell.
  std::string format_cell_context(std::size_t row, std::size_t column) const;
};

// A view of numbers in their stored type and order, converted to doubles block by block. Cheap to
// copy, and thread-safe for reading.
class NumericTable {
 public:
  struct Storage {
    std::shared_ptr<const void> owner;
    const char* bytes = nullptr;
    std::size_t rows = 0;
    std::size_t columns = 0;
    ElementType element = ElementType::kFloat64;
    bool is_byte_swapped = false;
    bool column_major = false;
    // If set, the entries are in this file from byte `stream_offset` on, in row-major order and
    // native byte order, and `bytes` is unused.
    std::shared_ptr<const StreamedFile> stream = nullptr;
    std::size_t stream_offset = 0;
  };

  // Messages begin with `name`.
  NumericTable(Storage storage, std::string name, TableHints hints = {});
  NumericTable(Matrix matrix, std::string name, TableHints hints = {});

  const std::string& name() const { return name_; }
  std::size_t rows() const { return storage_.rows; }
  std::size_t columns() const { return storage_.columns; }
  // True if each entry is the double nearest to a number typed as text, in CSV or inline in TOML.
  bool is_decimal_text() const { return decimal_text_; }
  void set_decimal_text(bool decimal_text) { decimal_text_ = decimal_text; }
  const TableSummary& summary() const { return summary_; }
  TableSummary& summary() { return summary_; }

  // Copies the entries from index offset = row * columns() + column on. Throws InputError naming
  // the row and column of a non-finite entry.
  void copy(std::size_t offset, std::span<double> values) const;
  Matrix matrix() const;
  // Throws InputError for the first non-finite entry.
  void require_finite() const;
  // Copies `row_count` rows from `first_row` on, restricted to `column_indices`. Other columns may
  // contain NaN.
  NumericTable select_entries(std::size_t first_row, std::size_t row_count,
                              const std::vector<std::size_t>& column_indices) const;
  // A transposed view, whose errors also exchange row and column. Requires a table that is not
  // streamed.
  NumericTable transposed() const;

 private:
  void copy_unchecked(std::size_t offset, std::span<double> values) const;
  void copy_streamed(std::size_t offset, std::span<double> values) const;
  void gather(std::size_t offset, std::span<double> values) const;

  Storage storage_;
  std::string name_;
  TableHints hints_;
  TableSummary summary_;
  bool decimal_text_ = false;
};

NumericTable read_table(const std::filesystem::path& path, const TableHints& hints = {});

}  // namespace ftpl
