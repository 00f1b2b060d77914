// Infers the delimiter, the header and the data columns, where the layout keys do not specify them.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "base/regex.h"
#include "io/csv/csv.h"

namespace ftpl {
namespace {

using enum CellKind;
using Rows = std::span<const CsvRow>;

bool is_index_name(std::string_view name) {
  return is_listed(name, "|index|id|round|row|step|date|");
}

bool has_letter(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; });
}

// Whether column j reads 0, 1, 2, ... or 1, 2, 3, ...
bool is_row_counter(Rows rows, std::size_t j) {
  std::size_t next = rows[0].get_text(j) == "1" ? 1 : 0;
  return std::ranges::all_of(rows,
                             [&](auto& row) { return row.get_text(j) == std::to_string(next++); });
}

bool is_distinct(Rows rows, std::size_t j) {
  std::set<std::string_view> seen{""};
  return std::ranges::all_of(rows, [&](auto& row) { return seen.insert(row.get_text(j)).second; });
}

// A line scores 2 for a delimiter that splits it into numbers alone, and 1 for some numbers.
char find_delimiter(const CsvReader& start) {
  std::pair<int, char> best{0, ','};
  for (const char delimiter : {';', '\t', '|', ',', ' '}) {
    CsvReader reader{start.rest, delimiter, start.newline};
    CsvRow row;
    int score = 0;
    for (int count = 0; count < 100 && !reader.rest.empty();) {
      const std::string_view line = reader.read_line().substr(0, 1024);
      if (line.starts_with("# ") || line.starts_with("% ")) continue;
      ++count;
      reader.split_row(line.size() < 1024 ? line : line.substr(0, line.rfind(delimiter)), row);
      const bool splits = row.width > 1 && !(delimiter == '\t' && line.contains(",\t"));
      if ((!splits && delimiter != ',') || !row.has_kind(kNumber)) continue;
      score += splits && !row.has_kind(kLabel) && !row.has_kind(kEmbedded) ? 2 : 1;
    }
    if (score > best.first) best = {score, delimiter};
  }
  return best.second;
}

// Returns the first rows. positions[i] becomes the reader just before row i.
std::vector<CsvRow> read_sample(CsvReader reader, std::vector<CsvReader>& positions) {
  std::vector<CsvRow> rows;
  positions = {reader};
  for (CsvRow row; rows.size() < 1000 && reader.read_row(row); positions.push_back(reader)) {
    rows.push_back(row);
    if (rows.size() >= 16 && positions[0].rest.size() - reader.rest.size() > 1U << 16U) break;
  }
  return rows;
}

// 1 if `header` has no cell above the row names, as from R's write.table, and otherwise 0.
std::size_t find_header_offset(const CsvRow& header, Rows data, const CsvStructure& table) {
  const std::size_t count = header.cells.size();
  if (count != header.width || count + 1 != data[0].cells.size()) return 0;
  if (data[0].get_kind(0) != kNumber || (data[0].is_quoted(0) && !data[0].is_quoted(count)))
    return 1;
  // With blanks between cells, pandas' empty corner shows only as the header's indentation.
  if (table.body.delimiter == ' ' && header.text[0] == ' ' && !data[0].cells[0].contains('.'))
    return data[0].text[0] != ' ' ? 1 : 0;
  const bool expected = table.hints.columns == count || table.layout.header_rows;
  return (table.body.delimiter == ' ' ? expected : count > 1) && is_row_counter(data, 0) ? 1 : 0;
}

// Whether `row` has a cell above each number of `data`, but for one leading index, and some name.
bool is_header_for(const CsvRow& row, const CsvRow& data, std::size_t shift) {
  std::size_t unnamed = 0;
  bool named = false;
  for (std::size_t j = shift; j < data.cells.size(); ++j) {
    if (data.get_kind(j) != kNumber && data.get_kind(j) != kMissing) continue;
    const CellKind kind = row.get_kind(j - shift);
    if (kind == kEmpty && (named || ++unnamed > 1)) return false;
    const bool has_corner = row.get_kind(0) == kEmpty && data.get_kind(0) == kEmbedded;
    named = named || kind == kLabel ||
            (kind == kEmbedded && (has_corner || has_letter(row.cells[j - shift])));
  }
  return named && row.cells.size() + shift <= data.width;
}

// Whether `row` is a header although it contains numbers.
bool is_numbered_header(const CsvRow& row, Rows data, const CsvStructure& table) {
  const double first = parse_number(row.get_text(1), '.').value_or(0);
  std::size_t name_count = 0;
  bool quoted = true, above_bare_number = false, consecutive = true;
  for (std::size_t j = 0; j < row.cells.size(); ++j) {
    const bool above_number = data[0].get_kind(j) == kNumber;
    name_count += above_number && row.get_kind(j) == kLabel ? 1 : 0;
    quoted = quoted && (row.cells[j].empty() || (row.is_quoted(j) && !row.cells[j].contains(',')));
    above_bare_number = above_bare_number || (above_number && !data[0].is_quoted(j));
    consecutive =
        consecutive &&
        row.cells[j] == (j == 0 ? "" : fmt::format("{:.0f}", first + static_cast<double>(j - 1)));
  }
  const bool above_names =
      row.width > 2 && (data[0].get_kind(0) != kNumber || is_row_counter(data, 0));
  return (quoted && above_bare_number) || name_count >= (table.hints.choose_columns ? 1 : 2) ||
         (is_index_name(row.get_text(0)) && has_digit(data[0].get_text(0))) ||
         (consecutive && (first == 0 || above_names) && is_distinct(data, 0));
}

// A row without numbers may be a data row whose values are missing or malformed.
bool may_be_data(const CsvRow& row, const CsvRow& below) {
  return row.cells.empty() || row.has_kind(kMissing) ||
         (row.has_kind(kEmbedded) && (!has_letter(row.text) || row.cells[0].starts_with('"'))) ||
         (below.gap_line == 0 && row.width == below.width && below.get_kind(0) == kLabel);
}

// Returns the indices of the row of names, or rows.size(), and of the first row of data.
std::pair<std::size_t, std::size_t> find_header(Rows rows, const CsvStructure& table) {
  std::size_t start = 0;
  while (start < rows.size() && !rows[start].has_kind(kNumber)) ++start;
  if (start == rows.size()) {
    table.throw_layout_error(rows.back().line,
                             "expected a row of numbers, found " + quote_excerpt(rows.back().text),
                             "delimiter");
  }
  const Rows data = rows.subspan(start);
  const auto is_header = [&](std::size_t i) {
    return is_header_for(rows[i], data[0], find_header_offset(rows[i], data, table));
  };
  for (std::size_t i = start; i-- > 0;) {
    const bool follows_header = i > 0 && is_header(i - 1);
    if (!is_header(i) || (follows_header && rows[i].has_kind(kEmbedded))) continue;
    // Below a header of several rows, pandas writes the index's name on a row of its own.
    const CsvRow& next = rows[i + 1];
    const bool names_index = next.cells.size() == 1 && next.width > 1 && !has_digit(next.text);
    if (follows_header && i + 1 < start && names_index) return {i, i + 2};
    // Only a row that repeats a name, as a group of columns does, is surely not the header.
    if (follows_header && rows[i].gap_line == 0 &&
        rows[i - 1].cells.size() == rows[i].cells.size() &&
        (!has_repeated_cell(rows[i - 1]) || has_digit(rows[i].get_text(0).substr(0, 1)))) {
      table.throw_layout_error(
          rows[i].line, quote_excerpt(rows[i].text) + " may be the header, units or missing values",
          fmt::format("header = 2 to skip it, or skip_rows = {} if it is the header",
                      rows[i].line - 1));
    }
    return {i, i + 1};
  }
  if (data.size() > 1 && is_numbered_header(data[0], data.subspan(1), table))
    return {start, start + 1};
  while (start > 0 && may_be_data(rows[start - 1], rows[start])) --start;
  return {rows.size(), start};
}

// numpy.savetxt writes its header as a comment, with any delimiter. Line 0 if there is none.
CsvRow read_commented_header(const CsvRow& data, char delimiter) {
  CsvRow header{};
  header.line = data.comment_line;
  for (const char candidate : {delimiter, ',', ' '}) {
    if (header.line != 0) CsvReader{{}, candidate}.split_row(data.comment, header);
    if (header.cells.size() == data.cells.size() && !header.has_kind(kNumber) &&
        is_header_for(header, data, 0))
      return header;
  }
  return {};
}

bool is_data_column(CsvStructure& table, std::size_t j, std::string_view name) {
  // pandas and R's readr give these names to a column that had none.
  const bool is_unnamed = name.empty() || name.starts_with("Unnamed: ") || name == "...1";
  const bool is_leading = table.summary.used_columns.empty() && j + 1 < table.min_width;
  if (table.has_header() && is_unnamed && is_leading) return false;
  // As a coordinate of points, `row` repeats.
  const bool is_index =
      is_index_name(name) && table.min_width > 1 &&
      !(table.hints.rows_are_points && is_listed(name, "|row|") && !is_distinct(table.sample, j));
  if (!is_index && table.sample[0].get_kind(j) == kNumber) return true;
  std::map<CellKind, std::size_t> counts;
  bool is_count = table.min_width > table.hints.min_column_count;
  const bool needs_order = is_listed(name, "|row|step|");  // these also name quantities
  const std::string_view first = table.sample[0].get_text(j);
  const std::string_view prefix = first.substr(0, first.find(' ') + 1);  // "USD " of "USD 5"
  bool has_unit = !prefix.empty() && !has_digit(prefix) && !table.summary.used_columns.empty();
  double previous = -1;
  for (const CsvRow& row : table.sample) {
    has_unit = has_unit && row.get_text(j).starts_with(prefix) &&
               parse_number(row.get_text(j).substr(prefix.size()), '.');
    ++counts[row.get_kind(j)];
    const double value = parse_number(row.get_text(j), '.').value_or(0);
    is_count = is_count && value >= 0 && value == std::floor(value) &&
               (!needs_order || value > std::exchange(previous, value));
  }
  if (is_index && counts[kLabel] == 0 && !(is_count && is_distinct(table.sample, j))) {
    table.throw_layout_error(table.summary.header_line,
                             table.describe_column(j) + " may be data or an index", "columns");
  }
  if (is_index) return false;
  // Parsing such a column reports its first non-numeric cell.
  if (counts[kNumber] > 0 || has_unit || counts[kEmbedded] > counts[kLabel]) return true;
  if (counts[kLabel] == 0 && (!name.empty() || counts[kMissing] > 0)) return true;
  table.label_columns.push_back(j);
  return false;
}

// Orders columns that are named by one stem and a number, such as w2, w1, by that number.
void order_coordinates(CsvStructure& table, const std::vector<std::string>& names) {
  std::vector<std::size_t>& used = table.summary.used_columns;
  const auto is_w = [&](std::size_t j) {
    return names[j].starts_with('w') && parse_number(names[j].substr(1), '.');
  };
  const bool has_w = std::ranges::any_of(used, is_w);
  const std::string name_prefix =
      has_w ? "w" : names[used[0]].substr(0, names[used[0]].find_first_of("0123456789"));
  std::map<std::string, std::size_t> indices;
  for (const std::size_t j : used) indices[std::string(names[j])] = j;
  std::vector<std::size_t> ordered;
  for (std::size_t k = indices.contains(name_prefix + '0') ? 0 : 1;
       indices.contains(name_prefix + std::to_string(k)); ++k)
    ordered.push_back(indices[name_prefix + std::to_string(k)]);
  if (ordered.size() == used.size() ||
      (has_w && !ordered.empty() && ordered.size() == table.hints.columns)) {
    used = std::move(ordered);
    table.has_explicit_columns = has_w;
  } else if (has_w && (!is_w(used[0]) || std::ranges::count_if(used, is_w) > 1)) {
    table.throw_layout_error(table.summary.header_line, "only some columns are named w1, w2, ...",
                             "columns");
  }
}

}  // namespace

bool has_repeated_cell(const CsvRow& row) {
  return std::set(row.cells.begin(), row.cells.end()).size() < row.cells.size();
}

void find_rows(std::string_view text, CsvStructure& table) {
  const TableLayout& layout = table.layout;
  CsvReader& reader = table.body = {.rest = text, .newline = text.contains('\n') ? '\n' : '\r'};
  std::string_view skipped_line;
  while (reader.line <= layout.skip_rows.value_or(0) && !reader.rest.empty())
    skipped_line = reader.read_line();
  reader.skipped_row_count = reader.line - 1;
  reader.delimiter = layout.delimiter ? *layout.delimiter : find_delimiter(reader);
  std::vector<CsvReader> positions;
  std::vector<CsvRow> rows = read_sample(reader, positions);
  if (!rows.empty() &&
      std::ranges::none_of(rows, [](auto& row) { return row.get_kind(0) == kNumber; })) {
    reader.labelled_width = rows.back().width;
    rows = read_sample(reader, positions);
  }
  if (rows.size() <= layout.header_rows.value_or(0))
    throw_input_error("{} contains no rows of data", table.file);

  auto [names_row, start] =
      layout.header_rows ? std::pair(0UZ, *layout.header_rows) : find_header(rows, table);
  if (layout.header_rows == 1 && !rows[0].has_kind(kLabel) &&
      read_commented_header(rows[0], reader.delimiter).line != 0)
    start = 0;
  CsvRow header = names_row < start ? rows[names_row] : CsvRow{};
  if (header.line == 0 && layout.header_rows != 0)
    header = read_commented_header(rows[start], reader.delimiter);
  if (header.line == 0 && start > 0) table.title = rows[start - 1];
  table.top_row = header;
  if (header.line == 0 && !skipped_line.empty()) reader.split_row(skipped_line, table.top_row);
  table.sample.assign(rows.begin() + static_cast<std::ptrdiff_t>(start), rows.end());
  table.sample.resize(std::min(table.sample.size(), layout.row_count.value_or(rows.size())));

  std::vector<std::string>& names = table.summary.names;
  if (header.line != 0) names.resize(find_header_offset(header, table.sample, table));
  for (const std::string_view cell : header.cells) {
    names.emplace_back(cell);
    if (cell.contains('"'))
      names.back() = std::regex_replace(names.back(), std::regex(R"(["\\]")"), "\"");
  }
  table.min_width = std::max(names.size(), table.sample[0].cells.size());
  table.max_width = std::max(table.min_width, table.sample[0].width);
  if (header.line != 0) names.resize(table.max_width);
  table.summary.header_line = header.line;
  reader = positions[start];
  // For a header in a comment this wraps around, until the reader counts that comment.
  reader.skipped_row_count += start - (header.line != 0 ? 1 : 0);
}

void select_columns(CsvStructure& table) {
  const TableHints& hints = table.hints;
  std::vector<std::string> names = table.summary.names;
  names.resize(table.max_width);
  std::vector<std::size_t>& used = table.summary.used_columns =
      table.layout.find_columns(names, table.file);
  table.has_explicit_columns = !used.empty() || hints.choose_columns;
  if (hints.choose_columns) {
    if (!table.has_header() && table.layout.header_rows != 0) {
      table.throw_layout_error(
          table.sample[0].line,
          "expected a header that names each column, found " + quote_excerpt(table.sample[0].text),
          "header");
    }
    for (std::size_t j = 0; table.layout.columns.empty() && j < names.size(); ++j)
      used.push_back(j);
    const std::vector<std::size_t> candidates = std::exchange(used, {});
    std::vector<std::string> variables(candidates.size());
    std::ranges::transform(candidates, variables.begin(), [&](std::size_t j) {
      return table.has_header() ? names[j] : std::to_string(j + 1);
    });
    for (const std::size_t i : hints.choose_columns(variables)) used.push_back(candidates[i]);
  } else if (used.empty()) {
    for (std::size_t j = 0; j < names.size(); ++j) {
      if (is_data_column(table, j, names[j])) used.push_back(j);
    }
    if (used.empty())
      table.throw_layout_error(table.sample[0].line, "every column is a label or an index",
                               "columns");
    const bool has_extra_column =
        hints.columns != 0 && used.size() == hints.columns + 1 && names[used[0]] != "w1";
    if (table.has_header() && has_extra_column && table.sample.size() >= 3 &&
        is_row_counter(table.sample, used[0]))
      used.erase(used.begin());
    if (table.has_header() && hints.columns_are_coordinates) order_coordinates(table, names);
  }
  const std::set<std::size_t> selected(used.begin(), used.end());
  for (std::size_t j = 0; j < (table.has_header() ? table.min_width : table.max_width); ++j) {
    if (!selected.contains(j)) table.summary.skipped_columns.push_back(j);
  }
}

}  // namespace ftpl
