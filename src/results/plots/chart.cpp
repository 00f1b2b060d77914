#include "results/plots/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace ftpl {
namespace {

constexpr std::size_t kMaxBoundSeries = 6;
constexpr double kMinLogAxisRatio = 1e-12;  // relative to the axis maximum

struct Extent {
  double minimum = HUGE_VAL;
  double maximum = -HUGE_VAL;

  void include(double value) {
    if (!std::isfinite(value)) return;
    minimum = std::min(minimum, value);
    maximum = std::max(maximum, value);
  }
  bool empty() const { return minimum > maximum; }
};

PlotAxis make_padded_axis(Extent extent, bool logarithmic, double padding_fraction) {
  if (extent.empty()) return {};
  if (logarithmic) {
    const double factor = std::max(std::pow(extent.maximum / extent.minimum, padding_fraction),
                                   1 + 4 * padding_fraction);
    return {.range = {extent.minimum / factor, extent.maximum * factor}, .is_logarithmic = true};
  }
  const double width = extent.maximum - extent.minimum;
  const double margin =
      width > 0 ? padding_fraction * width : std::max(std::abs(extent.maximum) / 2, 0.5);
  return {.range = {extent.minimum - margin, extent.maximum + margin}};
}

PlotAxis make_x_axis(const Chart& chart) {
  Extent extent;
  for (const Series& series : chart.series) {
    for (const Series::Point& point : series.points) extent.include(point.x);
  }
  if (chart.integer_x && !chart.connect_points) {
    extent.include(extent.minimum - 0.4);
    extent.include(extent.maximum + 0.4);
  }
  return make_padded_axis(
      extent, chart.log_x && extent.minimum > 0 && extent.maximum >= 8 * extent.minimum, 0.04);
}

PlotAxis make_y_axis(const Chart& chart) {
  Extent full_extent;
  bool has_negative = false;
  bool reaches_zero = false;
  bool some_estimate_positive = false;
  for (const Series& series : chart.series) {
    has_negative |= series.has_negative_values();
    for (const auto& [x, y] : series.points) {
      for (const double value : {y.lower, y.estimate, y.upper}) {
        full_extent.include(value);
      }
      some_estimate_positive |= !series.is_bound && y.upper > 0;
    }
  }
  // Exclude values that are 0 up to rounding error from the logarithmic range.
  Extent positive;
  for (const Series& series : chart.series) {
    for (const auto& [x, y] : series.points) {
      for (const double value : {y.lower, y.estimate, y.upper}) {
        if (value > kMinLogAxisRatio * full_extent.maximum) {
          positive.include(value);
        } else {
          reaches_zero = true;
        }
      }
    }
  }
  if (!chart.log_y || has_negative || !some_estimate_positive || positive.empty() ||
      (!reaches_zero && positive.maximum < 8 * positive.minimum)) {
    full_extent.include(0);
    return make_padded_axis(full_extent, false, 0.05);
  }
  PlotAxis axis = make_padded_axis(positive, true, 0.05);
  if (reaches_zero)
    axis.range.lower /= std::max(5.0, std::pow(positive.maximum / positive.minimum, 0.1));
  return axis;
}

// Turns the series of a chart into layers.
class ChartPainter {
 public:
  ChartPainter(const Chart& chart, Plot& plot) : plot_(plot), y_(plot.y.range) {
    for (const Series& series : chart.series)
      max_point_count_ = std::max(max_point_count_, series.points.size());
    is_connected_ = chart.connect_points && max_point_count_ > 1;
    edge_ = plot.y.is_logarithmic ? y_.lower * std::pow(y_.upper / y_.lower, 0.015) : y_.lower;
  }

  void add_estimate(const Series& series, std::size_t index) {
    static constexpr std::array kMarkers = {"o", "s", "D", "^", "p", "v"};
    PlotLayer curve = make_series_layer(series, index);
    curve.marker = kMarkers.at(index);
    PlotLayer band{.kind = PlotLayer::Kind::kPolygons, .color = curve.color, .opacity = 0.25};
    PlotLayer bars{.color = curve.color, .line_width = 0.7};
    PlotLayer arrows = make_arrow_layer(curve.color);
    PlotLayer zeros = make_zero_layer(curve.color);
    bool continues = false;  // whether the previous interval is within the axis
    for (const auto& [x, y] : series.points) {
      const double upper = std::min(y.upper, y_.upper);
      const bool is_within = y.lower > y_.lower;
      if (y.estimate > y_.lower) {
        if (!continues || !is_within || curve.paths.empty()) curve.paths.emplace_back();
        curve.paths.back().add(x, y.estimate);
      }
      if (is_within) {
        // The outline grows at both ends: backward along the upper ends, forward along the lower.
        PlotPath& outline = continues ? band.paths.back() : band.paths.emplace_back();
        outline.x.insert(outline.x.begin(), x);
        outline.y.insert(outline.y.begin(), upper);
        outline.add(x, y.lower);
        bars.paths.push_back({{x, x}, {y.lower, upper}});
      } else if (upper > y_.lower) {
        arrows.paths.push_back({{x, x}, {upper, edge_}});
      } else {
        zeros.paths.push_back({{x}, {edge_}});
      }
      continues = is_within;
    }
    has_arrows_ |= !arrows.paths.empty();
    has_zeros_ |= !zeros.paths.empty();
    if (is_connected_) plot_.layers.push_back(std::move(band));
    if (!is_connected_ || max_point_count_ <= kMaxSparsePoints)
      plot_.layers.push_back(std::move(bars));
    plot_.layers.insert(plot_.layers.end(), {curve, arrows, zeros});
  }

  // `index` counts all series, and `bound_index` only the bounds.
  void add_bound(const Series& series, std::size_t index, std::size_t bound_index) {
    static constexpr std::array kMarkers = {"s", "D", "^", "x", "+", "p"};
    static const std::vector<std::vector<double>> dashes = {
        {4, 2}, {1, 1.5}, {5, 1.5, 1, 1.5}, {8, 2}, {6, 1.5, 1, 1.5, 1, 1.5}, {1, 3}};
    PlotLayer curve = make_series_layer(series, index);
    if (series.is_trivial) {
      curve.color = "#777777";
      curve.line_width = 0.6;
    } else if (is_connected_) {
      curve.dashes = dashes.at(bound_index);
    } else {
      curve.marker = kMarkers.at(bound_index);
      curve.is_marker_open = true;
      curve.marker_size *= 1.3;
    }
    bool continues = false;
    for (const auto& [x, y] : series.points) {
      const bool is_within = y_.contains(y.estimate);
      if (is_within) {
        PlotPath& path = continues ? curve.paths.back() : curve.paths.emplace_back();
        const bool is_step = series.is_trivial && !is_connected_;
        if (is_step) path.add(x - 0.4, y.estimate);
        path.add(is_step ? x + 0.4 : x, y.estimate);
      }
      continues = is_within;
    }
    plot_.layers.push_back(std::move(curve));
  }

  // Adds the arrows and the triangles to the legend and the caption.
  void explain_marks() {
    if (has_arrows_) {
      plot_.layers.emplace_back(make_arrow_layer(kInkColor)).label = {"interval reaches 0"};
      plot_.caption += " An arrow is an interval that reaches 0, or below the axis.";
    }
    if (has_zeros_) {
      plot_.layers.emplace_back(make_zero_layer(kInkColor)).label = {"0, or below the axis"};
      plot_.caption += " A triangle on the lower edge is 0, or lies below the axis.";
    }
  }

 private:
  static constexpr std::size_t kMaxSparsePoints = 40;

  static PlotLayer make_arrow_layer(const std::string& color) {
    return {.kind = PlotLayer::Kind::kArrows, .color = color, .line_width = 0.7};
  }

  static PlotLayer make_zero_layer(const std::string& color) {
    return {
        .color = color, .line_width = 0, .marker = "v", .is_marker_open = true, .marker_size = 4};
  }

  PlotLayer make_series_layer(const Series& series, std::size_t index) const {
    return {.label = {make_plot_label(series.label)},
            .color = kPalette[index % std::size(kPalette)],
            .line_width = is_connected_ ? 1.0 : 0.0,
            .marker_size = max_point_count_ > 200                ? 1
                           : max_point_count_ > kMaxSparsePoints ? 1.8
                                                                 : 3};
  }

  Plot& plot_;
  Interval y_;
  double edge_ = 0;  // the height of the marks for values below the axis
  std::size_t max_point_count_ = 0;
  bool is_connected_ = false;
  bool has_arrows_ = false;
  bool has_zeros_ = false;
};

}  // namespace

double Series::magnitude() const {
  double max_magnitude = 0;
  for (const auto& [x, y] : points) max_magnitude = std::max({max_magnitude, -y.lower, y.upper});
  return max_magnitude;
}

bool Series::has_negative_values() const {
  const double tolerance = 1e-9 * magnitude();
  return std::ranges::any_of(points,
                             [&](const Point& point) { return point.y.lower < -tolerance; });
}

Plot make_chart_plot(Chart chart) {
  std::erase_if(chart.series, [](const Series& series) { return series.points.empty(); });
  const auto trivial =
      std::ranges::stable_partition(chart.series, std::not_fn(&Series::is_trivial));
  const auto bounds = std::ranges::stable_partition(chart.series.begin(), trivial.begin(),
                                                    std::not_fn(&Series::is_bound));
  if (bounds.size() > kMaxBoundSeries) {
    chart.caption +=
        fmt::format(" The last {} of {} bounds are shown.", kMaxBoundSeries, bounds.size());
    chart.series.erase(bounds.begin(), bounds.end() - kMaxBoundSeries);
  }

  Plot plot{.title = chart.title,
            .caption = chart.caption,
            .note = make_plot_label(chart.note),
            .x = make_x_axis(chart),
            .y = make_y_axis(chart),
            .has_grid = true,
            .columns = {"series", "kind", chart.x_column, "estimate", "lower", "upper"}};
  plot.x.label = chart.x_label;
  plot.x.is_integer = chart.integer_x;
  plot.y.label = chart.y_label;
  ChartPainter painter(chart, plot);
  std::size_t bound_count = 0;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    Series& series = chart.series[i];
    std::ranges::stable_sort(series.points, {}, &Series::Point::x);
    if (series.is_bound) {
      painter.add_bound(series, i, bound_count++);
    } else {
      painter.add_estimate(series, i);
    }
    for (const auto& [x, y] : series.points) {
      plot.rows.push_back({series.label, series.is_bound ? "bound" : "estimate",
                           chart.integer_x ? Json(std::llround(x)) : Json(x), y.estimate, y.lower,
                           y.upper});
    }
  }
  // The label of the y axis names a single series.
  if (chart.series.size() == 1) {
    for (PlotLayer& layer : plot.layers) layer.label = {};
  }
  painter.explain_marks();
  return plot;
}

}  // namespace ftpl
