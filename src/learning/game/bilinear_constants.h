// The constants of a bilinear game. Maximizing one over both domains is NP-hard in general, so each
// interval runs from a pair of points to a proved bound.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "learning/game/linear_oracle.h"
#include "learning/loss_constants.h"
#include "model/bilinear_payoff.h"

namespace ftpl {

struct BilinearGame {
  const BilinearPayoff& payoff;
  std::array<std::unique_ptr<const LinearOracle>, 2> oracles;
};

// Bounds on a player's gradient against any point of the opponent, by element.
struct GradientBounds {
  std::vector<double> magnitudes;  // of the sum of the absolute values of its terms
  std::vector<double> errors;      // of compute_gradient, against the input as typed
};

GradientBounds bound_gradient(const BilinearGame& game, std::size_t player);

// The range, B and G of the player's loss, each maximized over the opponent's points.
RowConstants enclose_bilinear_constants(const BilinearGame& game, std::size_t player);

// As compute_game_ranges: R of the default eta, over the points on which a pilot of fictitious play
// settles. It is 0 if both players settle on one point.
long double compute_bilinear_range(const BilinearGame& game, std::size_t round_count);

}  // namespace ftpl
