// The table of figures, and the text that they share.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "results/plots/plots.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

struct FigureSpec {
  const char* name;
  const char* section;
  std::optional<Plot> (*make)(const Json& result);
};

// In display order.
constexpr auto kFigures = std::to_array<FigureSpec>({
    {"stability-eta", "stability", make_eta_plot},
    {"stability-round", "stability", make_round_plot},
    {"stability-size", "stability", make_size_plot},
    {"stability-dimension", "stability", make_dimension_plot},
    {"stability-coordinates", "stability", make_coordinates_plot},
    {"distribution-leaders", "distribution", make_leader_probability_plot},
    {"distribution-mean", "distribution", make_mean_play_plot},
    {"tie-rules", "ties", make_ties_plot},
    {"regret", "regret", make_regret_plot},
    {"regret-horizon", "regret", make_horizon_plot},
    {"regret-dimension", "regret", make_regret_dimension_plot},
    {"duality-gap", "game", make_gap_plot},
    {"hunt-dimensions", "hunt", make_hunt_plot},
    {"hunt-witness", "hunt", make_witness_plot},
    {"leader-line", "leaders", make_leader_line_plot},
    {"leader-map", "leaders", make_leader_map_plot},
});

}  // namespace

std::vector<Plot> make_result_plots(const Json& result) {
  std::vector<Plot> plots;
  for (const FigureSpec& spec : kFigures) {
    if (!result.contains(spec.section) || result.at(spec.section).empty()) continue;
    if (std::optional<Plot> plot = spec.make(result)) {
      plots.emplace_back(std::move(*plot)).name = spec.name;
    }
  }
  return plots;
}

std::vector<std::string> list_plot_names() {
  std::vector<std::string> names(kFigures.size());
  std::ranges::transform(kFigures, names.begin(), &FigureSpec::name);
  return names;
}

std::string format_rate_label(const std::string& rate) {
  double value = 0;
  const auto [end, error] = std::from_chars(rate.data(), rate.data() + rate.size(), value);
  const bool is_number = error == std::errc() && end == rate.data() + rate.size();
  return is_number ? make_number_cell(value).text : rate;
}

std::string format_sweep_annotation(const Json& entry) {
  std::vector<std::string> parts;
  for (const auto& [key, label] :
       {std::pair{"d", "d = "}, {"size", "size "}, {"round", "round "}, {"eta", "η = "}}) {
    const std::string value = format_field(entry, key).text;
    if (!value.empty())
      parts.push_back(label + (std::string_view(key) == "eta" ? format_rate_label(value) : value));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string format_confidence_caption(const Json& result) {
  return fmt::format("The intervals hold together with probability {}; some are too thin to see.",
                     number(result.at("confidence")));
}

}  // namespace ftpl
