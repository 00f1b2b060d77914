// Recognizes rows and columns that summarize the others.
#include <algorithm>
#include <array>
#include <cmath>

#include "io/csv/csv.h"

namespace ftpl {

bool contains_total(std::string_view label) {
  return std::ranges::contains_subrange(label, std::string_view("total"),
                                        [](char c, char lower) { return (c | ' ') == lower; });
}

bool is_aggregate(const Matrix& values, std::size_t index, bool is_column) {
  if (index < 2) return false;
  const std::size_t length = is_column ? values.rows : values.columns;
  const auto count = static_cast<double>(index);
  // The odds against a chance match of the sum and of the mean; 0 after a mismatch.
  std::array odds{1.0, 1.0};
  for (std::size_t k = 0; k < length && std::ranges::max(odds) > 0; ++k) {
    const auto get_value = [&](std::size_t i) {
      return is_column ? values.row(k)[i] : values.row(i)[k];
    };
    const double candidate = get_value(index);
    double sum = 0, deviation = 0, largest = 0, scale = 1;  // 1 / scale is the last printed digit
    for (std::size_t i = 0; i <= index; ++i) {
      const double value = get_value(i);
      while (scale < 1e6 && std::abs(value * scale - std::rint(value * scale)) > 1e-7) scale *= 10;
      if (i == index) break;
      sum += value;
      deviation += std::abs(value - candidate) / count;
      largest = std::max(largest, std::abs(value));
    }
    const auto compute_odds = [&](double expected, double digit_count, double spread) {
      const double tolerance = digit_count / scale + 1e-7 * std::abs(expected);
      if (std::abs(candidate - expected) > tolerance) return 0.0;
      return candidate == 0 ? 1 : std::max(1.0, spread / (2 * tolerance));
    };
    // The terms of a sum of decimals may have been rounded for printing.
    const double sum_odds = compute_odds(sum, scale == 1 ? 0.5 : 0.5 * std::sqrt(count),
                                         std::abs(sum) > largest ? std::abs(sum) : 0);
    odds = {std::min(odds[0] * sum_odds, 1e9),
            std::min(odds[1] * compute_odds(sum / count, 0.5, 2 * deviation), 1e9)};
  }
  return std::ranges::max(odds) >= (length > 1 && index * length >= 6 ? 50 : 1000);
}

}  // namespace ftpl
