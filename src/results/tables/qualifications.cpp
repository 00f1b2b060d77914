#include "results/tables/qualifications.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "results/entries.h"
#include "results/tables/sections.h"

namespace ftpl {

std::string format_replaced_parameters(const Json& entry) {
  if (!entry.contains("replaced")) return "";
  std::vector<std::string> parameters;
  for (const auto& item : entry.at("replaced").items()) parameters.push_back(item.key());
  return fmt::format("{}", fmt::join(parameters, " and "));
}

std::string describe_replacements(const Json& entry) {
  std::vector<std::string> assignments;
  for (const auto& item : entry.at("replaced").items()) {
    assignments.push_back(fmt::format("{} = {}", item.key(), item.value().get<std::string>()));
  }
  return fmt::format(
      "judged with your {}, not the paper's, so this is no verdict on the published claim.",
      fmt::join(assignments, " and "));
}

std::string summarize_verdicts(std::span<const Json* const> claims) {
  const auto get_rank = [](const Json* claim) { return get_verdict_rank(*claim); };
  const Json& worst = *std::ranges::min(claims, {}, get_rank);
  const auto claim_count = std::ssize(claims);
  const auto worst_count = std::ranges::count(claims, get_verdict_rank(worst), get_rank);
  const auto vacuous_count = std::ranges::count_if(
      claims, [](const Json* claim) { return claim->value("vacuous", false); });
  std::string text = worst.at("verdict");
  if (worst_count < claim_count) text += fmt::format(" in {} of {}", worst_count, claim_count);
  if (vacuous_count == claim_count) return text + " (vacuous)";
  if (vacuous_count == 0) return text;
  return text + fmt::format(" (vacuous in {} of {})", vacuous_count, claim_count);
}

TableCell format_ratio(const Json& claim) {
  constexpr double kRelativeWidth = 0.1;
  if (claim.at("ratio").is_null()) return {};
  const Interval ratio_bounds =
      read_estimate(claim.at("left")).interval() / read_estimate(claim.at("right")).interval();
  const double ratio = number(claim.at("ratio"));
  if (ratio_bounds.width() <= kRelativeWidth * std::abs(ratio)) return make_number_cell(ratio, 3);
  return {fmt::format("{} to {}", format_rounded_down(ratio_bounds.lower, 2),
                      format_rounded_up(ratio_bounds.upper, 2)),
          ratio};
}

std::string format_round_coverage(const Json& result, const Json& entries) {
  if (!result.contains("/sweep/round"_json_pointer)) return "";
  std::set<std::size_t> rounds;
  for (const Json& entry : entries) rounds.insert(entry.at("round").get<std::size_t>());
  const std::size_t horizon = result.at("problem").at("rounds");
  return rounds.size() < horizon ? fmt::format(", in {} of {} rounds", rounds.size(), horizon) : "";
}

std::optional<std::string> find_strict_failure(const Json& result) {
  if (!result.value("strict", false) || !result.contains("claims")) return std::nullopt;
  if (result.contains("interrupted")) return std::nullopt;
  bool any_evaluated = false;
  for (const Json& claim : result.at("claims")) {
    const Json& verdict = claim.at("verdict");
    if (verdict == "undecided" || (verdict == "skipped" && claim.value("named", false))) {
      return fmt::format("{} is {}", format_field(claim, "name").text,
                         format_field(claim, "verdict").text);
    }
    any_evaluated |= verdict != "skipped";
  }
  if (any_evaluated) return std::nullopt;
  return "every claim is skipped";
}

void add_rounding_note(const Json& entries, Table& table) {
  if (std::ranges::none_of(entries,
                           [](const Json& entry) { return entry.contains("rests_on_rounding"); }))
    return;
  table.notes.emplace_back(
      "The outcome rests on rounding: a tie or an equality cannot be decided in exact arithmetic. "
      "Intervals cover both outcomes, and lists of ties include the undecided ones.");
}

}  // namespace ftpl
