// Rejects a table whose values suggest a second interpretation. Values never select an
// interpretation.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ranges>
#include <set>

#include "base/regex.h"
#include "io/csv/csv.h"

namespace ftpl {
namespace {

bool is_integral(double value) { return value == std::floor(value); }
bool is_digits(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

// All flags are false unless the column is monotone. `is_arithmetic` allows steps to differ by 1%.
struct Trend {
  bool is_integer = false, is_strict = false, is_arithmetic = false;
  double step = 0;  // the first
};

Trend find_trend(const Matrix& values, std::size_t j) {
  const double direction = values.row(values.rows - 1)[j] - values.row(0)[j];
  if (direction == 0) return {};
  Trend trend{is_integral(values.row(0)[j]), true, true, values.row(1)[j] - values.row(0)[j]};
  for (std::size_t i = 1; i < values.rows; ++i) {
    const double step = values.row(i)[j] - values.row(i - 1)[j];
    if (step * direction < 0) return {};
    trend = {trend.is_integer && is_integral(step), trend.is_strict && step != 0,
             trend.is_arithmetic && std::abs(step / trend.step - 1) <= 0.01, trend.step};
  }
  return trend;
}

bool is_strictly_monotone(std::span<const double> values) {
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end() ||
         std::ranges::adjacent_find(values, std::less_equal()) == values.end();
}

// Whether at least three distinct values form an arithmetic or a geometric progression.
bool is_progression(std::span<const double> values) {
  bool is_arithmetic = values.size() > 2, is_geometric = is_arithmetic;
  for (const auto [a, b, c] : values | std::views::adjacent<3>) {
    is_arithmetic = is_arithmetic && std::abs(a + c - 2 * b) <= 1e-9 * std::abs(b - a);
    is_geometric = is_geometric && std::abs(a * c - b * b) <= 1e-9 * b * b;
  }
  return (is_arithmetic || is_geometric) && is_strictly_monotone(values);
}

// Whether the values are in order, and form a progression, are years, or are too many for chance.
bool may_be_parameters(std::span<const double> values) {
  if (!is_strictly_monotone(values)) return false;
  if (!std::ranges::all_of(values, is_integral))
    return is_progression(values) || values.size() >= 5;
  return values.size() > 1 && values[0] >= 1000 &&
         (is_progression(values) || std::abs(values[1] - values[0]) == 1);
}

// Of the shortest decimal of `value`.
int count_significant_digits(double value) {
  std::array<char, 32> text{};
  std::to_chars(text.data(), &text.back(), value, std::chars_format::scientific);
  return static_cast<int>(std::count_if(text.begin(), std::ranges::find(text, 'e'),
                                        [](char c) { return c >= '0' && c <= '9'; }));
}

// Whether the first row is like a list of parameters, such as 0.1,0.01,0.001, above measurements:
// it is in order, and has fewer digits than nearly all the values below.
bool may_be_parameter_row(const Matrix& values) {
  const std::span<const double> first_row = values.row(0);
  if (values.rows < 3 || values.columns < 2 || !is_strictly_monotone(first_row)) return false;
  int digit_count = 0;
  for (const double value : first_row)
    digit_count = std::max(digit_count, count_significant_digits(value));
  const int min_digit_count = digit_count + (is_progression(first_row) ? 1 : 3);
  const std::size_t row_count = std::min(values.rows, 20UZ);
  std::size_t long_count = 0;
  for (std::size_t i = 1; i < row_count; ++i) {
    if (is_progression(values.row(i))) return false;
    for (const double value : values.row(i))
      long_count += count_significant_digits(value) >= min_digit_count ? 1 : 0;
  }
  return 4 * long_count >= 3 * (row_count - 1) * values.columns;
}

// Whether `name` has a word that suggests a counter or an identifier: run_id, userId, "Round #".
bool has_index_word(std::string_view name) {
  static const std::regex kWordPattern("[A-Z]?[a-z]+|[A-Z]+(?![a-z])");
  name = name.substr(0, 64);  // std::regex recurses for each character
  return std::any_of(
      std::cregex_iterator(name.begin(), name.end(), kWordPattern), {},
      [](const std::cmatch& word) {
        return is_listed(
            word.str(),
            "|id|idx|index|level|round|step|iter|iteration|epoch|episode|trial|run|seed|"
            "time|timestamp|hour|day|week|month|year|");
      });
}

// Whether column j has an index word in its name, unlike the other end of the header, and either
// increases or has integers in a table that has other numbers too.
bool may_be_named_index(const CsvStructure& table, const Matrix& values, std::size_t j,
                        bool are_all_integers) {
  const auto is_named = [&](std::size_t k) {
    return has_index_word(table.summary.names[table.summary.used_columns[k]]);
  };
  if (!table.has_header() || table.hints.rows_are_points || values.rows < 3 ||
      values.columns <= table.hints.min_column_count || !is_named(j) ||
      is_named(j + 1 == values.columns ? 0 : values.columns - 1))
    return false;
  bool is_integer = !are_all_integers;
  for (std::size_t i = 0; is_integer && i < values.rows; ++i)
    is_integer = is_integral(values.row(i)[j]);
  const Trend trend = find_trend(values, j);
  return is_integer || (trend.is_strict && trend.step > 0);
}

bool may_be_header(const CsvStructure& table, const Matrix& values) {
  const std::vector<std::size_t>& used = table.summary.used_columns;
  const auto has_integers = [&](const CsvRow& row) {
    return std::ranges::all_of(used, [&](std::size_t j) { return is_digits(row.get_text(j)); });
  };
  const CsvRow &first = table.sample[0], &second = table.sample[1];
  const bool has_labels = !std::ranges::contains(used, 0) && !second.get_text(0).empty();
  const std::span<const double> first_row = values.row(0);
  if (has_labels && first.get_text(0) == second.get_text(0)) return false;
  // The corner of a header is empty, or is a word above numbers.
  if (has_labels &&
      (first.get_text(0).empty() || may_be_parameters(first_row) ||
       (first.get_kind(0) != CellKind::kNumber && second.get_kind(0) == CellKind::kNumber)))
    return true;
  if (!table.hints.rows_are_points && may_be_parameter_row(values)) return true;
  if (!has_integers(first)) return false;
  // Codes such as 000001 keep their leading zeros.
  const auto is_code = [](std::string_view cell) { return cell.size() > 1 && cell[0] == '0'; };
  if (!has_labels && !has_integers(second) && std::ranges::any_of(first.cells, is_code))
    return true;
  const double minimum = std::ranges::min(first_row);
  if (first_row.size() == 1 && minimum == 0) {
    // Unless it is a grid typed like 0, 0.5, 1, where pandas would write 1.0.
    const Trend trend = find_trend(values, 0);
    return !trend.is_arithmetic || trend.is_integer ||
           std::ranges::count_if(table.sample, has_integers) == 1;
  }
  const bool is_increasing =
      first_row.size() > 1 &&
      std::ranges::adjacent_find(first_row, std::greater_equal()) == first_row.end();
  const bool consecutive = first_row.back() - minimum + 1 == static_cast<double>(first_row.size());
  const auto is_outlier = [&](double value) {
    return std::abs(value) < (is_integral(value) ? minimum / 100 : minimum);
  };
  return (is_increasing && ((has_labels && second.get_kind(0) != CellKind::kNumber) ||
                            (consecutive && (minimum <= 1 || minimum >= 1000)))) ||
         (minimum >= (first_row.size() > 1 ? 2 : 1000) &&
          std::ranges::all_of(values.values | std::views::drop(first_row.size()), is_outlier));
}

// Whether column j is like hours or epochs, which restart, or like years or timestamps, which are
// large and close together, beside a column that is neither.
bool may_be_time(const Matrix& values, std::size_t j) {
  const std::size_t other = j + 1 == values.columns ? 0 : values.columns - 1;
  const double first = values.row(0)[j];
  double increment = 0;
  std::size_t increment_count = 0, change_count = 0;
  bool is_integer = is_integral(first), is_close = first >= 1000, is_other_integer = true;
  for (std::size_t i = 1; i < std::min(values.rows, 200UZ) && (is_integer || is_close); ++i) {
    const double value = values.row(i)[j], step = value - values.row(i - 1)[j];
    if (increment == 0 && step > 0) increment = step;
    change_count += step != 0 ? 1 : 0;
    increment_count += step > 0 && step == increment ? 1 : 0;
    is_integer = is_integer && is_integral(value);
    is_close = is_close && (is_integer || step >= 0) && std::abs(value - first) < first / 20 &&
               std::abs(values.row(i)[other]) < first / 20;
    is_other_integer = is_other_integer && is_integral(values.row(i)[other]);
  }
  return (is_close && change_count > 0) ||
         (is_integer && !is_other_integer && increment_count >= 5 &&
          3 * increment_count >= 2 * change_count);
}

// Whether the first column is formatted like row labels: it alone is quoted, or the row above the
// data starts with an empty cell, or with a word followed by numbers.
bool may_be_labels(const CsvStructure& table) {
  const CsvRow &header = table.top_row, &first = table.sample[0];
  if (table.summary.used_columns[0] != 0) return false;
  const auto is_only_quoted = [](const CsvRow& row) {
    return row.cells.size() > 1 && row.is_quoted(0) && !row.is_quoted(1) && is_digits(row.cells[0]);
  };
  return std::ranges::all_of(table.sample, is_only_quoted) ||
         (header.cells.size() == first.cells.size() && header.get_kind(0) != CellKind::kNumber &&
          (header.cells[0].empty() ||
           (!header.has_kind(CellKind::kLabel, 1) && header.has_kind(CellKind::kNumber, 1))));
}

bool may_be_index(const CsvStructure& table, const Matrix& values, std::size_t j,
                  bool are_all_integers) {
  const bool named = table.has_header();
  const bool is_required = values.columns <= table.hints.min_column_count;
  if (values.rows < 2 || (!named && (j > 0 || is_required)) || (is_required && values.rows < 3))
    return false;
  const Trend trend = find_trend(values, j);
  const std::string_view first = table.sample[0].get_text(table.summary.used_columns[j]);
  // 0.0, 1, 2 was typed to mark the column as data.
  if (!is_digits(first) && is_digits(table.sample[1].get_text(table.summary.used_columns[j])))
    return false;
  const std::vector<std::string>& names = table.summary.names;
  const std::vector<std::size_t>& used = table.summary.used_columns;
  // Six distinct values are in order by chance once in 360 times.
  const bool is_long = values.rows >= 6;
  // Among a few small integers, 0, 1, 2 is likely data if the rows have labels or header = false.
  const bool has_labels = used[0] > 0 && table.sample[0].get_kind(0) == CellKind::kLabel;
  if (!is_long && (has_labels || table.layout.header_rows == 0) && values.row(0)[j] < 1000 &&
      are_all_integers)
    return false;
  // Consecutive letters, such as x, y, name coordinates.
  if (table.hints.rows_are_points && named && names[used[0]].size() == 1 &&
      names[used[1]] == std::string(1, static_cast<char>(names[used[0]][0] + 1)))
    return false;
  const bool counts = j == 0 && trend.is_integer && trend.is_arithmetic && trend.step == 1;
  if (counts && !is_required && (values.rows >= 3 || (first == "0" && !named))) return true;
  if (table.hints.rows_are_points || (values.rows < 3 && !(counts && named))) return false;
  if (may_be_time(values, j)) return true;
  if (!trend.is_integer) {
    if (j > 0 || !is_long) return false;
    const Trend next = find_trend(values, 1);
    return (named && trend.is_arithmetic && !next.is_arithmetic) ||
           (values.rows >= 8 && trend.step != 0 && next.step == 0 && !next.is_integer &&
            !is_required);
  }
  const bool is_year = values.row(0)[j] >= 1000 && (j == 0 || std::abs(values.row(0)[0]) < 1000);
  return (is_long && trend.is_strict) || is_year || (trend.is_arithmetic && !are_all_integers);
}

// Detects rows such as 3,25. Two integer columns are assumed, unless the second resembles a
// fractional part.
bool may_have_decimal_commas(const CsvStructure& table) {
  if (table.body.delimiter != ',' || table.max_width != 2 || table.hints.min_column_count > 1)
    return false;
  bool is_binary = true, is_long = false, has_halves = true, is_fraction = true;
  for (const CsvRow& row : table.sample) {
    if (!parse_number(row.text.substr(0, row.text.find('\r')), ',')) return false;
    is_binary =
        is_binary && is_listed(row.get_text(0), "|0|1|") && is_listed(row.get_text(1), "|0|1|");
    is_long =
        is_long || row.get_text(1).size() > row.cells[0].size() - (row.text[0] == '-' ? 1 : 0);
    has_halves = has_halves && is_listed(row.get_text(1), "|0|5|");
    is_fraction = is_fraction && is_listed(row.cells[0], "|0|-0|");
  }
  return table.title.cells.size() == 1 || table.hints.columns == 1 ||
         (!is_binary && (is_long || has_halves || is_fraction));
}

// Whitespace delimiters cannot represent an empty cell. Its symptom is an extra space in each row,
// with cells that are neither aligned nor identically spaced across rows.
bool may_have_missing_cells(const CsvStructure& table) {
  std::set<std::pair<std::size_t, std::ptrdiff_t>> starts, ends, spacings;  // with the column
  for (const CsvRow& row : table.sample) {
    if (std::cmp_less(std::ranges::count(row.text, ' '), row.width) || row.text.contains('"'))
      return false;
    for (std::size_t j = 0; j < row.cells.size(); ++j) {
      starts.emplace(j, row.cells[j].begin() - row.text.begin());
      ends.emplace(j, row.cells[j].end() - row.text.begin());
      spacings.emplace(j,
                       row.cells[j].begin() - (j == 0 ? row.text.begin() : row.cells[j - 1].end()));
    }
  }
  const bool title_fits =
      std::cmp_equal(std::ranges::count(table.sample[0].text, ' ') + 1, table.title.width);
  return table.max_width > 1 &&
         (title_fits || std::min({starts.size(), ends.size(), spacings.size()}) > table.max_width);
}

}  // namespace

void check_unambiguous(const CsvStructure& table, const Matrix& values) {
  const TableLayout& layout = table.layout;
  const CsvRow& first_row = table.sample[0];
  const auto throw_if = [&](bool ambiguous, const std::string& cause, const char* keys) {
    if (ambiguous) table.throw_layout_error(first_row.line, cause, keys);
  };
  const bool are_columns_inferred =
      !table.has_explicit_columns && values.columns != table.hints.columns;
  if (!table.has_header()) {
    throw_if(
        table.title.cells.size() > 1 && table.body.delimiter != ' ' && first_row.gap_line == 0,
        quote_excerpt(table.title.text) + " above may be a title, or a header of another width",
        "skip_rows or delimiter");
    throw_if(are_columns_inferred && !layout.delimiter && may_have_decimal_commas(table),
             quote_excerpt(first_row.text) + " may be two columns, or one with a decimal comma",
             R"(delimiter = "," for two, or delimiter = ";" for one)");
    throw_if(table.body.delimiter == ' ' && !layout.delimiter && layout.columns.empty() &&
                 may_have_missing_cells(table),
             "the spacing suggests that a cell is missing in each row",
             R"(delimiter = " " if none is)");
    for (const std::size_t j : table.label_columns) {
      throw_if(
          are_columns_inferred && table.title.line == 0 &&
              std::ranges::all_of(table.sample, [&](auto& row) { return row.get_text(j).empty(); }),
          fmt::format("column {} is empty, so it may be a stray delimiter or missing values",
                      j + 1),
          "columns");
    }
  }
  // A header that repeats a name may have a second row.
  throw_if(
      !layout.header_rows && (!table.has_header() || has_repeated_cell(table.top_row)) &&
          values.rows > std::max(table.hints.min_row_count, 1UZ) && values.columns > 0 &&
          may_be_header(table, values),
      quote_excerpt(first_row.text) +
          " may be data, or a header of numbers, such as the column numbers that pandas writes",
      table.has_header() ? "header = 2 or header = true" : "header = true or header = false");
  throw_if(values.values.size() == 1 && !table.label_columns.empty(),
           "this text has only one number, and may not be a table", "columns");
  const bool are_all_integers =
      are_columns_inferred && std::ranges::all_of(values.values, is_integral);
  for (std::size_t k = 0; are_columns_inferred && values.columns > 1 && k < values.columns; ++k) {
    const std::size_t j = table.summary.used_columns[k];
    if (may_be_index(table, values, k, are_all_integers))
      throw_if(true, table.describe_column(j) + " is in order, so it may be data or an index",
               "columns");
    if (may_be_named_index(table, values, k, are_all_integers))
      throw_if(true, table.describe_column(j) + " may be data or an index", "columns");
    if (k == 0 && may_be_labels(table))
      throw_if(true, table.describe_column(j) + " may be data or row labels", "columns");
    const std::string_view name = table.has_header() ? table.summary.names[j] : std::string_view();
    const bool is_last = k + 2 >= values.columns;  // a sum and a mean may both follow the data
    if (is_listed(name, "|total|sum|all|") ||
        (contains_total(name) &&
         !contains_total(table.summary.names[table.summary.used_columns[0]])) ||
        (is_last && !table.hints.rows_are_points && is_aggregate(values, k, true)))
      throw_if(true, table.describe_column(j) + " may be data or a summary", "columns");
  }
}

}  // namespace ftpl
