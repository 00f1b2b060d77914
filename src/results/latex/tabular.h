// Lays out cells as booktabs tabulars that fit a page of LaTeX's class `article`.
#pragma once

#include <string>
#include <vector>

#include "results/latex/latex_text.h"

namespace ftpl {

// Either `text`, which the layout escapes and may wrap anywhere, or finished `latex`.
struct TabularCell {
  std::string text = {};
  LatexText latex = {};

  bool empty() const { return text.empty() && latex.source.empty(); }
};

struct TabularColumn {
  TabularCell header;
  std::vector<TabularCell> cells = {};  // as many in every column
  bool is_right_aligned = false;
};

// Omits the empty columns, and prints other empty cells as a dash. To fit the width, it reduces the
// font size and then wraps cells. Rows beyond a page's height continue in another tabular. Each of
// `notes` is LaTeX source, and becomes a paragraph below the last tabular.
std::string format_tabular(std::vector<TabularColumn> columns,
                           const std::vector<std::string>& notes);

}  // namespace ftpl
