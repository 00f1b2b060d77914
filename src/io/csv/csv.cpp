#include "io/csv/csv.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// '.' or ',', from the first cell that is a number under only one of them.
char find_decimal_mark(const CsvStructure& table) {
  CsvReader reader = table.body;
  const char default_mark = reader.delimiter == ';' ? ',' : '.';
  const auto lacks = [&](char c) { return !reader.rest.contains(c); };
  if (reader.delimiter == ',' ? lacks('"') : lacks(',') && (default_mark == '.' || lacks('.')))
    return '.';
  std::pair<std::size_t, std::string> ambiguity;
  for (CsvRow row; reader.read_row(row);) {
    for (const std::size_t j : table.summary.used_columns) {
      const std::string_view cell = row.get_text(j);
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const auto point = parse_number(cell, '.'), comma = parse_number(cell, ',');
      if (point.has_value() != comma.has_value()) return point ? '.' : ',';
      if (point && comma && ambiguity.first == 0 && !cell.contains(default_mark))
        ambiguity = {row.line,
                     fmt::format("{} may mean {} or {}", quote_excerpt(cell), *point, *comma)};
    }
  }
  if (ambiguity.first != 0)
    table.throw_layout_error(ambiguity.first, ambiguity.second, R"(decimal = "." or ",")");
  return default_mark;
}

// The keys that would exclude row i from the data.
std::string describe_row_keys(std::size_t i) {
  if (i == 0) return "header or skip_rows to start the data later";
  return fmt::format("rows = {} to end the data above this line{}", i,
                     i < 3 ? ", or header or skip_rows to start them later" : "");
}

struct CsvBodyParser {
  const CsvStructure& table;
  const std::vector<std::size_t>& used = table.summary.used_columns;
  char decimal_mark =
      table.layout.decimal_mark ? *table.layout.decimal_mark : find_decimal_mark(table);
  bool checks_labels = !std::ranges::contains(used, 0) && table.checks_summary_rows();
  bool has_marked_labels = std::ranges::all_of(
      table.sample, [this](auto& row) { return row.text[0] == table.sample[0].text[0]; });
  // As dates and row numbers do, most labels start with a digit.
  bool has_numbered_labels =
      2 * std::ranges::count_if(table.sample,
                                [](auto& row) { return has_digit(row.get_text(0).substr(0, 1)); }) >
      std::ssize(table.sample);
  // Beside numbers, a column of True and False may be a flag.
  bool allows_booleans =
      table.has_explicit_columns || std::ranges::all_of(used, [this](std::size_t j) {
        return parse_boolean(table.sample[0].get_text(j)).has_value();
      });

  // Locates the rows in a fast serial pass, then parses chunks of them in parallel.
  Matrix parse_rows(std::size_t& skipped_row_count) const {
    std::vector<std::pair<CsvReader, std::size_t>> chunks{{table.body, 0}};  // with its first row
    Matrix matrix{0, used.size(), {}};
    CsvReader reader = table.body;
    for (CsvRow row; reader.read_row(row, false);) {
      ++(matrix.rows == table.layout.row_count ? reader.skipped_row_count : matrix.rows);
      if (chunks.back().first.rest.size() - reader.rest.size() >= 1U << 18U)
        chunks.emplace_back(reader, matrix.rows);
    }
    if (matrix.rows < table.layout.row_count)
      throw_input_error("{} has only {} rows of data, fewer than the layout's rows", table.file,
                        matrix.rows);
    skipped_row_count = reader.skipped_row_count;
    require_memory(8.0 * static_cast<double>(matrix.rows) * static_cast<double>(used.size()),
                   table.file);
    matrix.values.resize(matrix.rows * matrix.columns);
    parallel_for(chunks.size(), [&](std::size_t chunk) {
      auto [next, i] = chunks[chunk];
      const std::size_t end = chunk + 1 < chunks.size() ? chunks[chunk + 1].second : matrix.rows;
      for (CsvRow row; i < end && next.read_row(row); ++i) {
        check_row(row, i, matrix.rows);
        parse_cells(row, i, matrix.row(i));
      }
    });
    // Points are often symmetric, so that one is the sum or mean of the others.
    for (std::size_t i = std::max(matrix.rows, 4UZ) - 2; i < matrix.rows; ++i) {
      if (!table.checks_summary_rows() || table.hints.rows_are_points ||
          matrix.rows == table.hints.min_row_count || !is_aggregate(matrix, i, false))
        continue;
      CsvRow row;
      reader = table.body;
      for (std::size_t skipped = 0; skipped <= i; ++skipped) reader.read_row(row, false);
      table.throw_row_error(
          row.line, "this row is the sum or mean of those above, so it may be data or a summary", i,
          matrix.rows);
    }
    return matrix;
  }

  void check_row(const CsvRow& row, std::size_t i, std::size_t row_count) const {
    // pandas writes a row of NaN as its delimiters, and a spreadsheet an empty cell of a single
    // column as an empty line. Skipping either would shift all rows that follow.
    if (row.gap_line != 0 && !(i == 0 && (table.title.line != 0 || row.comment_line != 0))) {
      const auto cell_count =
          static_cast<std::size_t>(std::ranges::count(row.gap, table.body.delimiter)) + 1;
      if (table.max_width == 1 ||
          (table.body.delimiter == ' ' ? cell_count == table.max_width : cell_count > 1)) {
        table.throw_layout_error(
            row.gap_line,
            "this empty row may be a gap, or a row of missing values; remove it, or fill it in",
            describe_row_keys(i));
      }
    }
    if (row.width < table.min_width || row.cells.size() > table.max_width) {
      table.throw_layout_error(row.line,
                               fmt::format("expected {} cells as in the rows above, found {} in {}",
                                           table.min_width, row.width, quote_excerpt(row.text)),
                               describe_row_keys(i));
    }
    const std::string_view label = row.get_text(0);
    const auto throw_label_error = [&](std::string_view text, const char* interpretation) {
      table.throw_row_error(
          row.line,
          fmt::format("the row {} may be data, or {}", quote_excerpt(text), interpretation), i,
          row_count);
    };
    if ((label.starts_with('#') || label.starts_with('%')) && table.body.labelled_width != 0 &&
        !table.layout.row_count && !has_marked_labels && !has_digit(label.substr(1, 1)) &&
        row.get_kind(0) == CellKind::kLabel && !row.is_quoted(0))
      throw_label_error(label, "a comment; remove it if it is one");
    if (i + 1 == row_count && table.checks_summary_rows()) {
      for (const std::size_t j : table.summary.skipped_columns) {
        const auto is_labelled = [&](const CsvRow& other) {
          return other.line == row.line || !other.get_text(j).empty();
        };
        if ((contains_total(row.get_text(j)) && !contains_total(table.sample[0].get_text(j))) ||
            (j == 0 && label.empty() && i >= 3 && std::ranges::all_of(table.sample, is_labelled)))
          throw_label_error(row.text, "a summary");
      }
    }
    if (!checks_labels || has_digit(label.substr(0, 1))) return;
    if (table.has_explicit_columns && i + 1 < row_count) return;  // other columns are unconstrained
    const bool follows_empty_header_cell =
        i == 0 && table.has_header() && table.summary.names[0].empty();
    const bool is_outlier = label.empty() ? !table.has_explicit_columns &&
                                                (follows_empty_header_cell || i + 1 == row_count)
                                          : !has_digit(label) || label[0] == '#' || label[0] == '%';
    if ((has_numbered_labels && is_outlier && row.get_kind(0) != CellKind::kMissing) ||
        (contains_total(label) && !contains_total(table.sample[0].get_text(0))) ||
        is_listed(label.substr(0, label.find(':')), "|total|sum|all|mean|average|avg|median|"))
      throw_label_error(label, "a summary or header");
  }

  void parse_cells(const CsvRow& row, std::size_t i, std::span<double> values) const {
    for (std::size_t k = 0; k < used.size(); ++k) {
      const std::string_view cell = row.get_text(used[k]);
      values[k] = parse_number(cell, decimal_mark).value_or(NAN);
      if (std::isnan(values[k]) && allows_booleans) values[k] = parse_boolean(cell).value_or(NAN);
      if (std::isfinite(values[k])) continue;
      const bool has_other_mark = has_digit(cell) && row.get_kind(used[k]) == CellKind::kNumber;
      throw_input_error(
          "{}, line {}, {}{}: expected a finite number{}, found {}. If it is not data, state the "
          "layout as {{ file = ..., KEY = VALUE }}, with columns, or {}",
          table.file, row.line, table.describe_column(used[k]),
          table.hints.format_cell_context(i, k),
          has_other_mark ? fmt::format(" with the decimal mark '{}'", decimal_mark) : "",
          cell.empty() ? "an empty cell" : quote_excerpt(cell), describe_row_keys(i));
    }
    for (const std::size_t j : table.label_columns) {
      if (std::isfinite(parse_number(row.get_text(j), decimal_mark).value_or(NAN)))
        table.throw_layout_error(
            row.line, table.describe_column(j) + " has a number here, but none in its first rows",
            "columns");
    }
  }
};

}  // namespace

std::string CsvStructure::describe_column(std::size_t j) const {
  return fmt::format("column {}{}", j + 1,
                     has_header() ? " " + quote_excerpt(summary.names[j]) : "");
}

void CsvStructure::throw_layout_error(std::size_t line, std::string_view cause,
                                      std::string_view keys) const {
  throw_input_error(
      "{}, line {}: {}. State the layout as {{ file = ..., KEY = VALUE }}, with {}", file, line,
      cause, keys == "columns" ? "columns = [...], the names or numbers of those to read" : keys);
}

void CsvStructure::throw_row_error(std::size_t line, std::string_view cause, std::size_t i,
                                   std::size_t row_count) const {
  throw_layout_error(line, cause,
                     fmt::format("rows = {} to keep it, or {}", row_count, describe_row_keys(i)));
}

NumericTable parse_csv(const FileBytes& file, const TableHints& hints, const TableLayout& layout) {
  CsvStructure structure{file.name, hints, layout};
  find_rows(get_file_text(file), structure);
  select_columns(structure);
  TableSummary& summary = structure.summary;
  Matrix values = CsvBodyParser{structure}.parse_rows(summary.skipped_row_count);
  check_unambiguous(structure, values);
  std::tie(summary.row_count, summary.column_count) = std::pair(values.rows, values.columns);
  NumericTable table(std::move(values), file.name, hints);
  table.set_decimal_text(true);
  table.summary() = std::move(summary);
  return table;
}

}  // namespace ftpl
