// The options that several commands share (docs/commands.md).
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ftpl/interval.h"

namespace ftpl {

// The errors are half-widths of the interval, and the run stops when either is reached.
struct StoppingRule {
  double relative_error = 0.01;
  double absolute_error = 0;
  std::optional<std::uint64_t> draws;      // fixed draw count
  std::optional<std::uint64_t> max_draws;  // if unset, get_work_budget() caps the run

  double half_width(double estimate) const;
  bool is_reached(const Estimate& value) const;
  // The work limit that applies without max_draws. It grows as relative_error decreases.
  double get_work_budget() const;
  bool operator==(const StoppingRule&) const = default;
};

// The enumerators are the methods that every command accepts. parse_method gives the others.
enum class Method { kAuto, kPlain, kExact };

// The Method with the name that results give it, such as "lines". Throws InputError if none has it.
Method parse_method(std::string_view name);

// Selects the measure of the total. The per-coordinate stability is always E |w_t,k - w_(t+1),k|.
enum class Measure { kL1, kL2, kLinf, kLoss, kSwitch };

// A number or a formula. The constructors are implicit, to allow `options.etas = {0.1, "1 /
// sqrt(t)"}`.
struct FormulaText : std::string {
  using std::string::string;
  FormulaText(std::string text) : std::string(std::move(text)) {}  // NOLINT(*-explicit-*)
  FormulaText(double number);                                      // NOLINT(*-explicit-*)
};

// An inclusive range of 1-based rounds.
struct RoundRange {
  static constexpr std::size_t kEnd = std::numeric_limits<std::size_t>::max();

  RoundRange(std::size_t round) : first(round), last(round) {}  // NOLINT(*-explicit-*)
  RoundRange(std::size_t from, std::size_t to) : first(from), last(to) {}
  static RoundRange all() { return {1, kEnd}; }

  std::size_t first;
  std::size_t last;
};

// Options of every Monte Carlo command.
struct SamplingOptions {
  StoppingRule target;
  Method method = Method::kAuto;
  double confidence = 0.95;
  std::uint64_t seed = 0;
  std::optional<std::string> ties;  // overrides the problem's tie rule
  std::vector<FormulaText> etas;    // each overrides the problem's eta in turn
};

// Whether a result includes the section `leaders`, from which the figures of the leaders are drawn.
enum class LeaderPolicy {
  kNever,
  kIfEnumerable,
  kAlways,  // warns if the points cannot be enumerated
};

// Options of every command that sweeps over rounds.
struct SweepOptions : SamplingOptions {
  std::vector<RoundRange> rounds;  // default: up to 16, evenly spaced from 1 to T
  std::vector<std::size_t> sizes;  // each overrides the grid size in turn
  Measure measure = Measure::kL1;
  std::vector<std::size_t> dimensions{};  // each overrides the grid's dimension in turn
  LeaderPolicy leaders = LeaderPolicy::kNever;
};

}  // namespace ftpl
