// The files of one rendered figure, and the interface of a renderer other than gnuplot.
#pragma once

#include <functional>
#include <string>

namespace ftpl {

struct Plot;

struct FigureImages {
  std::string svg;
  std::string pdf;
};

// May throw std::exception or Cancelled.
using FigureRenderer = std::function<FigureImages(const Plot&)>;

}  // namespace ftpl
