// A zero-sum game, and the readers of its file (docs/regret.md).
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ftpl/problem.h"

namespace ftpl {

class ExactReal;
struct RoundingBound;

class BilinearPayoff;

struct Game {
  std::string title;
  std::size_t rounds = 0;
  // The minimizing player x and the maximizing player y. Each has a domain, noise and oracle
  // settings, but no losses.
  std::array<Problem, 2> players;
  // Writes the payoff of each point of `player` against `opponent_point`. Thread-safe. Throws
  // InputError for a non-finite value.
  std::function<void(std::size_t player, std::size_t opponent_point, std::span<double> values)>
      payoff;
  // The exact payoffs and their rounding bound. If these are unset, the doubles are exact.
  std::function<ExactReal(std::size_t x_point, std::size_t y_point)> exact_payoff{};
  std::function<RoundingBound()> bound_payoffs{};
  std::function<bool()> has_undecided_payoff{};  // see RobustFormula
  std::vector<TableSummary> tables{};            // sources of the domains and the payoff
  // Applies only if `payoff` is unset. A player may then have a structure, with zero losses, in
  // place of a domain.
  std::shared_ptr<const BilinearPayoff> bilinear_payoff{};

  bool is_structured() const { return !payoff && bilinear_payoff; }
};
Game load_game(const std::filesystem::path& path);

// Parses TOML text, whose paths are relative to `directory`.
Game parse_game(std::string_view toml, const std::filesystem::path& directory = {});

}  // namespace ftpl
