#include "results/tables/learner_sections.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "results/convergence.h"
#include "results/entries.h"
#include "results/tables/dimension_rows.h"
#include "results/tables/qualifications.h"

namespace ftpl {
namespace {

// Whether the interval is narrower than the digits that a table shows.
bool is_point_estimate(const Estimate& value) {
  return value.half_width() <= 1e-7 * std::abs(value.estimate);
}

TableCell make_term_cell(const Json& interval) {
  if (interval.is_null()) return {};
  const Estimate value = read_estimate(interval);
  if (is_point_estimate(value)) return make_number_cell(value.estimate, 6);
  return {format_estimate_with_interval(value), value.estimate};
}

std::string format_learner(const Json& entry) {
  std::string text = entry.at("learner");
  if (entry.contains("fresh_noise")) {
    text += entry.at("fresh_noise") == true ? " with fresh noise" : " with one noise vector";
  }
  if (entry.contains("regularizer")) text += " with R = " + format_field(entry, "regularizer").text;
  return text;
}

// Explains the origin of the rate `name`. Returns "" for a constant that the user gave.
std::string format_rate_note(const Json& entry, const std::string& name) {
  const std::string formula = format_field(entry, "eta_formula").text;
  if (entry.value("eta_from_theory", false)) {
    return fmt::format("{} = {} is the theory's choice.", name, formula);
  }
  if (entry.value("eta_from_scale", false)) {
    return "eta is the default, proportional to D / (R sqrt(T)) for losses of range R; --eta "
           "theory gives the paper's rate.";
  }
  if (!entry.value("eta_varies", false)) return "";
  return fmt::format("{} = {} varies with t; that of round 1 is shown.", name, formula);
}

std::vector<TableCell> make_regret_row(const Json& entry, const Json& point) {
  const IntervalCells regret = make_interval_cells(read_estimate(point), 7);
  const Json& bounds = point.at("bounds");
  return {format_field(entry, "d"),
          format_field(entry, "size"),
          format_field(point, "rounds"),
          format_field(entry, "eta"),
          regret.estimate,
          regret.lower,
          regret.upper,
          make_term_cell(point.at("stability_term")),
          make_term_cell(point.at("penalty_term")),
          make_term_cell(point.at("movement")),
          format_field(bounds, "theorem1"),
          format_field(bounds, "trivial")};
}

// Names the rate with the minimum regret at the last dimension, size and horizon.
std::string format_best_rate_note(const Json& entries, const std::string& name) {
  std::vector<const Json*> candidates;
  for (const Json& entry : entries) {
    if (entry.at("rounds") == entries.back().at("rounds") &&
        entry.value("d", 0) == entries.back().value("d", 0) &&
        entry.value("size", 0) == entries.back().value("size", 0)) {
      candidates.push_back(&entry);
    }
  }
  if (candidates.size() < 2) return "";
  const Json& best = *std::ranges::min(
      candidates, {}, [](const Json* entry) { return number(entry->at("estimate")); });
  const bool is_separated = std::ranges::all_of(candidates, [&](const Json* entry) {
    return entry == &best || number(entry->at("lower")) > number(best.at("upper"));
  });
  return fmt::format("Of those tried, {} = {} has the least regret{}.", name,
                     format_field(best, "eta_formula").text,
                     is_separated ? "" : ", but its interval overlaps another's");
}

void add_regret_notes(const Json& entries, const std::string& rate, Table& table) {
  const auto add_unique_note = [&](const std::string& note) {
    if (!note.empty() && !std::ranges::contains(table.notes, note)) table.notes.push_back(note);
  };
  const Json& first = entries.front();
  for (const Json& entry : entries) {
    // The theory's formula may spell out d.
    if (entry.value("d", 0) == entries.back().value("d", 0))
      add_unique_note(format_rate_note(entry, rate));
    if (entry.at("rounds") != first.at("rounds") && entry.value("eta_varies", true) == false &&
        entry.at("eta") == first.at("eta")) {
      add_unique_note(fmt::format(
          "{0} is the same at each horizon; a formula in T for --{0} retunes it.", rate));
    }
    if (entry.value("penalty_unbounded", false)) {
      add_unique_note(
          "There is no penalty term: under this noise its mean cannot be shown to be finite.");
    }
  }
  add_convergence_notes(entries, table);
  add_unique_note(format_best_rate_note(entries, rate));
  if (!first.at("penalty_term").is_null()) {
    add_unique_note("Lemma 1 bounds the regret by the stability term plus the penalty term.");
  }
}

Table make_strategy_table(const Json& player, const std::string& name) {
  constexpr std::size_t kMaxDisplayedSupport = 8;
  std::vector<const Json*> support;
  for (const Json& atom : player.at("support")) support.push_back(&atom);
  std::ranges::stable_sort(support, std::greater(),
                           [](const Json* atom) { return number(atom->at("probability")); });
  Table table{.name = "strategy-" + name,
              .title = "Average strategy of " + name,
              .columns = {"index", "point", "probability"}};
  double omitted_probability = 0;
  for (const Json* atom : support) {
    if (table.rows.size() == kMaxDisplayedSupport) {
      omitted_probability += number(atom->at("probability"));
      continue;
    }
    table.rows.push_back({format_field(*atom, "index"),
                          {atom->contains("point") ? format_json_vector(atom->at("point")) : ""},
                          format_field(*atom, "probability")});
  }
  table.drop_empty_columns();
  double listed_probability = 0;
  for (const Json* atom : support) listed_probability += number(atom->at("probability"));
  if (listed_probability < 1 - 1e-6) {
    table.notes.push_back(
        fmt::format("Points that share {:.3g} are too many to list.", 1 - listed_probability));
  }
  if (omitted_probability > 0) {
    table.notes.push_back(fmt::format("{} more points share {:.3g}; --json lists them.",
                                      support.size() - kMaxDisplayedSupport, omitted_probability));
  }
  if (player.contains("mean"))
    table.notes.emplace_back(
        "--json has the average point, which determines every expected payoff, as `mean`.");
  if (!player.at("eta").is_null()) {
    const std::string note = format_rate_note(player, "eta");
    table.title += ", at eta " + format_field(player, "eta").text;
    if (!note.empty()) table.notes.push_back(note);
  }
  return table;
}

}  // namespace

// A single entry gets a row per point of its curve. Several entries get a row each, at their
// horizons.
std::vector<Table> make_regret_tables(const Json& result) {
  const Json& entries = result.at("regret");
  const Json& first = entries.front();
  const std::string rate = first.at("learner") == "ogd" ? "step" : "eta";
  Table table{.name = "regret",
              .title = "Regret of " + format_learner(first),
              .columns = {"d", "size", "rounds", rate, "regret", "lower", "upper", "stability term",
                          "penalty term", "movement", "theorem1", "trivial", "draws"}};
  if (entries.size() == 1) {
    for (const Json& point : first.at("curve")) {
      table.rows.push_back(make_regret_row(first, point));
      table.rows.back().emplace_back();
    }
    if (first.at("draws") != 0)
      table.title += ", from " + format_field(first, "draws").text + " draws";
  } else {
    for (const Json* displayed : select_dimension_rows(entries, table)) {
      const Json& entry = *displayed;
      table.rows.push_back(make_regret_row(entry, entry));
      table.rows.back().push_back(entry.at("draws") == 0 ? TableCell()
                                                         : format_field(entry, "draws"));
    }
  }
  const auto is_exact = [](const Json& entry) {
    return entry.at("method") == "exact" && is_point_estimate(read_estimate(entry));
  };
  if (std::ranges::all_of(entries, is_exact)) table.title += ", exact";
  table.drop_empty_columns();
  add_regret_notes(entries, rate, table);
  add_rounding_note(entries, table);
  return {table};
}

std::vector<Table> make_online_to_batch_tables(const Json& result) {
  Table table{.name = "online-to-batch",
              .title = "Online to batch, on rounds drawn with replacement from the problem's",
              .columns = {"d", "size", "rounds", "eta", "excess risk", "average regret",
                          "difference", "draws"}};
  for (const Json& entry : result.at("online_to_batch")) {
    table.rows.push_back({format_field(entry, "d"), format_field(entry, "size"),
                          format_field(entry, "round"), format_field(entry, "eta"),
                          make_term_cell(entry.at("excess_risk")),
                          make_term_cell(entry.at("average_regret")),
                          make_term_cell(entry.at("margin")), format_field(entry, "draws")});
  }
  table.drop_empty_columns();
  return {table};
}

std::vector<Table> make_game_tables(const Json& result) {
  const Json& game = result.at("game");
  const bool is_randomized = game.at("draws") != 0;
  Table table{
      .name = "game",
      .title = "Self-play of " + format_learner(game),
      .columns = {"rounds", "gap", "value at least", "value at most", "mean gap", "theorem3"}};
  for (const Json& point : game.at("curve")) {
    const IntervalCells value = make_interval_cells(read_estimate(point.at("value")), 15);
    table.rows.push_back({format_field(point, "rounds"), make_term_cell(point.at("gap")),
                          value.lower, value.upper,
                          is_randomized ? make_term_cell(point.at("mean_gap")) : TableCell(),
                          format_field(point, "bound")});
  }
  table.drop_empty_columns();
  if (is_randomized) {
    table.notes.push_back(fmt::format(
        "The gap, the value and the strategies are exact for {}; the mean gap is over {} runs{}.",
        game.at("best_of") == 1 ? "one run"
                                : "the best of " + format_field(game, "best_of").text + " runs",
        format_field(game, "draws").text,
        game.at("converged") == true ? "" : ", and did not converge"));
    if (game.at("converged") == false && game.at("draws") != 0 &&
        !game.value("rests_on_rounding", false)) {
      table.notes.push_back(format_convergence_advice(game, game.at("mean_gap")));
    }
  } else if (!game.at("last_plays").empty()) {
    std::vector<std::string> plays;
    for (const Json& pair : game.at("last_plays")) plays.push_back(format_json_vector(pair));
    table.notes.push_back(fmt::format("The last plays, by index: {}.", fmt::join(plays, " ")));
  }
  add_rounding_note(Json::array({game}), table);
  return {table, make_strategy_table(game.at("players").at(0), "x"),
          make_strategy_table(game.at("players").at(1), "y")};
}

}  // namespace ftpl
