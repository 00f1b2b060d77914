#include "results/tables/ties_section.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "results/convergence.h"
#include "results/entries.h"
#include "results/oracle_entry.h"
#include "results/tables/qualifications.h"

namespace ftpl {
namespace {

// A difference that is 0 up to rounding, relative to the stability, is shown as 0.
TableCell format_difference(const Json& entry) {
  const Estimate difference = read_estimate(entry.at("difference"));
  const bool is_zero = difference.interval().contains(0) &&
                       difference.half_width() <= 1e-9 * std::abs(number(entry.at("estimate")));
  return is_zero ? make_number_cell(0) : format_estimate(difference, 6);
}

std::string format_surviving_rules(const Json& entry) {
  if (!entry.at("skipped").is_null()) return "not checked";
  if (entry.value("vacuous", false)) return "vacuous: none can fail";
  const auto rules = entry.at("surviving_rules").get<std::vector<std::string>>();
  const bool all_survive = entry.at("witness").is_null();
  const auto unchecked = entry.value("unchecked_rules", std::vector<std::string>());
  if (!all_survive && rules.empty() && unchecked.empty()) return "none";
  std::string text = all_survive ? "all" : fmt::format("{}", fmt::join(rules, ", "));
  if (!unchecked.empty())
    text += fmt::format("{}not checked: {}", text.empty() ? "" : "; ", fmt::join(unchecked, ", "));
  return entry.at("exhaustive").get<bool>() ? text : text + " (sampled ties)";
}

}  // namespace

std::vector<Table> make_ties_tables(const Json& result) {
  Table table{
      .name = "ties",
      .title = fmt::format("Stability ({}) by tie rule{}", format_field(result, "measure").text,
                           format_round_coverage(result, result.at("ties"))),
      .columns = {"size", "round", "eta", "P(tie)", "rule", "stability", "lower", "upper",
                  "minus first", "method", "draws", "note"}};
  bool any_agree = false;
  bool any_differ = false;
  bool any_separate_run = false;
  std::set<std::string> skip_notes;
  const Json* first = nullptr;
  for (const Json& entry : result.at("ties")) {
    const bool agree = entry.at("rules_agree");
    const bool is_baseline = entry.at("rule") == "first";
    if (is_baseline) first = &entry;
    const bool has_separate_run = first != nullptr && (entry.at("draws") != first->at("draws") ||
                                                       entry.at("method") != first->at("method"));
    if (entry.contains("skipped")) {
      skip_notes.insert(fmt::format("The rule '{}' is only bounded, because {}.",
                                    format_field(entry, "rule").text,
                                    format_field(entry, "skipped").text));
    } else {
      any_separate_run |= has_separate_run;
    }
    (agree ? any_agree : any_differ) = true;
    if (agree && !is_baseline) continue;
    const IntervalCells total = make_interval_cells(read_estimate(entry), 6);
    table.rows.push_back(
        {format_field(entry, "size"),
         format_field(entry, "round"),
         format_field(entry, "eta"),
         is_baseline ? format_estimate(read_estimate(entry.at("tie_probability")), 6) : TableCell(),
         agree ? TableCell{"every rule"} : format_field(entry, "rule"),
         total.estimate,
         total.lower,
         total.upper,
         is_baseline ? TableCell() : format_difference(entry),
         is_baseline || has_separate_run ? format_field(entry, "method") : TableCell(),
         (is_baseline || has_separate_run) && entry.at("draws") != 0 ? format_field(entry, "draws")
                                                                     : TableCell(),
         {entry.contains("skipped")           ? "skipped"
          : entry.at("converged").get<bool>() ? ""
                                              : "not converged"}});
  }
  table.drop_empty_columns();
  if (any_agree) {
    table.notes.push_back(fmt::format(
        "The rules agree{}: a tie has probability 0, so the choice of rule changes nothing.",
        any_differ ? " where one row stands for them all" : ""));
  }
  if (any_differ) {
    table.notes.emplace_back(
        "The rules see the same noise, and every possible rule lies between nearest and farthest.");
  }
  table.notes.append_range(skip_notes);
  add_rounding_note(result.at("ties"), table);
  add_convergence_notes(result.at("ties"), table);
  if (any_separate_run) {
    table.notes.emplace_back(
        "A rule with a method of its own is costly to replay, and stops by its own budget. "
        "--max-draws gives all rules the same draws.");
  }
  return {table};
}

std::vector<Table> make_constructed_tie_tables(const Json& result) {
  Table table{.name = "constructed",
              .title = "Monotonicity at constructed ties, for every choice of minimizers" +
                       format_round_coverage(result, result.at("constructed")),
              .columns = {"size", "round", "eta", "shift", "tried", "at sigma", "shifted", "both",
                          "largest tie", "least slack", "violations", "surviving rules"}};
  bool exhaustive = true;
  bool fails_without_tie = false;
  for (const Json& entry : result.at("constructed")) {
    if (!entry.at("skipped").is_null() && entry.at("tried") == 0) continue;
    std::vector<TableCell>& row = table.rows.emplace_back();
    for (const char* key : {"size", "round", "eta", "shift", "tried", "at_sigma", "at_shifted",
                            "at_both", "largest_tie", "least_slack", "violations"}) {
      const bool is_huge_count = entry.contains(std::string(key) + "_is_lower_bound") ||
                                 (entry.contains(key) && entry.at(key).is_string());
      row.push_back(is_huge_count ? TableCell{format_solution_count(entry, key)}
                                  : format_field(entry, key));
    }
    row.push_back({format_surviving_rules(entry)});
    exhaustive &= entry.at("exhaustive").get<bool>();
    fails_without_tie |= entry.at("fails_without_tie").get<bool>();
  }
  if (table.rows.empty()) return {};
  table.drop_empty_columns();
  table.notes.emplace_back(exhaustive ? "These are all the ties in the noise's support."
                                      : "These are a sample of the ties in the noise's support.");
  if (const Json& first = result.at("constructed").front(); first.contains("replaced")) {
    table.notes.push_back("Monotonicity is " + describe_replacements(first));
  }
  add_rounding_note(result.at("constructed"), table);
  if (fails_without_tie) {
    table.notes.emplace_back("It also fails where nothing ties, and there no rule can help.");
  }
  return {table};
}

}  // namespace ftpl
