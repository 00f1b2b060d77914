// Converts text to LaTeX that prints it, with any engine and without packages.
#pragma once

#include <cmath>
#include <string>
#include <string_view>

namespace ftpl {

// Widths are in em, and approximate those of Computer Modern from above.
struct LatexText {
  std::string source = {};
  double width = 0;
  double word_width = 0;  // of the widest part without a space
};

// `text` must be valid UTF-8. The result contains no active character, ligature of punctuation or
// leading `[` or `*`. A character that LaTeX's default fonts lack prints as [U+4E2D]. A word wider
// than `line_width` gets break points.
LatexText escape_latex(std::string_view text, double line_width = HUGE_VAL);

// Converts a number as printf's %g writes it, or "inf" or "-inf", to the source of math mode.
LatexText convert_number_to_latex(std::string_view number);

}  // namespace ftpl
