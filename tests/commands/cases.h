// Helpers that run commands on the problems in tests/cases, with options as strings.
#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "commands/command.h"
#include "numeric/rational.h"
#include "results/entries.h"

namespace ftpl::testing {

using OptionValues = std::vector<std::pair<std::string, std::string>>;

inline std::filesystem::path get_case_path(const std::string& name) {
  return FTPL_SOURCE_DIR "/tests/cases/" + name + ".toml";
}

inline Problem load_case(const std::string& name) { return load_problem(get_case_path(name)); }

// Unless `options` sets --confidence, each interval fails to cover with probability below 1e-6.
inline Result run_with_options(const std::string& name, const ProblemSource& problem,
                               const OptionValues& option_values = {},
                               const ExecutionContext& execution = {}) {
  BoundRequest request{problem, {}, execution};
  for (const auto& [option, text] : option_values) request.arguments.add(option, text);
  if (name != "oracle" && !request.arguments.has_flag("confidence")) {
    request.arguments.add("confidence", "0.999999");
  }
  return run_bound_command(find_command(name), request);
}

inline Json run_case(const std::string& command, const std::string& name,
                     const OptionValues& option_values = {}) {
  return run_with_options(command, get_case_path(name), option_values).json();
}

// `coordinate` is 1-based; 0 selects the claim on the total.
inline Json find_claim_entry(const Json& result, const std::string& name, int coordinate = 0) {
  for (const Json& claim : result.at("claims")) {
    if (claim.at("name") != name) continue;
    if (claim.at("coordinate") == (coordinate == 0 ? Json() : Json(coordinate))) return claim;
  }
  throw std::logic_error("no entry for " + name);
}

// The tolerance allows for reference values with twelve significant digits.
inline bool encloses(const Json& interval, double value) {
  const Estimate bounds = read_estimate(interval);
  const double tolerance = 1e-11 * std::abs(value);
  return bounds.lower <= value + tolerance && value - tolerance <= bounds.upper;
}

// Converts a JSON number or a string "p/q" to double, with rounding.
inline double parse_witness_number(const Json& value) {
  return value.is_string() ? to_double(Rational(value.get<std::string>())) : number(value);
}

inline bool near(const Json& value, double expected) {
  return std::abs(number(value) - expected) <= 1e-12 * std::abs(expected);
}

}  // namespace ftpl::testing
