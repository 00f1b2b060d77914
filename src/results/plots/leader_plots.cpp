// Plots of the leaders of one round as a function of the noise.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "results/plots/plots.h"

namespace ftpl {
namespace {

Interval read_window(const Json& part) {
  return {number(part.at("window").at(0)), number(part.at("window").at(1))};
}

double interpolate(Interval window, double fraction) {
  return std::lerp(window.lower, window.upper, fraction);
}

// The vertices of `polygon`, with the map's window scaled to `window` on both axes.
PlotPath read_outline(const Json& map, const Json& polygon, Interval window) {
  const Json& outline = polygon.at("outline");
  const double steps = number(map.at("steps"));
  PlotPath path;
  for (std::size_t i = 0; i < outline.size(); i += 2) {
    path.add(interpolate(window, number(outline.at(i)) / steps),
             interpolate(window, number(outline.at(i + 1)) / steps));
  }
  return path;
}

// Labels `cell` with its point, at the centroid (shoelace formula), if the label fits inside.
void add_cell_label(Plot& plot, const Json& map, const Json& cell) {
  const PlotPath path = read_outline(map, cell, {0, 1});
  const std::size_t count = path.x.size();
  double twice_area = 0;
  double x = 0;
  double y = 0;
  for (std::size_t from = 0; from < count; ++from) {
    const std::size_t to = (from + 1) % count;
    const double cross = path.x[from] * path.y[to] - path.x[to] * path.y[from];
    twice_area += cross;
    x += cross * (path.x[from] + path.x[to]) / 3;
    y += cross * (path.y[from] + path.y[to]) / 3;
  }
  if (!(twice_area > 0)) return;
  x /= twice_area;
  y /= twice_area;
  const std::string text = fmt::format("({:.3g}, {:.3g})", number(cell.at("point").at(0)),
                                       number(cell.at("point").at(1)));
  const double half_width = 0.01 * static_cast<double>(text.size());
  constexpr double kHalfHeight = 0.02;
  for (std::size_t from = 0; from < count; ++from) {
    const double dx = path.x[(from + 1) % count] - path.x[from];
    const double dy = path.y[(from + 1) % count] - path.y[from];
    if (dx * (y - path.y[from]) - dy * (x - path.x[from]) <
        std::abs(dx) * kHalfHeight + std::abs(dy) * half_width) {
      return;
    }
  }
  plot.annotations.push_back(
      {interpolate(plot.x.range, x), interpolate(plot.y.range, y), text, "center", true});
}

// Writes the shift at the top of the frame, beside a bar of its length if that fits.
void add_shift_bar(Plot& plot, double shift, double delta) {
  const double fraction = shift / plot.x.range.width();
  const bool has_bar = fraction <= 0.5;
  const double y = interpolate(plot.y.range, 0.95);
  plot.annotations.push_back({interpolate(plot.x.range, has_bar ? 0.06 + fraction : 0.04), y,
                              fmt::format("shift s = {:.3g}{}", shift,
                                          delta > 0 ? fmt::format(", δ = {:.3g}", delta) : ""),
                              "left"});
  if (!has_bar) return;
  const double start = interpolate(plot.x.range, 0.04);
  PlotLayer bar{.line_width = 0.7, .paths = {{{start, start + shift}, {y, y}}}};
  for (const double x : {start, start + shift})
    bar.paths.push_back(
        {{x, x}, {interpolate(plot.y.range, 0.935), interpolate(plot.y.range, 0.965)}});
  plot.layers.push_back(std::move(bar));
}

}  // namespace

std::optional<Plot> make_leader_line_plot(const Json& result) {
  const Json& leaders = result.at("leaders");
  const Json& line = leaders.at("line");
  const Json& steps = line.at("steps");
  if (steps.size() < 2 && line.at("failure").is_null()) return std::nullopt;
  const bool is_one_dimensional = line.at("through").size() == 1;
  const bool has_shift = !line.at("shift").is_null();
  const double delta = has_shift ? number(line.at("delta")) : 0;
  const std::string k = fmt::format("{}", number(line.at("coordinate")));
  const std::string subscript = is_one_dimensional ? "" : "_{" + k + "}";
  const std::string second_subscript = is_one_dimensional ? "" : "," + k;
  Plot plot{.title = "The leaders against the noise",
            .caption =
                "The exact leaders of two consecutive rounds, after Figure 1 of Agarwal, "
                "Gonen and Hazan.",
            .note = make_plot_label(format_sweep_annotation(leaders)),
            .x = {"noise σ" + subscript, read_window(line)},
            .y = {"leader w" + subscript},
            .columns = {"sigma_from", "sigma_to", "w", "w_next"}};
  if (!is_one_dimensional)
    plot.caption += " One coordinate of the noise varies, and the others are held fixed.";
  plot.layers = {{.kind = PlotLayer::Kind::kPolygons, .label = {"they differ"}, .color = "#DDDDDD"},
                 {.label = {"w_{t" + second_subscript + "}(σ)", true},
                  .color = kPalette[0],
                  .line_width = 1.8},
                 {.label = {"w_{t+1" + second_subscript + "}(σ)", true},
                  .color = kPalette[4],
                  .line_width = 0.9}};
  if (has_shift) {
    plot.caption += fmt::format(
        " Monotonicity says that the broken line, the lower leader after the shift{}, is never "
        "below either.",
        delta > 0 ? " plus δ" : "");
    plot.columns.emplace_back("w_shifted");
    plot.layers.push_back({.label = {delta > 0 ? "lower at σ + s, plus δ" : "lower at σ + s"},
                           .line_width = 0.8,
                           .dashes = {3, 2}});
  }

  // Layer j > 0 is the staircase of item j of the steps.
  Interval values = Interval::point(number(steps.at(0).at(1)));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Json& step = steps.at(i);
    const Interval sigma{number(step.at(0)),
                         i + 1 < steps.size() ? number(steps.at(i + 1).at(0)) : plot.x.range.upper};
    plot.rows.push_back({sigma.lower, sigma.upper});
    for (std::size_t j = 1; j < plot.layers.size(); ++j) {
      const double w = number(step.at(j));
      plot.layers[j].paths.resize(1);
      plot.layers[j].paths[0].add(sigma.lower, w);
      plot.layers[j].paths[0].add(sigma.upper, w);
      plot.rows.back().push_back(w);
      if (std::isfinite(w)) values = get_hull(values, Interval::point(w));
    }
    if (step.at(1) != step.at(2))
      plot.layers[0].paths.push_back(
          make_rectangle(sigma, {number(step.at(1)), number(step.at(2))}));
  }
  const double span = values.width() > 0 ? values.width() : std::max(1.0, std::abs(values.lower));
  plot.y.range = {values.lower - 0.06 * span, values.upper + (has_shift ? 0.2 : 0.06) * span};
  if (has_shift) add_shift_bar(plot, number(line.at("shift")), delta);
  if (!line.at("failure").is_null()) {
    plot.layers.push_back(
        {.label = {"a witness of failure"},
         .color = kPalette[1],
         .line_width = 0,
         .marker = "^",
         .marker_size = 5,
         .paths = {{{number(line.at("failure"))}, {interpolate(plot.y.range, 0.025)}}}});
  }
  return plot;
}

std::optional<Plot> make_leader_map_plot(const Json& result) {
  const Json& leaders = result.at("leaders");
  if (!leaders.contains("map")) return std::nullopt;
  const Json& map = leaders.at("map");
  const Interval window = read_window(map);
  Plot plot{.title = "The leaders over the noise",
            .caption =
                "Each outlined cell holds the noise for which one point leads round t. "
                "Where it is coloured, round t + 1 has another leader, and the colour is "
                "the distance between the two. Large cells name their point.",
            .note = make_plot_label(format_sweep_annotation(leaders)),
            .x = {"noise σ_{1}", window},
            .y = {"noise σ_{2}", window},
            .is_square = true,
            .columns = {"kind", "polygon", "index", "next_index", "distance", "sigma1", "sigma2"}};
  if (map.at("zoomed") == true) plot.caption += " The cells are many, so this is a detail.";
  if (map.at("moves").empty()) plot.caption += " In this window the leader never changes.";

  PlotLayer moves{.kind = PlotLayer::Kind::kPolygons, .color = ""};
  PlotLayer cells{.color = "#666666", .line_width = map.at("cells").size() > 100 ? 0.17 : 0.33};
  // The data has a row for each vertex.
  const auto add_polygon = [&](const char* kind, const Json& polygon, const Json& index,
                               PlotLayer& layer) {
    PlotPath path = read_outline(map, polygon, window);
    if (path.x.empty()) return;
    path.value = number(polygon.value("distance", Json()));
    for (std::size_t i = 0; i < path.x.size(); ++i) {
      plot.rows.push_back({kind, cells.paths.size() + moves.paths.size(), index,
                           polygon.value("to", Json()), path.value, path.x[i], path.y[i]});
    }
    path.add(path.x.front(), path.y.front());
    layer.paths.push_back(std::move(path));
  };
  for (const Json& cell : map.at("cells")) {
    add_polygon("cell", cell, cell.at("index"), cells);
    add_cell_label(plot, map, cell);
  }
  double max_distance = 0;
  for (const Json& move : map.at("moves")) {
    add_polygon("move", move, move.at("from"), moves);
    max_distance = std::max(max_distance, number(move.at("distance")));
  }
  // The lightness falls steadily, so the scale also reads in grey.
  if (max_distance > 0) {
    plot.color_scale = {
        {"#F9D77E", "#E69F00", "#C24E00", "#5A1F00"}, {0, max_distance}, "||w_{t} − w_{t+1}||_{1}"};
  }
  plot.layers = {moves, cells};
  return plot;
}

}  // namespace ftpl
