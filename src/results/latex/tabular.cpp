#include "results/latex/tabular.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ftpl {
namespace {

enum class Wrapping { kNone, kText, kTextAndIntervals };

// The page is the least text block of `article` over its options 10pt, 11pt and 12pt.
struct TabularLayout {
  const char* font_command;
  double page_width;  // in em
  int page_line_count;
  Wrapping wrapping;
};

// In order of preference.
constexpr auto kTabularLayouts =
    std::to_array<TabularLayout>({{"", 32.5, 34, Wrapping::kNone},
                                  {R"(\small)", 35, 36, Wrapping::kNone},
                                  {R"(\footnotesize)", 38.5, 42, Wrapping::kText},
                                  {R"(\scriptsize)", 42, 52, Wrapping::kText},
                                  {R"(\scriptsize)", 42, 52, Wrapping::kTextAndIntervals},
                                  {R"(\tiny)", 48.5, 70, Wrapping::kTextAndIntervals}});
constexpr double kColumnSeparation = 0.4;    // in em, on each side of a column
constexpr double kMaxUnbrokenWordWidth = 7;  // a wider word may be broken

LatexText get_cell_latex(const TabularCell& cell, double line_width = HUGE_VAL) {
  if (cell.empty()) return {"--", 0.5, 0.5};
  return cell.text.empty() ? cell.latex : escape_latex(cell.text, line_width);
}

struct ColumnWidths {
  double least = 0;  // with every cell wrapped that may be
  double body = 0;   // with only the header wrapped
  double full = 0;
};

ColumnWidths measure_column(const TabularColumn& column, Wrapping wrapping) {
  ColumnWidths widths;
  const auto include = [&](const TabularCell& cell) {
    const LatexText latex = get_cell_latex(cell);
    double least = wrapping == Wrapping::kTextAndIntervals ? latex.word_width : latex.width;
    if (!cell.text.empty() && wrapping != Wrapping::kNone)
      least = std::min(latex.word_width, kMaxUnbrokenWordWidth);
    widths.least = std::max(widths.least, least);
    widths.full = std::max(widths.full, latex.width);
  };
  for (const TabularCell& cell : column.cells) include(cell);
  widths.body = widths.full;
  include(column.header);
  widths.body = std::max(widths.body, widths.least);
  return widths;
}

// Sets `widths` to sum to at most `total`, by wrapping first the headers and then the widest
// columns. If that is impossible, it sets the least widths and returns false.
bool distribute_widths(const std::vector<ColumnWidths>& columns, double total,
                       std::vector<double>& widths) {
  widths.resize(columns.size());
  const auto try_widths = [&](double ColumnWidths::* preferred, double limit) {
    for (std::size_t c = 0; c < columns.size(); ++c)
      widths[c] = std::max(columns[c].least, std::min(columns[c].*preferred, limit));
    return std::ranges::fold_left(widths, 0.0, std::plus()) <= total;
  };
  if (try_widths(&ColumnWidths::full, HUGE_VAL)) return true;
  for (int tenths = static_cast<int>(10 * total); tenths >= 0; --tenths) {
    if (try_widths(&ColumnWidths::body, 0.1 * tenths)) return true;
  }
  return false;
}

struct TabularRow {
  std::string source;
  int line_count = 1;
};

// `row` is an index into the cells, or -1 for the header.
TabularRow format_tabular_row(const std::vector<TabularColumn>& columns,
                              const std::vector<double>& widths, std::ptrdiff_t row) {
  TabularRow formatted;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const LatexText cell =
        get_cell_latex(row < 0 ? columns[c].header : columns[c].cells[row], widths[c]);
    if (c > 0) formatted.source += " & ";
    if (cell.width <= widths[c]) {
      formatted.source += cell.source;
      continue;
    }
    formatted.source +=
        fmt::format(R"(\parbox[{}]{{{:.2f}em}}{{\ragged{}\strut {}\strut}})", row < 0 ? 'b' : 't',
                    widths[c], columns[c].is_right_aligned ? "left" : "right", cell.source);
    formatted.line_count =
        std::max(formatted.line_count, static_cast<int>(std::ceil(1.1 * cell.width / widths[c])));
  }
  formatted.source += " \\\\\n";
  return formatted;
}

}  // namespace

std::string format_tabular(std::vector<TabularColumn> columns,
                           const std::vector<std::string>& notes) {
  std::erase_if(columns, [](const TabularColumn& column) {
    return std::ranges::all_of(column.cells, &TabularCell::empty);
  });
  if (columns.empty()) return "";
  std::string alignments;
  for (const TabularColumn& column : columns) alignments += column.is_right_aligned ? 'r' : 'l';
  const double separation = 2 * kColumnSeparation * static_cast<double>(columns.size());
  TabularLayout layout = kTabularLayouts.front();
  std::vector<double> widths;
  for (const TabularLayout& candidate : kTabularLayouts) {
    layout = candidate;
    std::vector<ColumnWidths> measured(columns.size());
    for (std::size_t c = 0; c < columns.size(); ++c)
      measured[c] = measure_column(columns[c], layout.wrapping);
    if (distribute_widths(measured, layout.page_width - separation, widths)) break;
  }

  const TabularRow header = format_tabular_row(columns, widths, -1);
  const std::string opening = fmt::format(
      "\\noindent\\begin{{tabular}}{{{}}}\n\\toprule\n{}\\midrule\n", alignments, header.source);
  const std::string closing = "\\bottomrule\n\\end{tabular}";
  std::string text = fmt::format("\\begingroup{}\\setlength{{\\tabcolsep}}{{{}em}}%\n{}",
                                 layout.font_command, kColumnSeparation, opening);
  int line_count = header.line_count;
  for (std::ptrdiff_t row = 0; row < std::ssize(columns.front().cells); ++row) {
    const TabularRow formatted = format_tabular_row(columns, widths, row);
    if (row > 0 && line_count + formatted.line_count > layout.page_line_count) {
      text.append(closing).append("\\par\\medskip\n").append(opening);
      line_count = header.line_count;
    }
    text += formatted.source;
    line_count += formatted.line_count;
  }
  text += closing;
  for (const std::string& note : notes) text += "\\par\\smallskip\n\\noindent " + note;
  return text + (notes.empty() ? "" : "\\par") + "\\endgroup\n";
}

}  // namespace ftpl
