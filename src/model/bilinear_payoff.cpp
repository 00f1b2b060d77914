#include "model/bilinear_payoff.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "model/losses/tabulated_losses.h"
#include "runtime/cancellation.h"

namespace ftpl {

BilinearPayoff::BilinearPayoff(std::array<std::size_t, 2> dimensions,
                               std::vector<BilinearEntry> entries) {
  columns_[0].resize(dimensions[1] + 1);
  columns_[1].resize(dimensions[0] + 1);
  for (std::size_t term = 0; term < entries.size(); ++term) {
    const auto& [x, y, coefficient] = entries[term];
    if (!x && !y) {
      constant_ = constant_ + coefficient;
      continue;
    }
    const double rounded = coefficient.to_double();
    coefficient_bound_ = merge_bounds(coefficient_bound_, bound_value(coefficient, rounded));
    add_term(x.value_or(dimensions[0]), y.value_or(dimensions[1]), rounded, term);
  }
  get_exact_coefficient_ = [entries = std::move(entries)](std::size_t term) {
    return entries[term].coefficient;
  };
}

BilinearPayoff::BilinearPayoff(const NumericTable& matrix)
    : get_exact_coefficient_([matrix](std::size_t term) {
        double entry = 0;
        matrix.copy(term, {&entry, 1});
        return to_exact(entry, get_notation(matrix));
      }),
      coefficient_bound_(bound_entries(matrix, {0, matrix.rows() * matrix.columns()})) {
  require_memory(static_cast<double>(3 * sizeof(LossEntry) * matrix.rows() * matrix.columns()),
                 fmt::format("a matrix of {} by {}", matrix.rows(), matrix.columns()));
  columns_[0].resize(matrix.columns() + 1);
  columns_[1].resize(matrix.rows() + 1);
  std::vector<double> row(matrix.columns());
  for (std::size_t x = 0; x < matrix.rows(); ++x) {
    matrix.copy(x * row.size(), row);
    for (std::size_t y = 0; y < row.size(); ++y) {
      if (row[y] != 0) add_term(x, y, row[y], x * row.size() + y);
    }
  }
}

void BilinearPayoff::add_term(std::size_t x, std::size_t y, double coefficient, std::size_t term) {
  columns_[0][y].push_back({x, coefficient, term});
  columns_[1][x].push_back({y, -coefficient, term});
  ++term_count_;
}

void BilinearPayoff::compute_gradient(std::size_t player, std::span<const double> opponent,
                                      std::span<double> gradient) const {
  std::ranges::fill(gradient, 0);
  for (std::size_t j = 0; j <= opponent.size(); ++j) {
    const double factor = j < opponent.size() ? opponent[j] : 1;
    if (factor == 0) continue;
    for (const LossEntry& entry : columns_[player][j])
      gradient[entry.coordinate] += entry.coefficient * factor;
  }
}

std::vector<ExactReal> BilinearPayoff::compute_exact_gradient(
    std::size_t player, std::span<const ExactReal> opponent_sum, std::size_t point_count) const {
  std::vector<ExactReal> gradient(get_dimension(player) + 1);
  for (std::size_t j = 0; j <= opponent_sum.size(); ++j) {
    Cancellation::check();
    ExactReal factor =
        j < opponent_sum.size() ? opponent_sum[j] : ExactReal(static_cast<double>(point_count));
    if (factor.get_sign() == 0) continue;
    if (player == 1) factor = -factor;
    for (const LossEntry& entry : columns_[player][j]) {
      ExactReal& sum = gradient[entry.coordinate];
      sum = sum + get_exact_coefficient_(entry.term) * factor;
    }
  }
  return gradient;
}

}  // namespace ftpl
