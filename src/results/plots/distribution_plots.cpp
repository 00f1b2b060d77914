// Plots of the distribution of the play in the last step of a sweep.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "results/distribution_entry.h"
#include "results/entries.h"
#include "results/plots/chart.h"
#include "results/plots/plots.h"

namespace ftpl {
namespace {

constexpr std::size_t kMaxDistributionPoints = 250;

Chart make_distribution_chart(const Json& result, std::string title, std::string x_label,
                              std::string y_label, std::string x_column) {
  return {.title = std::move(title),
          .caption = format_confidence_caption(result),
          .x_label = std::move(x_label),
          .y_label = std::move(y_label),
          .x_column = std::move(x_column),
          .note = format_sweep_annotation(get_detailed_distribution(result)),
          .log_x = false,
          .connect_points = false};
}

}  // namespace

std::optional<Plot> make_leader_probability_plot(const Json& result) {
  const Json& leaders = get_detailed_distribution(result).at("leaders");
  if (leaders.empty()) return std::nullopt;
  Chart chart = make_distribution_chart(result, "The likeliest leaders", "rank in round t",
                                        "probability of leading", "rank");
  chart.series = {{"round t"}, {"round t + 1"}};
  for (std::size_t i = 0; i < std::min(leaders.size(), kMaxDistributionPoints); ++i) {
    const auto rank = static_cast<double>(i + 1);
    chart.series[0].points.push_back({rank, read_estimate(leaders[i].at("probability"))});
    chart.series[1].points.push_back({rank, read_estimate(leaders[i].at("next_probability"))});
  }
  return make_chart_plot(std::move(chart));
}

std::optional<Plot> make_mean_play_plot(const Json& result) {
  const Json& mean = get_detailed_distribution(result).at("mean");
  if (mean.size() < 3) return std::nullopt;
  Chart chart =
      make_distribution_chart(result, "The mean play", "coordinate k", "E w_{t,k}", "coordinate");
  chart.log_y = false;
  if (mean.size() > kMaxDistributionPoints)
    chart.caption += " Only the first coordinates are shown.";
  chart.series = {{"mean"}};
  for (std::size_t k = 0; k < std::min(mean.size(), kMaxDistributionPoints); ++k)
    chart.series[0].points.push_back({static_cast<double>(k + 1), read_estimate(mean[k])});
  return make_chart_plot(std::move(chart));
}

}  // namespace ftpl
