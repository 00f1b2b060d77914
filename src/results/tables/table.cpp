#include "results/tables/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <sstream>

namespace ftpl {
namespace {

constexpr std::size_t kLineWidth = 100;

// The C library, unlike fmt, converts in the current rounding direction.
std::string format_with_rounding_mode(double value, int digits, int rounding_mode) {
  std::array<char, 40> text{};
  const int previous_mode = std::fegetround();
  std::fesetround(rounding_mode);
  const int length = std::snprintf(text.data(), text.size(), "%.*g", digits, value);
  std::fesetround(previous_mode);
  return {text.data(), static_cast<std::size_t>(length)};
}

// Wraps at kLineWidth. Continuation lines are indented by max(prefix.size(), 2).
std::string wrap_paragraph(const std::string& prefix, const std::string& paragraph) {
  const std::string indent(std::max<std::size_t>(prefix.size(), 2), ' ');
  std::string text;
  std::string line = prefix;
  bool is_first_word = true;
  std::istringstream words(replace_control_characters(paragraph));
  for (std::string word; words >> word; is_first_word = false) {
    if (!is_first_word && line.size() + 1 + word.size() > kLineWidth) {
      text += line + '\n';
      line = indent + word;
    } else {
      line += (is_first_word ? "" : " ") + word;
    }
  }
  return text + line + '\n';
}

// A note without a final period ends in a command, a path or a formula. It is not wrapped, so that
// it can be copied.
std::string format_note(const std::string& note) {
  return note.ends_with('.') ? wrap_paragraph("", note) : replace_control_characters(note) + '\n';
}

std::string format_stacked_rows(const Table& table) {
  std::string text;
  for (const std::vector<TableCell>& row : table.rows) {
    text += '\n' + replace_control_characters(row.front().text) + '\n';
    for (std::size_t c = 1; c < row.size(); ++c) {
      text += wrap_paragraph(fmt::format("  {:<11}", table.columns[c]), row[c].text);
    }
  }
  return text;
}

std::string format_aligned_rows(const Table& table) {
  std::vector<std::string> lines(table.rows.size() + 1);
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    std::size_t width = table.columns[c].size();
    bool is_numeric = false;
    for (const std::vector<TableCell>& row : table.rows) {
      width = std::max(width, row[c].text.size());
      is_numeric |= row[c].number.has_value();
    }
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::string cell =
          replace_control_characters(i == 0 ? table.columns[c] : table.rows[i - 1][c].text);
      lines[i] +=
          is_numeric ? fmt::format("  {:>{}}", cell, width) : fmt::format("  {:<{}}", cell, width);
    }
  }
  std::string text;
  for (const std::string& line : lines)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

}  // namespace

std::string replace_control_characters(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return text;
}

void Table::drop_empty_columns() {
  for (auto c = std::ssize(columns) - 1; c >= 0; --c) {
    if (std::ranges::any_of(rows, [&](const auto& row) { return !row[c].text.empty(); })) continue;
    columns.erase(columns.begin() + c);
    for (std::vector<TableCell>& row : rows) row.erase(row.begin() + c);
  }
}

TableCell make_number_cell(double value, int digits) {
  if (std::isnan(value)) return {"-"};
  return {fmt::format("{:.{}g}", value, digits), value};
}

TableCell make_count_cell(double count) { return {fmt::format("{:.0f}", count), count}; }

std::string format_rounded_up(double value, int digits) {
  return format_with_rounding_mode(value, digits, FE_UPWARD);
}

std::string format_rounded_down(double value, int digits) {
  return format_with_rounding_mode(value, digits, FE_DOWNWARD);
}

int choose_digit_count(const Estimate& value, int max_digits) {
  const double magnitude = std::max(std::abs(value.lower), std::abs(value.upper));
  if (!std::isfinite(magnitude) || magnitude == 0) return 3;
  const double certain_digits =
      std::floor(std::log10(magnitude)) - std::floor(std::log10(value.interval().width()));
  return static_cast<int>(std::clamp(certain_digits + 2, 3.0, static_cast<double>(max_digits)));
}

IntervalCells make_interval_cells(const Estimate& value, int max_digits) {
  const int digits = choose_digit_count(value, max_digits);
  return {make_number_cell(value.estimate, digits),
          {format_rounded_down(value.lower, digits), value.lower},
          {format_rounded_up(value.upper, digits), value.upper}};
}

std::string format_estimate_with_interval(const Estimate& value) {
  const IntervalCells cells = make_interval_cells(value);
  return fmt::format("{} [{}, {}]", cells.estimate.text, cells.lower.text, cells.upper.text);
}

TableCell format_estimate(const Estimate& value, int digits) {
  const double resolution = std::pow(10.0, -digits) * std::abs(value.estimate);
  if (value.interval().width() <= resolution) return make_number_cell(value.estimate, digits);
  return {format_estimate_with_interval(value), value.estimate};
}

std::string format_tables(std::span<const Table> tables) {
  std::string text;
  for (const Table& table : tables) {
    if (!text.empty()) text += '\n';
    if (!table.title.empty()) text += replace_control_characters(table.title) + '\n';
    if (!table.rows.empty())
      text += table.stacked ? format_stacked_rows(table) : format_aligned_rows(table);
    for (const std::string& note : table.notes) text += format_note(note);
  }
  return text;
}

}  // namespace ftpl
