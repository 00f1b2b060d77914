#include "io/csv/csv_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "base/regex.h"

namespace ftpl {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

bool consume_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string_view trim_blanks(std::string_view text) {
  while (!text.empty() && (is_blank(text.front()) || text.starts_with("\u00A0")))
    text.remove_prefix(is_blank(text.front()) ? 1 : 2);
  while (!text.empty() && (is_blank(text.back()) || text.ends_with("\u00A0")))
    text.remove_suffix(is_blank(text.back()) ? 1 : 2);
  return text;
}

std::optional<double> parse_c_locale_number(std::string_view text) {
  if (text.size() == 1 && is_digit(text[0])) return text[0] - '0';
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  if (error == std::errc()) return value;
  // from_chars reports underflow and overflow alike. Under 300 digits, the exponent decides.
  return text.size() < 300 && (text.contains("e-") || text.contains("E-")) ? 0 : HUGE_VAL;
}

bool is_comment(std::string_view text, const CsvReader& reader) {
  if (!text.starts_with('#') && !text.starts_with('%')) return false;
  if (text.size() < 3) return true;
  CsvRow row;
  reader.split_row(text, row);
  // Among labelled rows, "% growth,0.2,0.3" has the form of a row, and "# 2,0.2,0.3" does not.
  if (is_blank(text[1])) {
    return !reader.has_read_row || reader.delimiter == ' ' || is_digit(text[2]) ||
           row.width != reader.labelled_width || !row.has_kind(CellKind::kNumber, 1);
  }
  // Spreadsheets write #N/A, #DIV/0! or ##### in place of a value.
  if (!row.has_kind(CellKind::kNumber, 1))
    return !text.starts_with("#N/A") &&
           (!text.ends_with('!') || row.get_kind(0) != CellKind::kMissing);
  return reader.labelled_width == 0 &&
         (row.cells[0].size() < 3 || row.get_kind(0) != CellKind::kMissing);
}

std::optional<double> parse_localized_number(std::string_view cell, char decimal_mark) {
  thread_local std::string normalized;
  const auto consume_digits = [&] {
    const std::string_view digits(cell.begin(), std::ranges::find_if_not(cell, is_digit));
    normalized += digits;
    cell.remove_prefix(digits.size());
    return digits.size();
  };
  normalized = consume_prefix(cell, "-") || consume_prefix(cell, "\u2212") ? "-" : "";
  if (normalized.empty()) consume_prefix(cell, "+");
  const bool has_leading_zero = cell.starts_with('0');
  const std::size_t leading = consume_digits();
  for (const char* separator :
       {decimal_mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"}) {
    while (!has_leading_zero && leading > 0 && leading <= 3 && consume_prefix(cell, separator)) {
      if (consume_digits() != 3) return std::nullopt;
    }
  }
  if (consume_prefix(cell, {&decimal_mark, 1})) {
    normalized += '.';
    if ((consume_digits() == 0 || leading == 0) && decimal_mark == ',') return std::nullopt;
  }
  // Fortran writes its exponents with a D.
  if (!cell.empty() && !std::string_view("eEdD").contains(cell[0])) return std::nullopt;
  if (!cell.empty()) (normalized += 'e') += cell.substr(1);
  return parse_c_locale_number(normalized);
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const auto value = parse_c_locale_number(cell)) return value;
  }
  return parse_localized_number(cell, decimal_mark);
}

std::optional<double> parse_boolean(std::string_view cell) {
  if (cell == "True" || cell == "TRUE" || cell == "true") return 1;
  if (cell == "False" || cell == "FALSE" || cell == "false") return 0;
  return std::nullopt;
}

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }

bool is_listed(std::string_view cell, std::string_view words) {
  std::string word = '|' + std::string(cell) + '|';
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | ' ') : c;
  return words.contains(word);
}

CellKind CsvRow::get_kind(std::size_t j) const {
  using enum CellKind;
  std::string_view cell = get_text(j);
  if (cell.empty()) return kEmpty;
  auto value = parse_number(cell, cell.contains(',') ? ',' : '.');
  if (!value) value = parse_number(cell, cell.contains(',') ? '.' : ',');
  if (value || parse_boolean(cell)) return std::isfinite(value.value_or(0)) ? kNumber : kMissing;
  static const std::regex kMissingPattern(
      R"(<?N/?A>?|n/?a|null|NULL|None|#[A-Z/0]{3,}[!?]?|\+[Ii]nf|[!-/:-@\[-`{-~]+)");
  static const std::regex kLabelPattern(
      R"((?!\xEF\xBC)\D*|)"  // no digit, nor a full-width one
      R"((?!.*[(\[=$]-?\d)\D*[A-Za-z#\xC3-\xE1\xE3-\xED][^\d.]*\d+(?![\d.,]).*|)"  // s1, day 2, #3,
                                                                                   // Jan 2024
      R"(\d+[-:_]\w.*|\d+[./] ?\d+[./].*|\d{4}/\d+|\d+/\d{4}|)"  // 50-54, 9:30, 31.01.2024
      R"(\d+\.? ?[A-Za-z]+[ ,.]*\d.*|\d+(st|nd|rd|th))");        // 31 Jan 2024, 2024Q1, 1st
  cell = cell.substr(0, 40);  // std::regex recurses for each character
  if (std::regex_match(cell.begin(), cell.end(), kMissingPattern)) return kMissing;
  return std::regex_match(cell.begin(), cell.end(), kLabelPattern) ? kLabel : kEmbedded;
}

bool CsvRow::has_kind(CellKind kind, std::size_t first_column) const {
  while (first_column < cells.size() && get_kind(first_column) != kind) ++first_column;
  return first_column < cells.size();
}

bool CsvRow::is_quoted(std::size_t j) const {
  return cells[j].begin() != text.begin() && cells[j].begin()[-1] == '"';
}

void CsvReader::split_row(std::string_view text, CsvRow& row) const {
  const auto is_separator = [&](char c) {
    return c == delimiter || c == newline || (delimiter == ' ' && is_blank(c));
  };
  const auto skip_padding = [&](const char* cursor) {
    while (cursor != text.end() && is_blank(*cursor) && *cursor != newline &&
           (*cursor != delimiter || *cursor == ' '))
      ++cursor;
    return cursor;
  };
  const auto ends_cell = [&](const char* cursor) {
    return skip_padding(cursor) == text.end() || is_separator(*skip_padding(cursor)) ||
           is_separator(*cursor);
  };
  const bool uses_memchr = delimiter != ' ' && !text.contains(newline);
  row.cells.clear();
  const char* cursor = text.begin();
  do {
    const char* start = cursor = skip_padding(row.cells.empty() ? cursor : cursor + 1);
    const bool quoted = cursor != text.end() && *cursor == '"';
    // R escapes a quote as \" and RFC 4180 as "". The last quote of "C:\" closes its cell.
    for (bool escaped = false; quoted && ++cursor != text.end();) {
      if (*cursor != '"') continue;
      const bool is_escape = cursor[-1] == '\\' && (escaped || !ends_cell(cursor + 1));
      escaped = escaped != is_escape;
      if (!is_escape && (cursor + 1 == text.end() || cursor[1] != '"')) break;
      if (!is_escape) ++cursor;
    }
    if (quoted && (cursor == text.end() || !ends_cell(cursor + 1))) {
      cursor = std::ranges::find(text, newline);
      row.cells.assign(1, trim_blanks({text.begin(), cursor}));
      break;
    }
    const char* quote = cursor;
    cursor = uses_memchr ? std::find(cursor, text.end(), delimiter)
                         : std::find_if(cursor, text.end(), is_separator);
    row.cells.push_back(trim_blanks({quoted ? start + 1 : start, quoted ? quote : cursor}));
  } while (cursor != text.end() && *cursor != newline);
  row.text = {text.begin(), cursor};
  row.width = row.cells.size() - (delimiter == ' ' && row.cells.back().empty() ? 1 : 0);
  while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
}

std::string_view CsvReader::read_line() {
  const std::string_view text = rest.substr(0, rest.find(newline));
  rest.remove_prefix(std::min(text.size() + 1, rest.size()));
  ++line;
  return text;
}

bool CsvReader::read_row(CsvRow& row, bool split) {
  row.comment_line = row.gap_line = 0;
  while (!rest.empty()) {
    const std::string_view remaining = rest;
    row.line = line;
    const std::string_view raw = read_line();
    const std::string_view text = trim_blanks(raw);
    // A lone "" is how pandas writes a missing value in a single column.
    if (text.find_first_not_of(" \t,;|\"\x1A") == std::string_view::npos && text != "\"\"") {
      if (row.gap_line == 0 || raw.contains(delimiter))
        std::tie(row.gap, row.gap_line) = std::pair(raw, row.line);
      skipped_row_count += !text.empty() || (delimiter == '\t' && raw.contains('\t')) ? 1 : 0;
    } else if (is_comment(text, *this)) {
      std::tie(row.comment, row.comment_line) = std::pair(text.substr(1), row.line);
      ++skipped_row_count;
    } else if (text.contains('"')) {
      split_row(remaining, row);
      for (auto extra_line_count = std::ranges::count(row.text, newline); extra_line_count > 0;
           --extra_line_count)
        read_line();
      return has_read_row = true;
    } else {
      if (split) split_row(raw.contains('#') ? raw.substr(0, raw.find(" # ")) : raw, row);
      return has_read_row = true;
    }
  }
  return false;
}

}  // namespace ftpl
