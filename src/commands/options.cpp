#include "commands/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "commands/rate_range.h"
#include "results/entries.h"
#include "stability/method.h"

namespace ftpl {
namespace {

// Limits the entries of a sweep, and their coordinates.
std::size_t choose_default_round_count(const std::vector<std::size_t>& dimensions) {
  constexpr std::size_t kMaxRoundCount = 16;
  constexpr std::size_t kEntryBudget = 256;
  constexpr std::size_t kCoordinateBudget = 160'000;
  if (dimensions.empty()) return kMaxRoundCount;
  const std::size_t coordinate_count = std::reduce(dimensions.begin(), dimensions.end());
  return std::clamp<std::size_t>(
      std::min(kEntryBudget / dimensions.size(), kCoordinateBudget / coordinate_count), 2,
      kMaxRoundCount);
}

// Indexed by the value of Measure.
const std::vector<std::string>& get_measure_names() {
  static const std::vector<std::string> names = {"l1", "l2", "linf", "loss", "switch"};
  return names;
}

RoundRange parse_round_range(const std::string& text) {
  if (text == "all") return RoundRange::all();
  const std::size_t colon = text.find(':');
  try {
    if (colon == std::string::npos) return parse_count("round", text);
    return {parse_count("round", text.substr(0, colon)),
            parse_count("round", text.substr(colon + 1))};
  } catch (const InputError&) {
    throw_option_error(
        "round", "got '{}'; expected rounds from 1 on, such as 5, 1,10,100, 1:100 or all", text);
  }
}

void validate_sampling_options(const SamplingOptions& options) {
  const StoppingRule& target = options.target;
  if (!(options.confidence > 0 && options.confidence < 1)) {
    throw_option_error("confidence",
                       "got {}; expected a probability strictly between 0 and 1, such as 0.95",
                       options.confidence);
  }
  for (const auto& [name, value] : {std::pair("rel-error", target.relative_error),
                                    std::pair("abs-error", target.absolute_error)}) {
    if (!(value >= 0 && std::isfinite(value))) {
      throw_option_error(name, "got {}; expected a number above 0", value);
    }
  }
  if (target.relative_error == 0 && target.absolute_error == 0 && !target.draws) {
    throw_input_error("{} and {}: neither is above 0; expected a positive error tolerance",
                      quote_option("rel-error"), quote_option("abs-error"));
  }
  if (target.draws == 0U || target.max_draws == 0U) {
    throw_option_error(target.draws == 0U ? "draws" : "max-draws", "got 0; expected at least 1");
  }
  if (target.draws && target.max_draws && *target.draws > *target.max_draws) {
    throw_option_error("draws", "got {}; expected at most {}, {}", *target.draws,
                       quote_option("max-draws"), *target.max_draws);
  }
}

}  // namespace

FormulaText::FormulaText(double number) : std::string(fmt::format("{}", number)) {}

const std::string& get_measure_name(Measure measure) {
  return get_measure_names().at(std::to_underlying(measure));
}

Option declare_ties_option() { return {"ties", "RULE", "The tie rule, in place of the problem's"}; }

Option declare_dimension_option() {
  return {"dimension", "LIST", "Dimensions of the grid, as 2,4,8 or 1:100, with the exponent in d"};
}

std::vector<Option> declare_sampling_options() {
  return {
      {"eta", "LIST",
       "Rates: numbers, logarithmic ranges such as 1e-4:1:9, or formulas in t, T and d"},
      {"rel-error", "X", "Stop at a half-width of X times the estimate (default 0.01)"},
      {"abs-error", "X",
       "Stop at a half-width of X; with a relative error, at whichever comes first"},
      {"draws", "N", "Make exactly N draws, such as 1e6"},
      {"max-draws", "N", "The maximum number of draws under an error tolerance"},
      {"method", "NAME",
       fmt::format("One of {} (default auto)", fmt::join(get_method_names(), ", "))},
      {"confidence", "P", "All intervals and verdicts hold together with this (default 0.95)"},
      declare_ties_option(),
      {"seed", "N", "The seed of the noise (default 0)"},
  };
}

std::vector<Option> declare_sweep_options() {
  return concatenate_options(
      {{{"round", "ROUNDS", "5, 1,10,100, 1:100 or all (default: up to 16, spread evenly)"},
        {"size", "LIST", "Grid sizes in place of the problem's"},
        {"measure", "NAME", "l1 (default), l2, linf, loss (the loss gap) or switch"}},
       declare_sampling_options()});
}

void read_options(const Arguments& arguments, SamplingOptions& options) {
  StoppingRule& target = options.target;
  if (const auto error = arguments.get_real("abs-error")) {
    target.absolute_error = *error;
    target.relative_error = 0;  // otherwise its default could stop the run before --abs-error
  }
  target.relative_error = arguments.get_real("rel-error").value_or(target.relative_error);
  target.draws = arguments.get_count("draws");
  target.max_draws = arguments.get_count("max-draws");
  if (const auto method = arguments.get_text("method")) options.method = parse_method(*method);
  options.confidence = arguments.get_real("confidence").value_or(options.confidence);
  options.seed = arguments.get_count("seed", 0).value_or(options.seed);
  options.ties = arguments.get_text("ties");
  for (const std::string& eta : arguments.get_list("eta")) options.etas.emplace_back(eta);
}

void read_options(const Arguments& arguments, SweepOptions& options) {
  read_options(arguments, static_cast<SamplingOptions&>(options));
  for (const std::string& text : arguments.get_list("round")) {
    options.rounds.push_back(parse_round_range(text));
  }
  for (const std::string& text : arguments.get_list("size")) {
    options.sizes.push_back(parse_count("size", text));
  }
  if (const auto measure = arguments.get_choice("measure", get_measure_names())) {
    options.measure = static_cast<Measure>(*measure);
  }
  if (arguments.has_flag("out")) options.leaders = LeaderPolicy::kIfEnumerable;
  if (arguments.has_flag("leaders")) options.leaders = LeaderPolicy::kAlways;
}

std::vector<std::size_t> read_dimensions(const Arguments& arguments, std::size_t max_dimension) {
  std::vector<std::size_t> dimensions;
  for (const std::string& text : arguments.get_list("dimension")) {
    const std::size_t colon = text.find(':');
    const std::uint64_t first = parse_count("dimension", text.substr(0, colon));
    const std::uint64_t last = parse_count("dimension", text.substr(colon + 1));
    if (first > last || last > max_dimension) {
      throw_option_error("dimension",
                         "got '{}'; expected dimensions from 1 to {}, such as 8, 2,4,8 or 1:12",
                         text, max_dimension);
    }
    for (std::size_t d = first; d <= last; ++d) dimensions.push_back(d);
  }
  return dimensions;
}

std::vector<std::size_t> sort_dimensions(std::vector<std::size_t> dimensions,
                                         std::size_t max_dimension) {
  for (const std::size_t d : dimensions) {
    if (d < 1 || d > max_dimension)
      throw_option_error("dimension", "got {}; expected 1 to {}", d, max_dimension);
  }
  std::ranges::sort(dimensions);
  dimensions.erase(std::unique(dimensions.begin(), dimensions.end()), dimensions.end());
  return dimensions;
}

Json start_result(std::string_view command, const SamplingOptions& options) {
  validate_sampling_options(options);
  const StoppingRule& target = options.target;
  Json result = make_result_header(command);
  result["seed"] = options.seed;
  result["confidence"] = options.confidence;
  result["target"] = {{"method", get_method_name(options.method)},
                      {"rel_error", target.relative_error},
                      {"abs_error", target.absolute_error},
                      {"draws", target.draws ? Json(*target.draws) : Json()},
                      {"max_draws", target.max_draws ? Json(*target.max_draws) : Json()}};
  return result;
}

std::vector<std::size_t> resolve_rounds(const std::vector<RoundRange>& ranges, std::size_t horizon,
                                        const std::vector<std::size_t>& dimensions) {
  std::vector<std::size_t> rounds;
  if (ranges.empty()) {
    const std::size_t count = std::min(horizon, choose_default_round_count(dimensions));
    const std::size_t interval_count = std::max<std::size_t>(count, 2) - 1;
    for (std::size_t i = 0; i < count; ++i)
      rounds.push_back(1 + (i * (horizon - 1) + interval_count / 2) / interval_count);
  }
  for (const RoundRange& range : ranges) {
    const std::size_t last =
        range.last == RoundRange::kEnd && range.first == 1 ? horizon : range.last;
    for (const std::size_t end : {range.first, last}) {
      if (end < 1 || end > horizon)
        throw_option_error("round", "got {}; expected 1 to {}", end, horizon);
    }
    if (range.first > last)
      throw_option_error("round", "got {}:{}; expected first <= last", range.first, last);
    for (std::size_t round = range.first; round <= last; ++round) rounds.push_back(round);
  }
  std::ranges::sort(rounds);
  rounds.erase(std::unique(rounds.begin(), rounds.end()), rounds.end());
  return rounds;
}

std::vector<std::optional<Formula>> resolve_etas(const std::vector<FormulaText>& etas,
                                                 const Problem& problem) {
  if (etas.empty()) return {problem.noise.eta};
  std::vector<std::optional<Formula>> formulas;
  for (const std::string& text : expand_rate_ranges(etas)) {
    try {
      formulas.emplace_back(Formula(text, {"t", "T", "d"}));
    } catch (const InputError& error) {
      throw_option_error("eta", "{}", error.what());
    }
  }
  return formulas;
}

}  // namespace ftpl
