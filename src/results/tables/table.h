// A format-independent table, with number formatting and plain-text rendering. rows[i][j] is the
// cell of row i in columns[j].
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "numeric/interval.h"

namespace ftpl {

struct TableCell {
  std::string text = {};
  std::optional<double> number = {};  // the unrounded value of `text`
};

struct Table {
  std::string name = {};  // an identifier that is valid as a file name
  std::string title = {};
  std::vector<std::string> columns = {};
  std::vector<std::vector<TableCell>> rows = {};
  std::vector<std::string> notes = {};
  bool stacked = false;  // render a row as a heading (cell 0) and one line per other cell

  void drop_empty_columns();
};

TableCell make_number_cell(double value, int digits = 4);
TableCell make_count_cell(double count);

// The significant digits, from 3 to `max_digits`, that resolve two digits of the interval's width.
int choose_digit_count(const Estimate& value, int max_digits);

// An estimate and its bounds, with a digit count derived from the interval's width.
// Guarantee: the printed bounds contain the interval.
struct IntervalCells {
  TableCell estimate;
  TableCell lower;
  TableCell upper;
};
IntervalCells make_interval_cells(const Estimate& value, int max_digits = 9);
std::string format_estimate_with_interval(const Estimate& value);  // "0.123 [0.121, 0.125]"
// Formats the estimate alone if the interval is narrower than its last digit, and otherwise with
// its interval.
TableCell format_estimate(const Estimate& value, int digits = 4);
std::string format_rounded_up(double value, int digits);
std::string format_rounded_down(double value, int digits);

// Replaces each with a space, which also prevents terminal escape sequences in a user's text.
std::string replace_control_characters(std::string text);

std::string format_tables(std::span<const Table> tables);

}  // namespace ftpl
