#include "results/plots/gnuplot_script.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "results/plots/ticks.h"
#include "results/templates.h"

namespace ftpl {
namespace {

// The script's lengths are in the SVG's pixels, 120 to the inch.
constexpr double kPixelsPerPoint = 120.0 / 72;

// Sequences that gnuplot interprets even with `noenhanced`, or copies into an SVG unescaped.
bool completes_markup(std::string_view prefix, char next) {
  return (next == '#' && prefix.ends_with('&')) || (next == '>' && prefix.ends_with("]]")) ||
         (next == '+' && prefix.ends_with("\\U"));
}

// gnuplot expands nothing between single quotes. Its escape for a single quote, doubling,
// terminates the string early if the quote is first or repeated. A quote is therefore concatenated
// as an octal escape: a literal one between double quotes would invert the quote state that decides
// where @macros expand.
std::string quote_gnuplot_string(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (c == '\'') {
      quoted += R"('."\047".')";
    } else if (completes_markup(quoted, c)) {
      quoted += "\u2060";  // an invisible word joiner
      quoted += c;
    } else {
      quoted += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return quoted + "'";
}

// gnuplot's integers overflow, so large values are written in floating-point notation.
std::string format_gnuplot_number(double value) {
  if (!std::isfinite(value)) return "NaN";
  return std::abs(value) < 1e9 ? fmt::format("{}", value) : fmt::format("{:.16e}", value);
}

// `position` is in gnuplot's syntax, and may be followed by further options.
std::string format_label_command(const PlotText& label, std::string_view position) {
  return fmt::format("set label {} at {}{}\n", quote_gnuplot_string(label.text), position,
                     label.has_scripts ? "" : " noenhanced");
}

// The approximate width of `label`, in characters.
std::size_t count_label_characters(const PlotText& label) {
  return std::ranges::count_if(label.text, [&](char c) {
    return (static_cast<unsigned char>(c) & 0xC0U) != 0x80 &&
           !(label.has_scripts && std::string_view("_^{}").contains(c));
  });
}

struct AxisCommands {
  std::string text;
  std::string label;            // with the offset and the unit of the ticks
  std::size_t label_width = 0;  // of the longest tick label, in characters
};

// `name` is x, y or cb.
AxisCommands make_axis_commands(const PlotAxis& axis, std::string_view name) {
  AxisCommands commands{
      fmt::format("set {}range [{}:{}]\n", name, format_gnuplot_number(axis.range.lower),
                  format_gnuplot_number(axis.range.upper)),
      axis.label};
  if (axis.is_logarithmic) commands.text += fmt::format("set logscale {}\n", name);
  std::vector<Tick> ticks;
  if (axis.categories.empty()) {
    ticks = axis.is_logarithmic ? compute_log_ticks(axis.range, name == "x")
                                : compute_linear_ticks(axis.range, axis.is_integer, commands.label);
  }
  std::vector<std::string> entries;
  for (const auto& [value, label] : ticks) {
    entries.push_back(
        fmt::format("'{}' {} {:d}", label, format_gnuplot_number(value), label.empty()));
    commands.label_width = std::max(commands.label_width, count_label_characters({label, true}));
  }
  // gnuplot reads the label of a tick as a format, so a category is a separate label.
  for (const auto& [position, label] : axis.categories) {
    entries.push_back(fmt::format("'' {}", position));
    commands.text += format_label_command(
        label, name == "x" ? fmt::format("first {}, graph 0 center offset 0, -0.9", position)
                           : fmt::format("graph 0, first {} right offset -0.8, 0", position));
    commands.label_width = std::max(commands.label_width, count_label_characters(label));
  }
  commands.text += fmt::format("set {}tics ({})\n", name, fmt::join(entries, ", "));
  return commands;
}

std::string format_style_command(const PlotLayer& layer, std::size_t number) {
  // Each filled type follows its open one.
  static const std::map<std::string, int> open_point_types = {
      {"+", 1}, {"x", 2}, {"s", 4}, {"o", 6}, {"^", 8}, {"v", 10}, {"D", 12}, {"p", 14}};
  const bool is_swatch = layer.kind == PlotLayer::Kind::kPolygons;
  std::string command =
      fmt::format("set style line {} linecolor rgb '{}' linewidth {:.3g}", number,
                  layer.color.empty() ? kInkColor : layer.color,
                  is_swatch ? 7 : 1.5 * (layer.line_width > 0 ? layer.line_width : 0.7));
  if (!layer.dashes.empty()) {
    std::vector<double> lengths = layer.dashes;
    for (double& length : lengths) length *= 3;
    command += fmt::format(" dashtype ({})", fmt::join(lengths, ", "));
  }
  if (!layer.marker.empty()) {
    command += fmt::format(" pointtype {} pointsize {:.3g}",
                           open_point_types.at(layer.marker) + (layer.is_marker_open ? 0 : 1),
                           layer.marker_size / 6);
  }
  return command + '\n';
}

// `number` is that of the layer's line style, and `row` its position in the legend.
std::string format_legend_entry(const PlotLayer& layer, std::size_t number, std::size_t row) {
  std::string text;
  if (layer.kind == PlotLayer::Kind::kArrows) {
    text = fmt::format(
        "set arrow from screen key_x({0}, 14), key_y({0}) + up(6) rto screen 0, -up(12) "
        "size screen 0.012, 25 fixed linestyle {1}\n",
        row, number);
  } else if (layer.line_width > 0) {
    text = fmt::format(
        "set arrow from screen key_x({0}, 0), key_y({0}) rto screen across(28), 0 nohead "
        "linestyle {1}\n",
        row, number);
  }
  if (!layer.marker.empty()) {
    text += fmt::format("set label '' at screen key_x({0}, 14), key_y({0}) point linestyle {1}\n",
                        row, number);
  }
  return text +
         format_label_command(layer.label, fmt::format("screen key_x({0}, 35), key_y({0})", row));
}

std::string format_plot_style(const PlotLayer& layer, std::size_t number) {
  switch (layer.kind) {
    case PlotLayer::Kind::kArrows:
      return fmt::format(
          "using 1:2:($3 - $1):($4 - $2) with vectors head size screen 0.012, 25 fixed "
          "linestyle {}",
          number);
    case PlotLayer::Kind::kPolygons:
      if (layer.color.empty())
        return "using 1:2:3 with filledcurves closed fillcolor palette z fillstyle solid noborder";
      return fmt::format(
          "using 1:2 with filledcurves closed fillcolor rgb '{}' fillstyle transparent solid {} "
          "noborder",
          layer.color, layer.opacity);
    case PlotLayer::Kind::kCurves:
      break;
  }
  const char* style = layer.line_width > 0 ? "linespoints" : "points";
  return fmt::format("using 1:2 with {} linestyle {}", layer.marker.empty() ? "lines" : style,
                     number);
}

std::string format_color_scale_commands(const PlotColorScale& scale) {
  std::vector<std::string> stops;
  stops.reserve(scale.colors.size());
  for (const std::string& color : scale.colors)
    stops.push_back(fmt::format("{} '{}'", stops.size(), color));
  const AxisCommands bar = make_axis_commands({scale.label, scale.range}, "cb");
  std::string text = fmt::format("set palette defined ({})\n{}", fmt::join(stops, ", "), bar.text);
  if (scale.label.empty()) return text;
  return text +
         "set colorbox user origin screen across(right + 8), screen up(bottom) "
         "size screen across(9), screen up(frame_height)\n" +
         format_label_command({bar.label, true},
                              "screen across(395), graph 0.5 center rotate by 90");
}

}  // namespace

std::string make_gnuplot_script(const Plot& plot) {
  const AxisCommands x = make_axis_commands(plot.x, "x");
  const AxisCommands y = make_axis_commands(plot.y, "y");
  std::string commands =
      x.text + y.text + (plot.has_grid ? "" : "unset grid\n") +
      (plot.is_square ? "set border 15\n" : "") +
      format_label_command({x.label, true}, "graph 0.5, screen up(key_height + 12) center") +
      format_label_command({y.label, true}, "screen across(12), graph 0.5 center rotate by 90") +
      format_label_command({plot.note}, "graph 1, 1 right offset 0, 0.7 textcolor rgb '#555555'");
  if (!plot.color_scale.colors.empty()) commands += format_color_scale_commands(plot.color_scale);
  for (const auto& [text_x, text_y, text, alignment, is_small] : plot.annotations) {
    commands +=
        format_label_command({text}, fmt::format("{}, {} {} front{}", format_gnuplot_number(text_x),
                                                 format_gnuplot_number(text_y), alignment,
                                                 is_small ? " font ',10'" : ""));
  }

  std::vector<std::string> clauses;
  std::size_t entry_count = 0;
  std::size_t max_entry_width = 0;
  for (std::size_t number = 1; number <= plot.layers.size(); ++number) {
    const PlotLayer& layer = plot.layers[number - 1];
    commands += format_style_command(layer, number);
    if (!layer.label.text.empty()) commands += format_legend_entry(layer, number, ++entry_count);
    max_entry_width = std::max(max_entry_width, count_label_characters(layer.label));
    if (layer.paths.empty()) continue;
    clauses.push_back(
        fmt::format("data index {} {}", clauses.size(), format_plot_style(layer, number)));
  }
  if (clauses.empty()) clauses.emplace_back("NaN");

  const double left =
      std::max(62.0, (y.label.empty() ? 16 : 40) + 7 * static_cast<double>(y.label_width));
  const double right = plot.color_scale.label.empty() ? 390 : 324;
  return fmt::format(
      "# In this directory, `gnuplot {0}.gp` draws {0}.svg and {0}.pdf.\n"
      "set encoding utf8\nname = '{0}'\nleft = {1}\nright = {2}\nframe_height = {3:.0f}\n"
      "key_rows = {4}\n\n{5}\n{6}\nplot \\\n  {7}\n\n{8}",
      plot.name, left, right, plot.is_square ? right - left : kPixelsPerPoint * plot.frame_height,
      max_entry_width <= 23 ? (entry_count + 1) / 2 : entry_count,
      get_embedded_template("style.gp"), commands, fmt::join(clauses, ", \\\n  "),
      get_embedded_template("finish.gp"));
}

std::string make_gnuplot_data(const Plot& plot) {
  std::string text;
  for (std::size_t number = 1; number <= plot.layers.size(); ++number) {
    const PlotLayer& layer = plot.layers[number - 1];
    if (layer.paths.empty()) continue;
    const bool has_arrows = layer.kind == PlotLayer::Kind::kArrows;
    text += fmt::format("{}# line style {}: x y{}\n", text.empty() ? "" : "\n", number,
                        has_arrows            ? " x y"
                        : layer.color.empty() ? " value"
                                              : "");
    for (const PlotPath& path : layer.paths) {
      for (std::size_t i = 0; i < path.x.size(); ++i) {
        text += format_gnuplot_number(path.x[i]) + ' ' + format_gnuplot_number(path.y[i]);
        if (layer.color.empty()) text += ' ' + format_gnuplot_number(path.value);
        text += has_arrows && i == 0 ? ' ' : '\n';
      }
      text += '\n';
    }
  }
  return text;
}

}  // namespace ftpl
