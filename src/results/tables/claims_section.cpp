// Renders the section `claims`. A built-in claim gets one row, for its worst entry. A user-defined
// claim gets a table of all its entries.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "results/entries.h"
#include "results/tables/qualifications.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

struct ClaimGroup {
  std::string name;
  std::vector<const Json*> evaluated;
  std::vector<const Json*> skipped;
};

std::vector<ClaimGroup> group_claims_by_label(const Json& claims) {
  std::vector<ClaimGroup> groups;
  for (const Json& claim : claims) {
    std::string name = format_claim_label(claim);
    if (claim.contains("part")) name += fmt::format(" {}", format_field(claim, "part").text);
    auto group = std::ranges::find(groups, name, &ClaimGroup::name);
    if (group == groups.end()) group = groups.insert(group, {name, {}, {}});
    (claim.at("verdict") == "skipped" ? group->skipped : group->evaluated).push_back(&claim);
  }
  return groups;
}

std::string format_claim_position(const Json& result, const Json& claim) {
  std::string position = format_sweep_position(result, claim);
  if (!claim.contains("rule")) return position;
  return fmt::format("{}, rule {}", position, format_field(claim, "rule").text);
}

// A sort key that increases as the claim approaches violation.
double compute_tightness(const Json& claim) {
  if (!claim.at("ratio").is_null()) return number(claim.at("ratio"));
  const double failure_probability = number(claim.at("left").at("estimate"));
  const Json required_shift =
      claim.value("/least_shift/lower"_json_pointer, claim.value("smallest_shift", Json()));
  if (failure_probability > 0 || required_shift.is_null()) return failure_probability;
  return -1 / (1 + number(required_shift) / std::max(number(claim.at("shift")), 1e-300));
}

// Less for a worse entry. A violation in a large dimension may lack a witness.
std::tuple<int, bool, double> rank_claim_entry(const Json* claim) {
  return {get_verdict_rank(*claim), claim->at("witness").is_null(), -compute_tightness(*claim)};
}

const Json& find_worst_entry(const ClaimGroup& group) {
  return *std::ranges::min(group.evaluated, {}, rank_claim_entry);
}

// All entries or, if dimensions or coordinates make them many, the closest to a violation.
std::vector<const Json*> select_claim_rows(const ClaimGroup& group) {
  constexpr std::size_t kMaxCompleteRows = 64;
  constexpr std::size_t kWorstRowCount = 16;
  std::vector<const Json*> rows = group.evaluated;
  const Json& first = *rows.front();
  if (rows.size() <= kMaxCompleteRows || (!first.contains("d") && first.at("coordinate").is_null()))
    return rows;
  std::ranges::stable_sort(rows, {}, rank_claim_entry);
  rows.resize(kWorstRowCount);
  return rows;
}

// Results of version 0.1.0 lack the key `exhaustive`.
bool is_exhaustive(const Json& claim) {
  return claim.value("exhaustive", claim.at("verdict") == "holds");
}

std::string format_shift_bracket(const Json& bracket) {
  const double lower = number(bracket.at("lower"));
  const double upper = number(bracket.at("upper"));
  if (upper <= lower * (1 + 1e-6)) return format_rounded_up(lower, 4);
  return format_rounded_down(lower, 4) + " to " + format_rounded_up(upper, 4);
}

// Results of version 0.1.0 have only smallest_shift, which an unsampled sigma may exceed.
std::string format_shifts(const ClaimGroup& group, const Json& worst) {
  if (worst.contains("least_shift")) {
    return fmt::format("; shift {}, needed {}", format_field(worst, "shift").text,
                       format_shift_bracket(worst.at("least_shift")));
  }
  if (!worst.contains("smallest_shift")) return "";
  const double required_shift = number(worst.at("smallest_shift"));
  const bool exhaustive =
      std::ranges::all_of(group.evaluated, [](const Json* claim) { return is_exhaustive(*claim); });
  return fmt::format("; shift {}, needed {}", format_field(worst, "shift").text,
                     exhaustive
                         ? format_rounded_up(required_shift, 4)
                         : "at least " + format_rounded_down(required_shift, 4) + " (sampled)");
}

std::string format_pointwise_outcome(const ClaimGroup& group, const Json& worst) {
  if (worst.at("verdict") == "violated") {
    const std::string shifts = worst.contains("least_shift") ? format_shifts(group, worst) : "";
    if (number(worst.at("left").at("upper")) == 0) return "fails at ties alone" + shifts;
    return "P(fails) = " + format_estimate_with_interval(read_estimate(worst.at("left"))) + shifts;
  }
  if (std::ranges::all_of(group.evaluated,
                          [](const Json* claim) { return claim->value("vacuous", false); })) {
    return "cannot fail: its margin spans the domain";
  }
  if (worst.at("verdict") == "holds") {
    return "for every sigma in the noise's support" + format_shifts(group, worst);
  }
  double max_failure_probability = 0;
  for (const Json* claim : group.evaluated)
    max_failure_probability =
        std::max(max_failure_probability, number(claim->at("left").at("upper")));
  return "P(fails) <= " + format_rounded_up(max_failure_probability, 2) +
         format_shifts(group, worst);
}

std::string format_claim_sides(const Json& claim) {
  std::string text =
      fmt::format("{} against {}", format_estimate(read_estimate(claim.at("left"))).text,
                  format_estimate(read_estimate(claim.at("right"))).text);
  if (!claim.at("ratio").is_null()) text += ", ratio " + format_ratio(claim).text;
  return text;
}

// Empty if the only one is the left side, which has its own columns.
std::string format_expectations(const Json& claim) {
  constexpr std::size_t kMaxListedCount = 4;
  if (!claim.contains("expectations")) return "";
  const Json& terms = claim.at("expectations");
  if (terms.size() == 1 && read_estimate(terms.front()) == read_estimate(claim.at("left")))
    return "";
  std::vector<std::string> parts;
  for (const auto& [text, term] : terms.items()) {
    parts.push_back(parts.size() == kMaxListedCount
                        ? "..."
                        : text + " = " + format_estimate_with_interval(read_estimate(term)));
    if (parts.size() > kMaxListedCount) break;
  }
  if (claim.contains("difference")) {
    parts.push_back("left - right = " +
                    format_estimate_with_interval(read_estimate(claim.at("difference"))));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

// Appends the witness of a violated claim, or the reason for an undecided one.
void append_verdict_note(const Json& result, const ClaimGroup& group,
                         std::vector<std::string>& notes) {
  const Json& worst = find_worst_entry(group);
  const std::string position = format_claim_position(result, worst);
  const std::string subject =
      position.empty() ? group.name : fmt::format("{}, at {},", group.name, position);
  if (!worst.at("witness").is_null()) {
    notes.push_back(
        fmt::format("{} is violated: {}.", subject, format_witness(worst.at("witness"))));
  } else if (worst.at("verdict") == "undecided") {
    notes.push_back(
        fmt::format("{} is undecided: {}.", subject, format_field(worst, "reason").text));
  }
}

void append_replacement_notes(const std::vector<ClaimGroup>& groups,
                              std::vector<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> names_by_note;
  for (const ClaimGroup& group : groups) {
    if (group.evaluated.empty() || !group.evaluated.front()->contains("replaced")) continue;
    const Json& claim = *group.evaluated.front();
    names_by_note[describe_replacements(claim)].push_back(claim.at("name"));
  }
  for (const auto& [note, names] : names_by_note) {
    notes.push_back(fmt::format("{}: {}", fmt::join(names, ", "), note));
  }
}

void append_skip_notes(const std::vector<ClaimGroup>& groups, std::vector<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> names_by_reason;
  for (const ClaimGroup& group : groups) {
    std::map<std::string, std::size_t> counts;
    for (const Json* claim : group.skipped) ++counts[claim->at("reason")];
    for (const auto& [reason, count] : counts) {
      const bool is_always_skipped = group.evaluated.empty() && counts.size() == 1;
      names_by_reason[reason].push_back(group.name +
                                        (is_always_skipped ? "" : fmt::format(" ({}x)", count)));
    }
  }
  for (const auto& [reason, names] : names_by_reason) {
    notes.push_back(fmt::format("Skipped {}: {}.", fmt::join(names, ", "), reason));
  }
}

Table make_user_claim_table(const Json& result, const ClaimGroup& group) {
  const std::string statement = group.evaluated.front()->at("statement");
  Table table{
      .name = "own-claim",
      .title = "Claim " + (statement == group.name ? "" : group.name + ": ") + statement +
               format_round_coverage(result, result.at("claims")),
      .columns = {"where", "left", "lower", "upper", "right", "ratio", "verdict", "values"}};
  const bool is_pointwise = is_pointwise_claim(*group.evaluated.front());
  if (is_pointwise) table.columns[1] = "P(fails)";
  table.columns.emplace_back("expectations");
  for (const Json* claim : select_claim_rows(group)) {
    std::vector<std::string> values;
    for (const auto& [name, value] : claim->at("values").items()) {
      values.push_back(fmt::format("{}={:.4g}", name, number(value)));
    }
    const IntervalCells left = make_interval_cells(read_estimate(claim->at("left")), 5);
    table.rows.push_back(
        {{format_claim_position(result, *claim)},
         left.estimate,
         left.lower,
         left.upper,
         is_pointwise ? TableCell{} : format_estimate(read_estimate(claim->at("right"))),
         is_pointwise ? TableCell{} : format_ratio(*claim),
         {format_verdict(*claim)},
         {fmt::format("{}", fmt::join(values, " "))},
         {format_expectations(*claim)}});
  }
  table.drop_empty_columns();
  if (table.rows.size() < group.evaluated.size()) {
    table.notes.push_back(
        fmt::format("These are the worst {} of {} entries; --json and --out give them all.",
                    table.rows.size(), group.evaluated.size()));
  }
  // Name the worst row, because the HTML report truncates long tables.
  if (group.evaluated.size() > 1) {
    const Json& worst = find_worst_entry(group);
    const std::string example =
        worst.at("verdict") == "holds" ? "" : ", as at " + format_claim_position(result, worst);
    table.notes.push_back(
        fmt::format("Verdict: {}{}.", summarize_verdicts(group.evaluated), example));
  }
  append_verdict_note(result, group, table.notes);
  return table;
}

}  // namespace

bool is_pointwise_claim(const Json& claim) {
  return claim.contains("draws") && claim.at("ratio").is_null();
}

std::vector<Table> make_claims_tables(const Json& result) {
  const std::vector<ClaimGroup> groups = group_claims_by_label(result.at("claims"));
  Table summary{.name = "claims",
                .title = "Claims" + format_round_coverage(result, result.at("claims")),
                .columns = {"claim", "verdict", "worst case", "found"}};
  std::vector<Table> tables;
  for (const ClaimGroup& group : groups) {
    if (group.evaluated.empty()) continue;
    if (group.evaluated.front()->contains("statement")) {
      tables.push_back(make_user_claim_table(result, group));
      continue;
    }
    const Json& worst = find_worst_entry(group);
    summary.rows.push_back({{group.name},
                            {summarize_verdicts(group.evaluated)},
                            {format_claim_position(result, worst)},
                            {is_pointwise_claim(worst) ? format_pointwise_outcome(group, worst)
                                                       : format_claim_sides(worst)}});
    append_verdict_note(result, group, summary.notes);
  }
  summary.drop_empty_columns();
  append_replacement_notes(groups, summary.notes);
  append_skip_notes(groups, summary.notes);
  if (!summary.rows.empty() || !summary.notes.empty()) tables.insert(tables.begin(), summary);
  return tables;
}

}  // namespace ftpl
