// Plots of the worst problem that a hunt found, and of its ratio in each dimension.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <tuple>

#include "results/entries.h"
#include "results/plots/chart.h"
#include "results/plots/plots.h"
#include "results/tables/claim_titles.h"

namespace ftpl {
namespace {

constexpr std::size_t kMaxWitnessRows = 20;
constexpr std::size_t kMaxWitnessColumns = 16;

// A row for each point: its coordinates as shaded cells, and then its two losses.
Plot make_witness_table_plot(const Json& witness, const std::string& caption) {
  const Json& points = witness.at("points");
  const std::size_t d = points.at(0).size();
  const auto row_count = static_cast<double>(points.size());
  const double loss_width = 0.28 * static_cast<double>(d);
  const double losses_start = static_cast<double>(d) + 0.5;
  Plot plot{.title = "The witness",
            .caption = caption + " A row is a point of the domain.",
            .note = make_plot_label(format_sweep_annotation(witness)),
            .x = {"coordinates and losses", {0.5, losses_start + 2 * loss_width}},
            .y = {"point", {row_count - 0.5, -0.5}},
            .frame_height = 14 * row_count,
            .color_scale = {.colors = {"#F2F7FB", kPalette[5]}},
            .columns = {"point"}};
  for (std::size_t k = 1; k <= d; ++k) {
    plot.columns.push_back(fmt::format("w{}", k));
    if (d <= 10 || k % 2 == 1)
      plot.x.categories.push_back({static_cast<double>(k), {std::to_string(k)}});
  }
  PlotLayer cells{.kind = PlotLayer::Kind::kPolygons, .color = ""};
  Interval values = Interval::point(number(points.at(0).at(0)));
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto y = static_cast<double>(i);
    plot.y.categories.push_back({y, {std::to_string(i)}});
    plot.rows.push_back(Json::array({i}));
    for (std::size_t k = 0; k < d; ++k) {
      const auto x = static_cast<double>(k + 1);
      const double value = number(points.at(i).at(k));
      plot.rows.back().push_back(value);
      values = get_hull(values, Interval::point(value));
      cells.paths.push_back(make_rectangle({x - 0.47, x + 0.47}, {y - 0.45, y + 0.45}, value));
      // A narrow cell has room only for an integer.
      if (d > 8 && value != std::floor(value)) continue;
      plot.annotations.push_back(
          {x, y, fmt::format("{:.{}g}", value, d > 4 ? 2 : 4), "center", d > 6});
    }
  }
  for (const auto& [key, label, offset] :
       {std::tuple{"cumulative_loss", "L_{t}", 0.5}, {"loss", "l_{t}", 1.5}}) {
    const double x = losses_start + offset * loss_width;
    plot.columns.emplace_back(key);
    plot.x.categories.push_back({x, {label, true}});
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double loss = number(witness.at(key).at(i));
      plot.rows[i].push_back(loss);
      plot.annotations.push_back({x, static_cast<double>(i), fmt::format("{:.4g}", loss)});
    }
  }
  plot.color_scale.range = {values.lower, values.width() > 0 ? values.upper : values.lower + 1};
  plot.layers = {cells};
  return plot;
}

}  // namespace

std::optional<Plot> make_witness_plot(const Json& result) {
  const Json& hunt = result.at("hunt");
  if (!hunt.contains("witness")) return std::nullopt;
  const Json& witness = hunt.at("witness");
  const Json& points = witness.at("points");
  const std::size_t d = points.at(0).size();
  const std::string caption =
      "The worst problem found, with the earlier losses and the round's own.";
  if (d > 1 && d <= kMaxWitnessColumns && points.size() <= kMaxWitnessRows) {
    return make_witness_table_plot(witness, caption);
  }
  Series cumulative_loss{"sum of the earlier losses"};
  Series round_loss{"loss of the round"};
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double x = d == 1 ? number(points.at(i).at(0)) : static_cast<double>(i);
    cumulative_loss.add(x, number(witness.at("cumulative_loss").at(i)));
    round_loss.add(x, number(witness.at("loss").at(i)));
  }
  return make_chart_plot({.title = "The witness",
                          .caption = caption,
                          .x_label = d == 1 ? "w" : "point",
                          .y_label = "loss",
                          .x_column = d == 1 ? "w" : "point",
                          .note = format_sweep_annotation(witness),
                          .log_x = false,
                          .log_y = false,
                          .integer_x = d > 1,
                          .connect_points = d == 1,
                          .series = {cumulative_loss, round_loss}});
}

std::optional<Plot> make_hunt_plot(const Json& result) {
  Series ratios{"worst ratio found"};
  Series threshold{"the claim fails above", {}, true};
  for (const Json& entry : result.at("hunt").at("dimensions")) {
    if (entry.at("ratio").is_null()) continue;
    Estimate ratio = read_estimate(entry.at("ratio"));
    // The caption says that each ratio is only a lower bound.
    if (std::isinf(ratio.upper)) ratio.upper = ratio.estimate;
    ratios.points.push_back({number(entry.at("d")), ratio});
    threshold.add(number(entry.at("d")), 1);
  }
  if (ratios.points.size() < 2) return std::nullopt;
  return make_chart_plot(
      {.title = "The worst ratio in each dimension",
       .caption = "A search can miss the worst problem, so the true worst may be higher.",
       .x_label = "dimension d",
       .y_label = "left side / right side",
       .x_column = "d",
       .note = format_claim_title(result.at("hunt"), "claim"),
       .log_x = false,
       .series = {ratios, threshold}});
}

}  // namespace ftpl
