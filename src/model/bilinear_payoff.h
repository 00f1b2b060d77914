// A payoff that is affine in x and in y: a constant, plus a sparse sum of coefficient * x_i * y_j.
// The coordinate index equal to a player's dimension stands for the factor 1.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "formula/exact_real.h"
#include "formula/rounding_bound.h"
#include "formula/terms.h"
#include "io/table.h"

namespace ftpl {

// Immutable and thread-safe. Player 0 is x, whose loss is the payoff; player 1 is y, whose loss is
// the negated payoff. A gradient has an element per coordinate of the player, and then the part of
// the loss that depends on the opponent alone. It excludes get_constant().
class BilinearPayoff {
 public:
  struct LossEntry {
    std::size_t coordinate = 0;  // of the player
    double coefficient = 0;
    std::size_t term = 0;  // identifies the exact coefficient
  };

  BilinearPayoff(std::array<std::size_t, 2> dimensions, std::vector<BilinearEntry> entries);
  // x' A y, for A with a row per coordinate of x.
  explicit BilinearPayoff(const NumericTable& matrix);

  std::size_t get_dimension(std::size_t player) const { return columns_[1 - player].size() - 1; }
  const ExactReal& get_constant() const { return constant_; }
  // Holds for each coefficient.
  const RoundingBound& get_coefficient_bound() const { return coefficient_bound_; }
  std::size_t get_term_count() const { return term_count_; }

  // The terms of the player's loss that contain coordinate `j` of the opponent.
  std::span<const LossEntry> get_column(std::size_t player, std::size_t j) const {
    return columns_[player][j];
  }
  // Writes the gradient of the player's loss against the point `opponent`.
  void compute_gradient(std::size_t player, std::span<const double> opponent,
                        std::span<double> gradient) const;
  // The sum of the gradients against `point_count` points whose sum is `opponent_sum`, as typed.
  std::vector<ExactReal> compute_exact_gradient(std::size_t player,
                                                std::span<const ExactReal> opponent_sum,
                                                std::size_t point_count) const;

 private:
  void add_term(std::size_t x, std::size_t y, double coefficient, std::size_t term);

  std::array<std::vector<std::vector<LossEntry>>, 2> columns_;
  std::size_t term_count_ = 0;
  std::function<ExactReal(std::size_t term)> get_exact_coefficient_;
  RoundingBound coefficient_bound_;
  ExactReal constant_;
};

}  // namespace ftpl
