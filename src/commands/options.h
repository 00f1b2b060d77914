// Declares and parses the options that several commands share.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "commands/arguments.h"
#include "ftpl/options.h"
#include "results/result.h"
#include "stability/stability.h"

namespace ftpl {

Option declare_ties_option();
Option declare_dimension_option();
std::vector<Option> declare_sampling_options();
std::vector<Option> declare_sweep_options();  // includes the sampling options

void read_options(const Arguments& arguments, SamplingOptions& options);
void read_options(const Arguments& arguments, SweepOptions& options);

// Reads a list of dimensions and ranges, such as 2,4,8 or 1:100, none above `max_dimension`.
std::vector<std::size_t> read_dimensions(const Arguments& arguments, std::size_t max_dimension);
// Returns `dimensions` sorted and distinct. Throws InputError for one outside [1, max_dimension].
std::vector<std::size_t> sort_dimensions(std::vector<std::size_t> dimensions,
                                         std::size_t max_dimension);

// Returns a result header that records `options`. Throws InputError for a value out of range.
Json start_result(std::string_view command, const SamplingOptions& options);

const std::string& get_measure_name(Measure measure);

// Expands `ranges` to sorted, distinct rounds. Throws InputError for a round outside [1, horizon].
// Empty `ranges` give evenly spaced rounds, fewer of them for many or large `dimensions`.
std::vector<std::size_t> resolve_rounds(const std::vector<RoundRange>& ranges, std::size_t horizon,
                                        const std::vector<std::size_t>& dimensions = {});

// Parses `etas`. If it is empty, returns the problem's eta, which may be nullopt.
std::vector<std::optional<Formula>> resolve_etas(const std::vector<FormulaText>& etas,
                                                 const Problem& problem);

}  // namespace ftpl
