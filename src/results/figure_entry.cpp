#include "results/figure_entry.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>
#include <vector>

#include "results/entries.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

std::set<SweepKey> find_violated_bounds(const Json& result) {
  std::set<SweepKey> steps;
  if (!result.contains("claims")) return steps;
  for (const Json& claim : result.at("claims")) {
    if (claim.at("verdict") == "violated" && !claim.contains("draws"))
      steps.insert(get_sweep_key(claim));
  }
  return steps;
}

}  // namespace

std::size_t select_figure_candidate(std::span<const FigureCandidate> candidates) {
  constexpr double kVisibleFraction = 0.1;
  const bool has_violation = std::ranges::any_of(candidates, &FigureCandidate::violates_bound);
  std::vector<std::size_t> eligible;
  bool has_positive_lower_bound = false;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].violates_bound != has_violation) continue;
    eligible.push_back(i);
    has_positive_lower_bound |= candidates[i].stability.lower > 0;
  }
  const auto get_stability = [&](std::size_t i) {
    const Estimate& stability = candidates[i].stability;
    return has_positive_lower_bound ? stability.lower : stability.estimate;
  };
  const double max_stability = get_stability(std::ranges::max(eligible, {}, get_stability));
  return std::ranges::max(eligible, {}, [&](std::size_t i) {
    return std::tuple(get_stability(i) >= kVisibleFraction * max_stability, candidates[i].position,
                      get_stability(i));
  });
}

const Json* select_figure_entry(const Json& result, const Json& entries) {
  const std::set<SweepKey> violated = find_violated_bounds(result);
  std::vector<FigureCandidate> candidates;
  for (const Json& entry : entries) {
    candidates.push_back(
        {read_estimate(entry),
         {entry.value("d", 0.0), entry.value("size", 0.0), number(entry.at("round"))},
         violated.contains(get_sweep_key(entry))});
  }
  return candidates.empty() ? nullptr : &entries.at(select_figure_candidate(candidates));
}

}  // namespace ftpl
