// Builds the plots of a result from its JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/plots/plot.h"
#include "results/result.h"

namespace ftpl {

// Each function takes the whole result, is called only if its section exists, and returns nullopt
// if there is too little data. To add a figure, write such a function and add a row to kFigures in
// figures.cpp.
std::optional<Plot> make_eta_plot(const Json& result);
std::optional<Plot> make_round_plot(const Json& result);
std::optional<Plot> make_size_plot(const Json& result);
std::optional<Plot> make_dimension_plot(const Json& result);
std::optional<Plot> make_coordinates_plot(const Json& result);
std::optional<Plot> make_leader_probability_plot(const Json& result);
std::optional<Plot> make_mean_play_plot(const Json& result);
std::optional<Plot> make_ties_plot(const Json& result);
std::optional<Plot> make_leader_line_plot(const Json& result);
std::optional<Plot> make_leader_map_plot(const Json& result);
std::optional<Plot> make_regret_plot(const Json& result);
std::optional<Plot> make_horizon_plot(const Json& result);
std::optional<Plot> make_regret_dimension_plot(const Json& result);
std::optional<Plot> make_gap_plot(const Json& result);
std::optional<Plot> make_witness_plot(const Json& result);
std::optional<Plot> make_hunt_plot(const Json& result);

std::vector<Plot> make_result_plots(const Json& result);
// Returns every plot name that any result can produce.
std::vector<std::string> list_plot_names();

// Rounds a rate that is a number to four digits, and leaves a formula unchanged.
std::string format_rate_label(const std::string& rate);
// Returns text such as "size 33, round 5, η = 0.1".
std::string format_sweep_annotation(const Json& entry);
// Returns a sentence with the joint confidence level of the plotted intervals.
std::string format_confidence_caption(const Json& result);

}  // namespace ftpl
