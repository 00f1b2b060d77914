// Plots of stability against each sweep variable, per coordinate, and by tie rule.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "results/entries.h"
#include "results/figure_entry.h"
#include "results/plots/chart.h"
#include "results/plots/plots.h"
#include "results/tables/claim_titles.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

enum SweepVariable { kDimension, kSize, kRound, kEta };
constexpr std::array kVariableKeys = {"d", "size", "round", "eta"};

using Slice = std::vector<const Json*>;

std::string get_measure_label(const Json& result) {
  static const std::map<std::string, std::string> labels = {
      {"l1", "E ||w_{t}\u00A0− w_{t+1}||_{1}"},
      {"l2", "E ||w_{t}\u00A0− w_{t+1}||_{2}"},
      {"linf", "E ||w_{t}\u00A0− w_{t+1}||_{∞}"},
      {"loss", "E [l_{t}(w_{t}) − l_{t}(w_{t+1})]"},
      {"switch", "P(w_{t}\u00A0≠ w_{t+1})"}};
  return labels.at(result.at("measure"));
}

// Groups the entries that differ only in `variable`, and labels each group. Rates are matched by
// their index in the sweep, because a formula has a different value in each round.
std::vector<std::pair<std::string, Slice>> group_into_slices(const Json& result,
                                                             SweepVariable variable) {
  const Json& etas = result.at("sweep").at("eta");
  std::map<std::array<double, 3>, Slice> rounds;
  for (const Json& entry : result.at("stability")) {
    rounds[{entry.value("d", 0.0), entry.value("size", 0.0), number(entry.at("round"))}].push_back(
        &entry);
  }
  std::map<std::array<double, 4>, std::pair<std::string, Slice>> slices;
  for (const auto& [position, entries] : rounds) {
    // If an interruption omitted some rates, the indices are unreliable.
    if (variable != kEta && entries.size() != etas.size()) continue;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      std::array<double, 4> key = {position[0], position[1], position[2], static_cast<double>(i)};
      key.at(variable) = 0;
      auto& [label, slice] = slices[key];
      if (slice.empty()) {
        Json shared = {{"round", entries[i]->at("round")}, {"eta", etas.at(i)}};
        for (const char* name : {"d", "size"}) shared[name] = entries[i]->value(name, Json());
        shared.erase(kVariableKeys.at(variable));
        label = format_sweep_annotation(shared);
      }
      slice.push_back(entries[i]);
    }
  }
  std::vector<std::pair<std::string, Slice>> multi_point_slices;
  for (auto& [key, slice] : slices) {
    if (slice.second.size() > 1) multi_point_slices.push_back(std::move(slice));
  }
  return multi_point_slices;
}

// The right sides of the claims whose left side is the stability itself, in total or by coordinate.
// `x_key` names the variable of the horizontal axis.
std::vector<Series> make_bound_series(const Json& result, const Slice& slice,
                                      const std::string& x_key) {
  if (!result.contains("claims")) return {};
  std::map<SweepKey, const Json*> entries;
  for (const Json* entry : slice) entries[get_sweep_key(*entry)] = entry;
  std::vector<Series> bounds;
  std::map<std::string, std::size_t> indices;  // into `bounds`, by the claim's name
  std::set<std::size_t> unrelated_indices;
  for (const Json& claim : result.at("claims")) {
    const Json& k = claim.at("coordinate");
    if (claim.at("left").is_null() || claim.contains("draws") || claim.contains("part") ||
        k.is_null() == (x_key == "coordinate")) {
      continue;
    }
    const auto found = entries.find(get_sweep_key(claim));
    if (found == entries.end()) continue;
    const Json& entry = *found->second;
    const Estimate stability =
        read_estimate(k.is_null() ? entry : entry.at("coordinates").at(k.get<std::size_t>() - 1));
    const std::size_t index = indices.try_emplace(claim.at("name"), bounds.size()).first->second;
    if (index == bounds.size()) bounds.push_back({format_claim_title(claim), {}, true});
    if (number(claim.at("left").at("estimate")) != stability.estimate)
      unrelated_indices.insert(index);
    bounds[index].add(number(claim.at(x_key)), number(claim.at("bound")));
  }
  for (const std::size_t index : unrelated_indices) bounds[index].points.clear();
  std::erase_if(bounds, [](const Series& bound) { return bound.points.empty(); });
  return bounds;
}

// `part` is "total" or "coordinate". Infinite for results of version 0.1.0, which lack the key.
double read_trivial_bound(const Json& entry, const char* part) {
  return entry.contains("trivial_bound") ? number(entry.at("trivial_bound").at(part)) : HUGE_VAL;
}

// `values` maps x to the trivial bound there.
void add_trivial_series(const std::map<double, double>& values, Chart& chart) {
  Series series{.label = kTrivialBoundTitle, .is_bound = true, .is_trivial = true};
  for (const auto& [x, value] : values) {
    if (std::isfinite(value)) series.add(x, value);
  }
  if (series.points.empty()) return;
  chart.caption += " The grey line is the trivial bound, which no learner can exceed.";
  chart.series.push_back(std::move(series));
}

// If there are bounds, plots them with the slice through select_figure_entry. Otherwise plots
// several slices.
std::optional<Plot> make_sweep_plot(const Json& result, SweepVariable variable, Chart chart) {
  const auto slices = group_into_slices(result, variable);
  if (slices.empty()) return std::nullopt;
  const Json* selected = select_figure_entry(result, result.at("stability"));
  const auto chosen = std::ranges::max_element(
      slices.rbegin(), slices.rend(), {},
      [&](const auto& slice) { return std::ranges::contains(slice.second, selected); });
  chart.y_label = get_measure_label(result);
  chart.caption = format_confidence_caption(result);
  chart.series = make_bound_series(result, chosen->second, kVariableKeys.at(variable));
  // A bound of one point, such as one for d = 1 alone, draws no line.
  std::erase_if(chart.series, [](const Series& bound) { return bound.points.size() < 2; });
  chart.x_column = kVariableKeys.at(variable);
  std::map<double, double> trivial_bounds;  // the greatest among the displayed slices
  const auto add_slice = [&](const std::string& label, const Slice& slice) {
    Series& series = chart.series.emplace_back(Series{label});
    for (const Json* entry : slice) {
      const double x = number(entry->at(chart.x_column));
      series.points.push_back({x, read_estimate(*entry)});
      trivial_bounds[x] = std::max(trivial_bounds[x], read_trivial_bound(*entry, "total"));
    }
  };
  std::size_t displayed_count = 1;
  if (!chart.series.empty()) chart.caption += " Broken lines are the right sides of the claims.";
  if (!chart.series.empty() || slices.size() == 1) {
    chart.note = chosen->first;
    add_slice("stability", chosen->second);
  } else {
    displayed_count = std::min(slices.size(), Chart::kMaxEstimateSeries);
    for (std::size_t i = 0; i < displayed_count; ++i) {
      const auto& [label, slice] = slices[i * (slices.size() - 1) / (displayed_count - 1)];
      add_slice(label, slice);
    }
  }
  add_trivial_series(trivial_bounds, chart);
  if (displayed_count < slices.size()) {
    chart.caption +=
        fmt::format(" It shows {} of the {} curves in the tables.", displayed_count, slices.size());
  }
  return make_chart_plot(std::move(chart));
}

// Keeps the least stable coordinate of each block of consecutive ones, if there are too many to
// draw. The last series is the stability.
void thin_coordinates(Chart& chart) {
  constexpr std::size_t kMaxPlottedCoordinates = 250;
  const std::span<const Series::Point> points = chart.series.back().points;
  const std::size_t block_size = (points.size() - 1) / kMaxPlottedCoordinates + 1;
  if (block_size == 1) return;
  std::vector<double> kept;
  for (std::size_t first = 0; first < points.size(); first += block_size) {
    const auto block = points.subspan(first, std::min(block_size, points.size() - first));
    kept.push_back(
        std::ranges::max(block, {}, [](const Series::Point& point) { return point.y.estimate; }).x);
  }
  for (Series& series : chart.series) {
    std::erase_if(series.points, [&](const Series::Point& point) {
      return !std::ranges::binary_search(kept, point.x);
    });
  }
  chart.caption += fmt::format(
      " Of every {} consecutive coordinates, the one that moves most is shown.", block_size);
}

}  // namespace

std::optional<Plot> make_eta_plot(const Json& result) {
  Chart chart{"Stability against the rate", "", "rate η", ""};
  chart.integer_x = false;
  return make_sweep_plot(result, kEta, chart);
}

std::optional<Plot> make_round_plot(const Json& result) {
  Chart chart{"Stability against the round", "", "round t", ""};
  // Use a linear axis for evenly spaced rounds.
  const Json& rounds = result.at("sweep").at("round");
  chart.log_x = 5 * number(rounds.at(rounds.size() / 2)) < number(rounds.at(rounds.size() - 1));
  return make_sweep_plot(result, kRound, chart);
}

std::optional<Plot> make_size_plot(const Json& result) {
  return make_sweep_plot(
      result, kSize, {"Stability against the grid's size", "", "grid points per coordinate", ""});
}

std::optional<Plot> make_dimension_plot(const Json& result) {
  return make_sweep_plot(result, kDimension,
                         {"Stability against the dimension", "", "dimension d", ""});
}

std::optional<Plot> make_coordinates_plot(const Json& result) {
  const Json* chosen = select_figure_entry(result, result.at("stability"));
  if (chosen == nullptr) return std::nullopt;
  const Json& coordinates = chosen->at("coordinates");
  // For d = 1 this figure is drawn only for a single entry, which has no other figure.
  if (coordinates.empty() || (coordinates.size() == 1 && result.at("stability").size() > 1)) {
    return std::nullopt;
  }
  Chart chart{.title = "Stability per coordinate",
              .caption = format_confidence_caption(result),
              .x_label = "coordinate k",
              .y_label = "E |w_{t,k}\u00A0− w_{t+1,k}|",
              .x_column = "coordinate",
              .note = format_sweep_annotation(*chosen),
              .log_x = false,
              .connect_points = false,
              .series = make_bound_series(result, {chosen}, "coordinate")};
  Series& series = chart.series.emplace_back(Series{"stability"});
  for (const Json& value : coordinates) {
    series.points.push_back({static_cast<double>(series.points.size() + 1), read_estimate(value)});
  }
  thin_coordinates(chart);
  std::map<double, double> trivial_bounds;
  for (const Series::Point& point : chart.series.back().points)
    trivial_bounds[point.x] = read_trivial_bound(*chosen, "coordinate");
  add_trivial_series(trivial_bounds, chart);
  return make_chart_plot(std::move(chart));
}

std::optional<Plot> make_ties_plot(const Json& result) {
  std::map<SweepKey, Slice> rules_by_step;
  for (const Json& entry : result.at("ties")) {
    Slice& rules = rules_by_step[get_sweep_key(entry)];
    // A sweep may contain the same rate twice.
    if (entry.at("rule") == "first") rules.clear();
    rules.push_back(&entry);
  }
  const auto get_estimate = [](const Json* entry) { return number(entry->at("estimate")); };
  const auto compute_spread = [&](const auto& position) {
    const auto [minimum, maximum] = std::ranges::minmax(position.second, {}, get_estimate);
    return std::pair(get_estimate(maximum) - get_estimate(minimum), get_estimate(maximum));
  };
  const Slice& rules = std::ranges::max_element(rules_by_step, {}, compute_spread)->second;

  const auto rule_count = static_cast<double>(rules.size());
  Plot plot{.title = "Stability by tie rule",
            .caption = format_confidence_caption(result) +
                       " Every possible rule lies between nearest and farthest." +
                       (rules_by_step.size() > 1 ? " This is where the rules differ most." : ""),
            .note = make_plot_label(format_sweep_annotation(*rules.front())),
            .x = {.label = get_measure_label(result)},
            .y = {.range = {rule_count + 0.6, 0.4}},
            .frame_height = 13 * rule_count + 4,
            .has_grid = true,
            .columns = {"rule", "estimate", "lower", "upper"}};
  PlotLayer bars{.color = kPalette[0]};
  PlotLayer points{.color = kPalette[0], .line_width = 0, .marker = "o", .marker_size = 3.6};
  Interval extent;  // includes 0
  Interval estimates{HUGE_VAL, -HUGE_VAL};
  for (const Json* rule : rules) {
    const std::string name = format_field(*rule, "rule").text;
    const Estimate value = read_estimate(*rule);
    const auto y = static_cast<double>(plot.rows.size() + 1);
    plot.rows.push_back({name, value.estimate, value.lower, value.upper});
    plot.y.categories.push_back({y, {make_plot_label(name, 14)}});
    bars.paths.push_back({{value.lower, value.upper}, {y, y}});
    points.paths.push_back({{value.estimate}, {y}});
    if (std::isfinite(value.interval().width())) extent = get_hull(extent, value.interval());
    estimates = {std::fmin(estimates.lower, value.estimate),
                 std::fmax(estimates.upper, value.estimate)};
  }
  if (extent.width() > 0) plot.x.range = {1.06 * extent.lower, 1.06 * extent.upper};
  plot.layers = {{.kind = PlotLayer::Kind::kPolygons,
                  .color = kPalette[5],
                  .opacity = 0.2,
                  .paths = {make_rectangle(estimates, plot.y.range)}},
                 bars,
                 points};
  return plot;
}

}  // namespace ftpl
