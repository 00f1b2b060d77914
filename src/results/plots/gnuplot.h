// Runs gnuplot as a child process, without a shell, in a temporary directory.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/plots/figure_renderer.h"
#include "results/plots/plot.h"

namespace ftpl {

enum class FigureFormats { kSvg, kSvgAndPdf };

// Returns one output per plot, or none if gnuplot is not on the PATH. One process renders all
// plots, because start-up dominates the time. Throws std::runtime_error with gnuplot's message if
// it fails or leaves a file incomplete. May throw Cancelled.
std::vector<FigureImages> run_gnuplot(std::span<const Plot> plots, FigureFormats formats);

}  // namespace ftpl
