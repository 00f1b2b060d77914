#include "results/tables/sections.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "results/entries.h"
#include "results/tables/dimension_rows.h"
#include "results/tables/learner_sections.h"
#include "results/tables/qualifications.h"
#include "results/tables/solver_sections.h"
#include "results/tables/table_summaries.h"
#include "results/tables/ties_section.h"

namespace ftpl {
namespace {

// "729", "about 2.65e+95", "at least 1e+06" or "not listed".
std::string format_point_count(const Json& problem) {
  if (problem.value("points", Json()).is_number_integer()) return problem.at("points").dump();
  if (!problem.contains("log10_points")) return "not listed";
  const double logarithm = number(problem.at("log10_points"));
  const double exponent = std::floor(logarithm);
  return fmt::format("{} {}e+{:02.0f}",
                     problem.contains("points_is_lower_bound") ? "at least" : "about",
                     format_rounded_down(std::pow(10.0, logarithm - exponent), 3), exponent);
}

// The size of the domain, and the horizon.
std::string format_problem_size(const Json& result) {
  const Json& problem = result.at("problem");
  const std::string horizon = format_field(problem, "rounds").text;
  if (const Json dimensions = result.value("/sweep/d"_json_pointer, Json());
      dimensions.size() > 1) {
    return fmt::format("d = {} to {} ({} values), T = {}", dimensions.front().dump(),
                       dimensions.back().dump(), dimensions.size(), horizon);
  }
  std::string dimension = format_field(problem, "d").text;
  std::string points = format_point_count(problem);
  if (result.contains("game")) {
    const Json& players = result.at("game").at("players");
    dimension =
        format_field(players.at(0), "d").text + " + " + format_field(players.at(1), "d").text;
    points = format_point_count(players.at(0)) + " x " + format_point_count(players.at(1));
  }
  return fmt::format("d = {}, points = {}, T = {}, D = {}", dimension, points, horizon,
                     format_field(problem, "D").text);
}

std::vector<Table> make_problem_tables(const Json& result) {
  const Json& problem = result.at("problem");
  Table table{.name = "problem", .title = problem.value("title", "")};
  const std::string noise = format_field(problem, "noise").text;
  table.notes.push_back(
      fmt::format("{}; {} noise", format_problem_size(result), noise == "none" ? "no" : noise));
  table.notes.append_range(describe_skipped_entries(result));
  if (problem.value("oracle", "") == "user") {
    table.notes.emplace_back(
        "All figures and verdicts are about your oracle. Its breaking a bound refutes no theorem.");
  }
  if (result.contains("claims")) {
    const std::string coverage = format_round_coverage(result, result.at("claims"));
    if (!coverage.empty()) {
      table.notes.push_back(fmt::format(
          "The verdicts apply{}. The other rounds are unchecked; --round all judges them.",
          coverage.substr(1)));
    }
  }
  if (result.contains("confidence")) {
    table.notes.push_back(
        fmt::format("All intervals and verdicts hold together with probability {} (seed {}).",
                    number(result.at("confidence")), result.at("seed").dump()));
  }
  return {table};
}

// "0.0001 to 0.01 (3 of 5)". Empty if `entry` does not list the values fitted.
std::string format_fitted_range(const Json& entry) {
  if (!entry.contains("fitted")) return "";
  const Json& fitted = entry.at("fitted");
  std::string range =
      fmt::format("{0:.{2}g} to {1:.{2}g}", number(fitted.at(0)),
                  number(fitted.at(fitted.size() - 1)), fitted.at(0).is_number_integer() ? 6 : 4);
  const std::size_t excluded_count = entry.at("excluded").size();
  if (excluded_count == 0) return range;
  return fmt::format("{} ({} of {})", range, fitted.size(), fitted.size() + excluded_count);
}

std::vector<Table> make_scaling_tables(const Json& result) {
  Table table{.name = "scaling",
              .title = "Fitted exponent",
              .columns = {"d", "size", "round", "rate", "of", "in", "fitted over", "exponent",
                          "lower", "upper", "bounds", "note"}};
  std::set<std::string> partial_fits;  // their variables
  Json fits_at_one_dimension = Json::array();
  std::vector<const Json*> rows;
  for (const Json& entry : result.at("scaling")) {
    if (entry.contains("d")) {
      fits_at_one_dimension.push_back(entry);
    } else {
      rows.push_back(&entry);
    }
  }
  table.notes = {
      "The slope on logarithmic axes over the values fitted; it says nothing beyond them."};
  rows.append_range(
      select_dimension_rows(fits_at_one_dimension, table, [](const Json& a, const Json& b) {
        return number(a.at("exponent").at("estimate")) < number(b.at("exponent").at("estimate"));
      }));
  for (const Json* row : rows) {
    const Json& entry = *row;
    std::vector<std::string> bounds;
    for (const Json& bound : entry.at("bounds")) {
      bounds.push_back(
          fmt::format("{} {}", format_claim_label(bound), format_field(bound, "exponent", 3).text));
    }
    const IntervalCells exponent = make_interval_cells(read_estimate(entry.at("exponent")), 4);
    table.rows.push_back({format_field(entry, "d"),
                          format_field(entry, "size"),
                          format_field(entry, "round"),
                          format_field(entry, "eta_formula"),
                          format_field(entry, "quantity"),
                          format_field(entry, "variable"),
                          {format_fitted_range(entry)},
                          exponent.estimate,
                          exponent.lower,
                          exponent.upper,
                          {fmt::format("{}", fmt::join(bounds, ", "))},
                          {entry.value("power_law", true) ? "" : "power law unconfirmed"}});
    if (!entry.value("excluded", Json()).empty())
      partial_fits.insert(entry.at("variable").get<std::string>());
  }
  table.drop_empty_columns();
  if (partial_fits.contains("d")) {
    table.notes.emplace_back(
        "The fit in d spans at least a factor of 4 below the largest dimension, and extends as far "
        "as the slope stays the same.");
  }
  if (partial_fits.contains("eta")) {
    table.notes.emplace_back(
        "A rate is excluded if its slope departs from that of the smaller rates, or its interval "
        "reaches 0. Three rates that agree confirm a power law; add smaller ones if fewer do.");
  }
  return {table};
}

std::vector<Table> make_catalogue_tables(const Json& result) {
  Table table{.name = "catalogue",
              .title = "Built-in claims",
              .columns = {"name", "states", "source", "needs", "run by"},
              .stacked = true};
  for (const Json& claim : result.at("catalogue")) {
    const auto premises = claim.at("premises").get<std::vector<std::string>>();
    table.rows.push_back(
        {format_field(claim, "name"),
         format_field(claim, "statement"),
         format_field(claim, "source"),
         {premises.empty() ? "nothing" : fmt::format("{}", fmt::join(premises, "; "))},
         {fmt::format("ftpl {}{}", format_field(claim, "command").text,
                      claim.value("only_when_named", false) ? ", when named by --claim" : "")}});
  }
  return {table};
}

std::vector<Table> make_strict_tables(const Json& result) {
  const std::optional<std::string> failure = find_strict_failure(result);
  if (!failure) return {};
  return {{.name = "strict", .notes = {fmt::format("--strict fails: {}.", *failure)}}};
}

std::vector<Table> make_interruption_tables(const Json& /*result*/) {
  return {{.name = "interrupted",
           .notes = {"Interrupted: what is shown is valid, but the run is incomplete."}}};
}

struct SectionRenderer {
  const char* key;
  std::vector<Table> (*render)(const Json& result);
};

// In display order.
constexpr auto kSections = std::to_array<SectionRenderer>({
    {"problem", make_problem_tables},
    {"stability", make_stability_tables},
    {"solver", make_solver_tie_tables},
    {"unrepeatable", make_repeat_failure_tables},
    {"distribution", make_distribution_tables},
    {"misses", make_oracle_error_tables},
    {"oracle", make_oracle_tables},
    {"ties", make_ties_tables},
    {"constructed", make_constructed_tie_tables},
    {"regret", make_regret_tables},
    {"online_to_batch", make_online_to_batch_tables},
    {"game", make_game_tables},
    {"claims", make_claims_tables},
    {"hunt", make_hunt_tables},
    {"scaling", make_scaling_tables},
    {"catalogue", make_catalogue_tables},
    {"strict", make_strict_tables},
    {"interrupted", make_interruption_tables},
});

}  // namespace

std::vector<Table> make_result_tables(const Json& result) {
  std::vector<Table> tables;
  for (const SectionRenderer& section : kSections) {
    const auto field = result.find(section.key);
    if (field == result.end() || field->empty()) continue;
    for (Table& table : section.render(result)) tables.push_back(std::move(table));
  }
  return tables;
}

std::string get_main_section(const Json& result) {
  const std::string command = result.at("command");
  if (command == "ties" && result.contains("solver")) return "solver";
  return command == "check" ? "claims" : command == "claims" ? "catalogue" : command;
}

TableCell format_field(const Json& entry, const char* key, int digits) {
  const auto field = entry.find(key);
  if (field == entry.end() || field->is_null()) return {};
  if (field->is_string()) return {field->get<std::string>()};
  if (field->is_number_integer()) return make_count_cell(number(*field));
  return make_number_cell(number(*field), digits);
}

std::string format_sweep_position(const Json& result, const Json& entry) {
  std::vector<std::string> parts;
  const auto append_field = [&](const char* key, const char* label) {
    const TableCell cell = format_field(entry, key);
    if (!cell.text.empty()) parts.push_back(label + cell.text);
  };
  append_field("d", "d = ");
  append_field("size", "size ");
  append_field("round", "round ");
  if (result.contains("sweep") && result.at("sweep").at("eta").size() > 1)
    append_field("eta", "eta ");
  append_field("coordinate", "w");
  return fmt::format("{}", fmt::join(parts, ", "));
}

SweepKey get_sweep_key(const Json& entry) {
  return {entry.value("d", 0.0), entry.value("size", 0.0), number(entry.at("round")),
          number(entry.at("eta")), entry.value("next_eta", 0.0)};
}

std::string format_claim_label(const Json& claim, const char* key) {
  const std::string name = format_field(claim, key).text;
  if (claim.contains("replaced")) {
    return fmt::format("{} (your {})", name, format_replaced_parameters(claim));
  }
  return name + (claim.contains("source") ? " (unpublished)" : "");
}

std::string format_verdict(const Json& claim) {
  return claim.at("verdict").get<std::string>() +
         (claim.value("vacuous", false) ? " (vacuous)" : "");
}

int get_verdict_rank(const Json& claim) {
  const auto& verdict = claim.at("verdict").get_ref<const std::string&>();
  return static_cast<int>(std::ranges::find(kRankedVerdicts, verdict) - kRankedVerdicts.begin());
}

}  // namespace ftpl
