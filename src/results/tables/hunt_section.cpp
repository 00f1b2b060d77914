// Renders the section `hunt`: the verdict, the worst ratio per dimension, and the worst problem.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/shell_quoting.h"
#include "results/entries.h"
#include "results/tables/qualifications.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

constexpr std::size_t kMaxDisplayedPoints = 32;

Table make_dimensions_table(const Json& hunt) {
  Table table{
      .name = "hunt",
      .title = fmt::format("Hunt against {}, with {} losses", format_claim_label(hunt, "claim"),
                           format_field(hunt, "losses").text),
      .columns = {"d", "ratio", "lower", "upper", "verdict", "points", "before shrinking",
                  "tried"}};
  for (const Json& entry : hunt.at("dimensions")) {
    const Json& ratio = entry.at("ratio");
    const IntervalCells cells =
        ratio.is_null() ? IntervalCells() : make_interval_cells(read_estimate(ratio));
    TableCell points;
    TableCell ratio_before_shrinking;
    if (entry.contains("witness")) {
      points = make_count_cell(static_cast<double>(entry.at("witness").at("points").size()));
      const Json& before = entry.at("before_shrinking").at("ratio");
      if (!before.is_null()) ratio_before_shrinking = format_estimate(read_estimate(before));
    }
    table.rows.push_back({format_field(entry, "d"),
                          cells.estimate,
                          cells.lower,
                          cells.upper,
                          {format_verdict(entry)},
                          points,
                          ratio_before_shrinking,
                          format_field(entry, "tried")});
  }
  table.drop_empty_columns();
  if (hunt.at("statement") != hunt.at("claim")) {
    table.notes.push_back("The claim: " + format_field(hunt, "statement").text);
  }
  if (hunt.contains("replaced")) table.notes.push_back("It is " + describe_replacements(hunt));
  table.notes.push_back(fmt::format(
      "Held fixed: {}.", fmt::join(hunt.at("kept").get<std::vector<std::string>>(), ", ")));
  table.notes.push_back(
      fmt::format("Verdict: {}: {}.", format_verdict(hunt), format_field(hunt, "reason").text));
  return table;
}

Table make_worst_problem_table(const Json& hunt, const Json& run) {
  const Json& witness = hunt.at("witness");
  Table table{.name = "witness",
              .title = fmt::format(
                  "{}: t = {}, eta = {}, G = {}, B = {}",
                  hunt.at("verdict") == "violated" ? "Counterexample" : "Worst problem found",
                  format_field(witness, "round").text, format_field(witness, "eta").text,
                  format_field(witness, "G").text, format_field(witness, "B").text),
              .columns = {"point", "L_t", "l_t"}};
  const Json& points = witness.at("points");
  for (std::size_t i = 0; i < std::min(points.size(), kMaxDisplayedPoints); ++i) {
    table.rows.push_back({{format_json_vector(points[i])},
                          make_number_cell(number(witness.at("cumulative_loss")[i]), 7),
                          make_number_cell(number(witness.at("loss")[i]), 7)});
  }
  if (hunt.at("problem").at("points") != table.rows.size()) {
    table.notes.emplace_back("The witness file has the losses at the domain's other points.");
  }
  if (hunt.contains("failure") && !hunt.at("failure").is_null()) {
    table.notes.push_back(fmt::format("It fails {}.", format_witness(hunt.at("failure"))));
  } else if (hunt.contains("left")) {
    const TableCell coordinate = format_field(hunt, "coordinate");
    table.notes.push_back(
        fmt::format("Left side {}, right side {}{}.",
                    format_estimate_with_interval(read_estimate(hunt.at("left"))),
                    format_estimate(read_estimate(hunt.at("right")), 7).text,
                    coordinate.text.empty() ? "" : ", in coordinate " + coordinate.text));
  }
  if (!run.contains("witness")) {
    table.notes.emplace_back("--witness OUT.toml saves it as a problem file.");
    return table;
  }
  std::string replay_command = "Replay: ftpl check " + quote_shell_argument(run.at("witness"));
  for (const Json& argument : witness.at("check_options"))
    replay_command += ' ' + quote_shell_argument(argument);
  table.notes.push_back(replay_command);
  return table;
}

}  // namespace

std::vector<Table> make_hunt_tables(const Json& result) {
  const Json& hunt = result.at("hunt");
  std::vector<Table> tables = {make_dimensions_table(hunt)};
  if (hunt.contains("witness")) tables.push_back(make_worst_problem_table(hunt, result.at("run")));
  return tables;
}

}  // namespace ftpl
