// A chart of interval estimates and bounds against one variable, which most figures use.
#pragma once

#include <string>
#include <vector>

#include "numeric/interval.h"
#include "results/plots/plot.h"

namespace ftpl {

struct Series {
  struct Point {
    double x = 0;
    Estimate y;
  };

  std::string label;  // displayed verbatim
  std::vector<Point> points = {};
  bool is_bound = false;
  bool is_trivial = false;  // the bound that holds for every learner, drawn as a thin grey line

  void add(double x, double y) { points.push_back({x, {y, y, y}}); }
  double magnitude() const;  // the maximum absolute value of an interval bound
  // Whether a lower bound is negative by more than rounding error.
  bool has_negative_values() const;
};

struct Chart {
  // The number of distinct colours in the palette.
  static constexpr std::size_t kMaxEstimateSeries = 6;

  std::string title;
  std::string caption;
  std::string x_label;  // both axis labels may have scripts
  std::string y_label;
  std::string x_column = "x";  // the name of x in Plot::columns
  std::string note = {};       // displayed verbatim above the frame
  bool log_x = true;
  bool log_y = true;           // ignored if a value is negative, or none is positive
  bool integer_x = true;       // restricts the ticks of x to integers
  bool connect_points = true;  // lines and bands if true, points and error bars if false
  std::vector<Series> series = {};
};

// On a logarithmic axis, an interval that includes 0 is drawn as a downward arrow from its upper
// bound, and interrupts the line and the band.
Plot make_chart_plot(Chart chart);

}  // namespace ftpl
