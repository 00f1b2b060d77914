// Renders the section `oracle`: every query, or the most frequent minimizers if there are more than
// kMaxDisplayedRows queries.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "results/oracle_entry.h"
#include "results/tables/qualifications.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

constexpr std::size_t kMaxDisplayedRows = 20;
constexpr std::size_t kMaxDisplayedTies = 12;

std::string format_tied_points(const Json& row) {
  const Json& minimizers = row.at("minimizers");
  if (minimizers.is_null()) {
    if (row.at("minimizer_count") == 1) return "";
    return format_solution_count(row, "minimizer_count") + " points";
  }
  if (minimizers.size() < 2) return "";
  auto points = minimizers.get<std::vector<std::size_t>>();
  points.resize(std::min(points.size(), kMaxDisplayedTies));
  return fmt::format(
      "{}{}", fmt::join(points, " "),
      minimizers.size() > points.size() ? fmt::format(" ... ({} in all)", minimizers.size()) : "");
}

}  // namespace

std::vector<Table> make_oracle_tables(const Json& result) {
  const Json& oracle = result.at("oracle");
  const std::size_t vector_count = oracle.at("vectors");
  Table table{.name = "oracle",
              .title = fmt::format("Minimizers of round {}", format_field(oracle, "round").text)};
  if (vector_count <= kMaxDisplayedRows) {
    table.columns = {"row", "index", "point", "tied"};
    for (const Json& row : oracle.at("rows")) {
      table.rows.push_back({make_count_cell(static_cast<double>(table.rows.size() + 1)),
                            format_field(row, "index"),
                            {format_json_vector(row.at("point"))},
                            {format_tied_points(row)}});
    }
  } else {
    table.title += ": the most frequent";
    table.columns = {"count", "index", "point"};
    for (const Json& leader : oracle.at("most_frequent")) {
      table.rows.push_back({format_field(leader, "count"),
                            format_field(leader, "index"),
                            {format_json_vector(leader.at("point"))}});
    }
  }
  table.drop_empty_columns();
  table.notes.push_back(fmt::format(
      "Noise vectors: {}. Distinct points chosen: {}. Ties, settled by the rule '{}': {}.",
      vector_count, format_field(oracle, "distinct").text,
      format_field(result.at("problem"), "ties").text, format_field(oracle, "tied").text));
  add_rounding_note(Json::array({oracle}), table);
  const Json& run = result.at("run");
  for (const char* option : {"indices", "points"}) {
    if (run.contains(option)) table.notes.push_back("Wrote " + format_field(run, option).text);
  }
  if (vector_count > kMaxDisplayedRows && !run.contains("indices") && !run.contains("points")) {
    table.notes.push_back(fmt::format(
        "{} OUT.npy{} gives every row.",
        oracle.at("most_frequent").at(0).at("index").is_null() ? "--points" : "--indices",
        oracle.at("rows").is_null() ? "" : " or --json"));
  }
  return {table};
}

}  // namespace ftpl
