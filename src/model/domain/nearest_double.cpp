#include "model/domain/nearest_double.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "formula/exact_real.h"
#include "numeric/error_free.h"
#include "runtime/parallel.h"

namespace ftpl {

double sum_correctly_rounded(std::span<const double> terms) {
  return round_to_nearest(sum_exactly(terms));
}

std::vector<double> make_uniform_axis(const ExactReal& lower, const ExactReal& upper,
                                      std::size_t size) {
  const auto to_rational = [](const ExactReal& end) {
    return end.is_rational() ? end.to_rational() : get_shortest_decimal(end.to_double());
  };
  const Rational first = to_rational(lower);
  const Rational step = (to_rational(upper) - first) / (size - 1);
  const double first_high = to_double(first);
  const double first_low = to_double(first - Rational(first_high));
  const double step_high = to_double(step);
  const double step_low = to_double(step - Rational(step_high));
  // Each value is computed in double-double arithmetic with an error below `error_bound`. Rationals
  // are used only if that does not determine the rounding.
  const double error_bound =
      0x1p-96 * std::max(std::abs(first_high), std::abs(upper.to_double())) + DBL_MIN;

  std::vector<double> axis(size);
  parallel_for_chunks(size, 1U << 14U, [&](std::size_t from, std::size_t count) {
    for (std::size_t i = from; i < from + count; ++i) {
      const auto steps = static_cast<double>(i);
      const auto [offset, product_error] = two_product(steps, step_high);
      const auto [high, sum_error] = two_sum(first_high, offset);
      const double low = sum_error + product_error + first_low + steps * step_low;
      axis[i] = high + (low + error_bound);
      if (axis[i] != high + (low - error_bound)) axis[i] = round_to_nearest(first + step * i);
    }
  });
  return axis;
}

}  // namespace ftpl
