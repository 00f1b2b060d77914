#include "results/convergence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "results/entries.h"

namespace ftpl {
namespace {

// `required_draws` is infinite if no draw count is predicted to suffice. The factors are margins.
std::string format_convergence_options(double required_draws, double half_width) {
  const std::string wider_target = fmt::format("--abs-error {:.2g}", 1.1 * half_width);
  if (std::isinf(required_draws)) return fmt::format("It converges with {}.", wider_target);
  return fmt::format("It is predicted to converge with --max-draws {:.0f}, or with {}.",
                     2 * required_draws, wider_target);
}

}  // namespace

void write_required_draws(Json& entry, double draws) {
  if (draws > 0 && draws < 1e15) entry["required_draws"] = static_cast<std::uint64_t>(draws);
}

std::string format_convergence_advice(const Json& entry, const Json& interval) {
  return format_convergence_options(entry.value("required_draws", HUGE_VAL),
                                    read_estimate(interval).half_width());
}

void add_convergence_notes(const Json& entries, Table& table) {
  bool has_unconverged_entry = false;
  double required_draws = 0;
  double half_width = 0;
  for (const Json& entry : entries) {
    if (entry.at("converged") == true || entry.contains("skipped")) continue;
    has_unconverged_entry = true;
    required_draws = std::max(required_draws, entry.value("required_draws", HUGE_VAL));
    half_width = std::max(half_width, read_estimate(entry).half_width());
  }
  if (!has_unconverged_entry) return;
  table.notes.emplace_back(
      "Not converged: the interval is valid, but wider than --rel-error or --abs-error asks.");
  if (half_width > 0 && std::isfinite(half_width))
    table.notes.push_back(format_convergence_options(required_draws, half_width));
}

}  // namespace ftpl
