// The description of one figure: axes, layers of primitives in data coordinates, and the tidy data
// behind them. The renderers, gnuplot_script.cpp and Python's _figure.py, know no particular
// figure.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "numeric/interval.h"
#include "results/result.h"

namespace ftpl {

// Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
inline constexpr const char* kPalette[] = {"#0072B2", "#D55E00", "#009E73",
                                           "#CC79A7", "#E69F00", "#56B4E9"};
inline constexpr const char* kInkColor = "#222222";

struct PlotText {
  std::string text = {};
  // Whether _{...} and ^{...} are subscripts and superscripts. It is false for a user's text.
  bool has_scripts = false;
};

struct PlotAxis {
  struct Category {
    double position = 0;
    PlotText label;
  };

  std::string label = {};   // may have scripts
  Interval range = {0, 1};  // from left to right, or from bottom to top; it may descend
  bool is_logarithmic = false;
  bool is_integer = false;                // restricts the ticks to integers
  std::vector<Category> categories = {};  // if any, they replace the ticks
};

struct PlotPath {
  std::vector<double> x = {};
  std::vector<double> y = {};
  double value = 0;  // its position on Plot::color_scale

  void add(double vertex_x, double vertex_y) {
    x.push_back(vertex_x);
    y.push_back(vertex_y);
  }
};

inline PlotPath make_rectangle(Interval x, Interval y, double value = 0) {
  return {{x.lower, x.upper, x.upper, x.lower}, {y.lower, y.lower, y.upper, y.upper}, value};
}

// Paths in one style. Lengths are in points. A layer without paths is only an entry of the legend.
struct PlotLayer {
  enum class Kind { kCurves, kArrows, kPolygons };  // an arrow is a path of two vertices

  Kind kind = Kind::kCurves;
  PlotText label = {};              // the legend omits a layer without one
  std::string color = kInkColor;    // if empty, each polygon takes its colour from the colour scale
  double opacity = 1;               // of polygons
  double line_width = 1;            // 0 draws only the markers
  std::vector<double> dashes = {};  // lengths of dashes and gaps, in line widths
  // At each vertex: o circle, s square, D diamond, ^ and v triangles, p pentagon, x and + crosses.
  std::string marker = {};
  bool is_marker_open = false;
  double marker_size = 3;
  std::vector<PlotPath> paths = {};
};

struct PlotAnnotation {
  double x = 0;
  double y = 0;
  std::string text;                  // displayed verbatim
  std::string alignment = "center";  // or "left"
  bool is_small = false;
};

struct PlotColorScale {
  std::vector<std::string> colors = {};  // evenly spaced over `range`
  Interval range = {0, 1};
  std::string label = {};  // may have scripts; without one, no colour bar is drawn
};

struct Plot {
  std::string name = {};  // the stem of the file names
  std::string title = {};
  std::string caption = {};
  std::string note = {};  // displayed verbatim above the frame
  PlotAxis x = {};
  PlotAxis y = {};
  double frame_height = 126;  // in points, in a figure that is 3.4 inches wide
  bool is_square = false;     // overrides frame_height
  bool has_grid = false;
  PlotColorScale color_scale = {};
  std::vector<PlotLayer> layers = {};  // from back to front, which is also the legend's order
  std::vector<PlotAnnotation> annotations = {};
  // What the figure shows, with one observation per row.
  std::vector<std::string> columns = {};
  Json rows = Json::array();
};

// Every member of `plot` under its own name, for the renderer in Python.
Json describe_plot(const Plot& plot);

// Truncates `text`, which must be valid UTF-8, to `max_length` code points, including the ellipsis.
std::string truncate_with_ellipsis(std::string_view text, std::size_t max_length);
// Truncates a user's `text` likewise, and replaces its control characters with spaces.
std::string make_plot_label(std::string_view text, std::size_t max_length = 48);

}  // namespace ftpl
