// Translates a Plot to the input of gnuplot.
#pragma once

#include <string>

#include "results/plots/plot.h"

namespace ftpl {

// The script reads NAME.dat, and writes NAME.svg and NAME.pdf.
std::string make_gnuplot_script(const Plot& plot);
// The contents of NAME.dat: a block for each layer that has paths.
std::string make_gnuplot_data(const Plot& plot);

}  // namespace ftpl
