// Tokenizes delimited text into rows and cells, and classifies cells.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace ftpl {

// The double nearest to a number with this decimal mark, '.' or ','. The other mark, a space or an
// apostrophe may separate thousands. NaN and overflow give a value that is not finite.
std::optional<double> parse_number(std::string_view cell, char decimal_mark);
std::optional<double> parse_boolean(std::string_view cell);

enum class CellKind {
  kEmpty,
  kNumber,    // under either decimal mark, or a boolean
  kMissing,   // NaN, inf, NA, #DIV/0!, or punctuation alone
  kEmbedded,  // a number inside other text: 12%, $5, tensor(0.1)
  kLabel,     // any other text, dates and ranges included
};

bool has_digit(std::string_view text);
// Case-insensitive. `words` is a list delimited by '|', including both ends: "|a|b|".
bool is_listed(std::string_view cell, std::string_view words);

struct CsvRow {
  std::string_view text;  // several lines where a quoted cell has line breaks
  std::size_t line = 0;
  // Without quotes, surrounding whitespace and trailing empty cells. A single cell if the quotes
  // are unbalanced.
  std::vector<std::string_view> cells;
  std::size_t width = 0;  // with the trailing empty cells
  // The last comment and the last empty row since the previous row. A line of 0 means none.
  std::string_view comment, gap;
  std::size_t comment_line = 0, gap_line = 0;

  std::string_view get_text(std::size_t j) const { return j < cells.size() ? cells[j] : ""; }
  CellKind get_kind(std::size_t j) const;
  bool has_kind(CellKind kind, std::size_t first_column = 0) const;
  bool is_quoted(std::size_t j) const;
};

// A copy continues from the same position. The delimiter ' ' matches any run of whitespace.
struct CsvReader {
  std::string_view rest;
  char delimiter = ',';
  char newline = '\n';
  std::size_t labelled_width = 0;  // nonzero if rows have labels; then "#2,0.5" is not a comment
  bool has_read_row = false;
  std::size_t line = 1;
  std::size_t skipped_row_count = 0;  // comments and rows of delimiters so far

  // Skips comments and empty rows; false at the end. Without `split`, the cells are unspecified.
  bool read_row(CsvRow& row, bool split = true);
  std::string_view read_line();
  // Sets the text, cells and width of `row` from the row at the start of `text`.
  void split_row(std::string_view text, CsvRow& row) const;
};

}  // namespace ftpl
