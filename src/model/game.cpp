#include "model/game.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "base/limits.h"
#include "model/bilinear_payoff.h"
#include "model/listed_payoffs.h"
#include "model/losses/tabulated_losses.h"
#include "model/section_readers.h"
#include "model/structure/linear_costs.h"
#include "model/structure/route.h"

namespace ftpl {
namespace {

constexpr std::array kPlayerNames = {"x", "y"};
// Every payoff is evaluated at least once, to find the payoff range.
constexpr double kMaxPayoffCount = 1e10;

Formula read_payoff_formula(const ConfigNode& source, std::array<std::size_t, 2> dimensions) {
  FormulaSymbols symbols;
  for (std::size_t side = 0; side < 2; ++side) {
    symbols.add_array(kPlayerNames[side], dimensions[side]);
    symbols.add_constant(std::string("d") + kPlayerNames[side], dimensions[side]);
  }
  if (dimensions[0] == dimensions[1]) symbols.add_constant("d", dimensions[0]);
  return read_formula(source, symbols);
}

void require_pair_count(const ConfigNode& source, double pair_count, std::string_view reason) {
  if (pair_count <= kMaxPayoffCount) return;
  const std::string count =
      std::isfinite(pair_count) ? fmt::format("{:.3g}", pair_count) : "too many";
  source.throw_error(fmt::format("the game has {} pairs of points; expected at most {:.0g}{}{}",
                                 count, kMaxPayoffCount,
                                 reason.empty() ? "" : ". They must be listed, because ", reason));
}

void read_table_game(const ConfigNode& file, const ConfigNode& source, Game& game) {
  PlayerDomains domains;
  double pair_count = 1;
  for (std::size_t side = 0; side < 2; ++side) {
    const char* name = kPlayerNames[side];
    if (file.find(name) == nullptr) continue;
    domains[side] =
        std::make_shared<Domain>(read_domain(file.require(name), {}, game.tables, name[0]));
    pair_count *= static_cast<double>(domains[side]->size());
  }
  require_pair_count(source, pair_count, "");
  read_table_payoff(source, domains, game);
  for (std::size_t side = 0; side < 2; ++side) game.players[side].domain = domains[side];
}

std::shared_ptr<const BilinearPayoff> read_payoff_matrix(const ConfigNode& source,
                                                         std::array<std::size_t, 2> dimensions,
                                                         Game& game) {
  const auto describe_cell = [](std::size_t x, std::size_t y) {
    return fmt::format("x{} * y{}", x + 1, y + 1);
  };
  const NumericTable table = source.table(
      {.columns = dimensions[1], .describe_cell = describe_cell, .min_row_count = dimensions[0]},
      FileAccessMode::kCopied);
  game.tables.push_back(table.summary());
  if (dimensions != std::array{table.rows(), table.columns()}) {
    source.throw_error(
        fmt::format("expected a row for each of x's {} coordinates and a column for each of y's "
                    "{}, found {} rows of {}",
                    dimensions[0], dimensions[1], table.rows(), table.columns()));
  }
  return source.with_source_location([&] {
    table.require_finite();
    return std::make_shared<const BilinearPayoff>(table);
  });
}

// A player's domain before its route is chosen.
struct PlayerDefinition {
  DomainDefinition definition;
  double point_count = 0;  // before any mask; infinite if it is too large to count

  double get_coordinate_count() const {
    return point_count * static_cast<double>(definition.dimension);
  }
};

// Lists give each point's probability, and the constants exactly. For a formula on grids and top-k
// sets, whose points have indices, they are preferred wherever they fit.
bool prefers_lists(const std::array<PlayerDefinition, 2>& players, bool is_formula) {
  constexpr double kSmallPairCount = 1e6;
  constexpr double kMaxListedCoordinates = 1 << 28;
  const double pair_count = players[0].point_count * players[1].point_count;
  const auto fits = [](const PlayerDefinition& player) {
    return player.point_count <= kMaxPoints &&
           player.get_coordinate_count() <= kMaxListedCoordinates;
  };
  const auto has_indices = [](const PlayerDefinition& player) {
    if (!player.definition.make_structure) return true;
    const StructuredDomainPointer domain = player.definition.make_structure();
    return domain->is_full_grid() || domain->get_subset_size();
  };
  if (pair_count > kMaxPayoffCount || !std::ranges::all_of(players, fits)) return false;
  return pair_count <= kSmallPairCount || (is_formula && std::ranges::all_of(players, has_indices));
}

void set_bilinear_player(const PlayerDefinition& player, Route route, Problem& problem) {
  constexpr double kSmallCoordinateCount = 1 << 12;
  const DomainDefinition& domain = player.definition;
  if (!domain.make_structure ||
      (route == Route::kAutomatic && player.get_coordinate_count() <= kSmallCoordinateCount)) {
    problem.domain = std::make_shared<Domain>(domain.enumerate());
    return;
  }
  const NumericTable zeros(Matrix{1, domain.dimension, std::vector<double>(domain.dimension)},
                           "zero losses");
  problem.structure =
      std::make_shared<StructuredProblem>(define_linear_losses({zeros, 1, std::nullopt})
                                              ->make_structure(domain.make_structure())
                                              .value());
}

// For a payoff in the coordinates: a formula or a matrix.
void read_coordinate_game(const ConfigNode& file, const ConfigNode& source, Route route,
                          Game& game) {
  std::array<PlayerDefinition, 2> players;
  for (std::size_t side = 0; side < 2; ++side) {
    const char* name = kPlayerNames[side];
    DomainDefinition& domain = players[side].definition =
        read_domain_definition(file.require(name), {}, game.tables, name[0]);
    players[side].point_count = domain.count_points(kMaxPoints).value_or(HUGE_VAL);
  }
  const std::array dimensions = {players[0].definition.dimension, players[1].definition.dimension};
  std::optional<Formula> formula;
  std::shared_ptr<const BilinearPayoff> bilinear;
  if (source.name() == "formula") {
    formula = read_payoff_formula(source, dimensions);
  } else {
    bilinear = read_payoff_matrix(source, dimensions, game);
  }

  std::string reason;  // for listing the points of a structure
  const bool has_structure =
      players[0].definition.make_structure || players[1].definition.make_structure;
  if (has_structure && route != Route::kEnumerated &&
      (route == Route::kStructured || !prefers_lists(players, formula.has_value()))) {
    if (!game.players[0].oracle.exact()) {
      reason = "the oracle has alpha, beta or a precision";
    } else if (formula) {
      auto entries = extract_bilinear_form(*formula, dimensions[0], dimensions[1]);
      if (entries) {
        bilinear = std::make_shared<const BilinearPayoff>(dimensions, std::move(*entries));
      } else {
        reason = entries.error().reason;
      }
    }
    if (reason.empty()) {
      for (std::size_t side = 0; side < 2; ++side)
        set_bilinear_player(players[side], route, game.players[side]);
      game.bilinear_payoff = std::move(bilinear);
      return;
    }
  }

  // A mask may remove points, so only a structure's count is known before listing them.
  const auto get_min_count = [](const PlayerDefinition& player) {
    return player.definition.make_structure ? player.point_count : 1;
  };
  if (!reason.empty())
    require_pair_count(source, get_min_count(players[0]) * get_min_count(players[1]), reason);
  PlayerDomains domains;
  for (std::size_t side = 0; side < 2; ++side) {
    const DomainDefinition& domain = players[side].definition;
    game.players[side].domain = domains[side] = std::make_shared<Domain>(
        reason.empty() ? domain.enumerate() : enumerate_because(domain, reason));
  }
  require_pair_count(source, static_cast<double>(domains[0]->size() * domains[1]->size()), reason);
  if (formula) {
    set_formula_payoff(source, *formula, domains, game);
  } else {
    set_matrix_payoff(source, bilinear, domains, game);
  }
}

}  // namespace

Game read_game(const ConfigNode& file, Route route) {
  if (const ConfigNode* losses = file.find("losses")) {
    losses->throw_error("this is a problem file; expected a game, with [x], [y] and [game]");
  }
  file.check_allowed_keys({"title", "x", "y", "game", "noise", "oracle"});
  const ConfigNode& section = file.require("game");
  section.check_allowed_keys({"rounds", "formula", "table", "matrix"});
  const ConfigNode& source = section.require_one_of({"formula", "table", "matrix"});

  Game game;
  if (const ConfigNode* title = file.find("title")) game.title = title->text();
  game.rounds = section.require("rounds").get_integer(1, kMaxRounds);
  Problem player;
  if (const ConfigNode* noise = file.find("noise")) player.noise = read_noise(*noise);
  if (const ConfigNode* oracle = file.find("oracle")) player.oracle = read_oracle(*oracle);

  game.players = {player, player};
  if (source.name() == "table") {
    read_table_game(file, source, game);
  } else {
    read_coordinate_game(file, source, route, game);
  }
  return game;
}

Game load_game(const std::filesystem::path& path) { return read_game(ConfigNode::load(path)); }

Game parse_game(std::string_view toml, const std::filesystem::path& directory) {
  return read_game(ConfigNode::parse(toml, "the game", directory));
}

}  // namespace ftpl
