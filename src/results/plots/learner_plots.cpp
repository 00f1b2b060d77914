// Plots of regret and of the duality gap against the number of rounds.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "results/entries.h"
#include "results/plots/chart.h"
#include "results/plots/plots.h"
#include "results/tables/claim_titles.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

using RegretPoints = std::vector<const Json*>;

// Identifies a run by its learner, size and rate, and by its horizon or dimension: whichever is not
// the plot's `x_key`.
std::string format_run_label(const Json& entry, std::string_view x_key) {
  std::string label = format_field(entry, "learner").text;
  if (x_key == "d") {
    label += ", T = " + format_field(entry, "rounds").text;
  } else if (entry.contains("d")) {
    label += ", d = " + format_field(entry, "d").text;
  }
  if (entry.contains("size")) label += ", size " + format_field(entry, "size").text;
  std::string rate = format_rate_label(format_field(entry, "eta_formula").text);
  if (rate.empty()) return label;
  if (entry.value("eta_from_theory", false)) rate = "theory";
  if (entry.value("eta_from_scale", false)) rate = "default";
  return fmt::format("{}, {} = {}", label, entry.at("learner") == "ogd" ? "step" : "η", rate);
}

// Plots a single run with its bounds, or several runs without bounds.
std::optional<Plot> make_regret_chart(const Json& result, Chart chart,
                                      const std::vector<std::pair<std::string, RegretPoints>>& runs,
                                      const char* x_key) {
  if (runs.empty()) return std::nullopt;
  chart.y_label = "expected regret";
  chart.x_column = x_key;
  chart.caption += format_confidence_caption(result);
  if (runs.size() > Chart::kMaxEstimateSeries) {
    chart.caption += fmt::format(" It shows the first {} runs.", Chart::kMaxEstimateSeries);
  }
  for (const auto& [label, points] : runs) {
    if (chart.series.size() == Chart::kMaxEstimateSeries) break;
    Series& series = chart.series.emplace_back(Series{runs.size() == 1 ? "regret" : label});
    for (const Json* point : points) {
      series.points.push_back({number(point->at(x_key)), read_estimate(*point)});
    }
  }
  if (runs.size() > 1) return make_chart_plot(std::move(chart));
  chart.note = runs.front().first;
  for (const Json* point : runs.front().second) {
    for (const auto& [name, value] : point->at("bounds").items()) {
      const std::string label = format_bound_title(result, name);
      auto series = std::ranges::find(chart.series, label, &Series::label);
      if (series == chart.series.end())
        series = chart.series.insert(series, {label, {}, true, name == "trivial"});
      series->add(number(point->at(x_key)), number(value));
    }
  }
  // Negative regret needs a linear axis, on which a loose bound would compress the regret curve.
  if (const Series& regret = chart.series.front(); regret.has_negative_values()) {
    const double limit = 5 * regret.magnitude();
    if (std::erase_if(chart.series,
                      [&](const Series& bound) { return bound.magnitude() > limit; }) > 0) {
      chart.caption += " Bounds far above the regret are left to the tables.";
    }
  }
  return make_chart_plot(std::move(chart));
}

// Plots the final regrets of the entries that differ only in `x_key`.
std::optional<Plot> make_regret_sweep_chart(const Json& result, Chart chart, const char* x_key) {
  std::vector<std::pair<std::string, RegretPoints>> runs;
  for (const Json& entry : result.at("regret")) {
    const std::string label = format_run_label(entry, x_key);
    auto run = std::ranges::find_if(runs, [&](const auto& known) { return known.first == label; });
    if (run == runs.end()) run = runs.emplace(run, label, RegretPoints());
    run->second.push_back(&entry);
  }
  std::erase_if(runs, [](const auto& run) { return run.second.size() < 2; });
  return make_regret_chart(result, std::move(chart), runs, x_key);
}

}  // namespace

std::optional<Plot> make_regret_plot(const Json& result) {
  double horizon = 0;
  for (const Json& entry : result.at("regret")) {
    horizon = std::max(horizon, number(entry.at("rounds")));
  }
  std::vector<std::pair<std::string, RegretPoints>> runs;
  for (const Json& entry : result.at("regret")) {
    if (number(entry.at("rounds")) != horizon) continue;
    RegretPoints& points =
        runs.emplace_back(format_run_label(entry, "rounds"), RegretPoints()).second;
    for (const Json& point : entry.at("curve")) points.push_back(&point);
  }
  return make_regret_chart(
      result,
      {"Regret as the rounds pass", fmt::format("Within play to the horizon {}. ", horizon),
       "rounds played", ""},
      runs, "rounds");
}

std::optional<Plot> make_horizon_plot(const Json& result) {
  return make_regret_sweep_chart(
      result, {"Regret against the horizon", "Each horizon is played anew. ", "horizon T", ""},
      "rounds");
}

std::optional<Plot> make_regret_dimension_plot(const Json& result) {
  if (!result.contains("/sweep/d"_json_pointer)) return std::nullopt;
  return make_regret_sweep_chart(result, {"Regret against the dimension", "", "dimension d", ""},
                                 "d");
}

std::optional<Plot> make_gap_plot(const Json& result) {
  const Json& game = result.at("game");
  Series mean{"expected gap"};
  Series reported_run{"the reported run"};
  Series bound{format_claim_title(result.at("claims").at(0)), {}, true};
  for (const Json& point : game.at("curve")) {
    const double rounds = number(point.at("rounds"));
    mean.points.push_back({rounds, read_estimate(point.at("mean_gap"))});
    if (game.at("draws") != 0)
      reported_run.points.push_back({rounds, read_estimate(point.at("gap"))});
    if (!point.at("bound").is_null()) bound.add(rounds, number(point.at("bound")));
  }
  return make_chart_plot(
      {.title = "Duality gap against the horizon",
       .caption = "The gap of the average strategies. " + format_confidence_caption(result),
       .x_label = "rounds played",
       .y_label = "duality gap",
       .x_column = "rounds",
       .note = format_field(game, "learner").text + " in self-play",
       .series = {mean, reported_run, bound}});
}

}  // namespace ftpl
