// Renders report.html: a self-contained page without scripts or external resources, with the
// verdicts first.
#pragma once

#include <span>
#include <string>

#include "results/result.h"

namespace ftpl {

struct PageFigure {
  std::string name;
  std::string title;
  std::string caption;
  std::string svg;
};

// `notices` explain missing figures.
std::string render_report_page(const Json& result, std::span<const PageFigure> figures,
                               std::span<const std::string> notices);

}  // namespace ftpl
