#include "numeric/double_double.h"

#include "numeric/error_free.h"

namespace ftpl {

DoubleDouble::DoubleDouble(double nearest, std::span<const double> terms) : high(nearest) {
  ExtendedFloat remainder = -high;
  Ball accumulated_error;
  for (const double term : terms) {
    const auto [sum, rounding_error] = two_sum<ExtendedFloat>(remainder, term);
    if (rounding_error != 0) accumulated_error = accumulated_error + Ball{rounding_error};
    remainder = sum;
  }
  const Ball total =
      accumulated_error.sign() == 0 ? Ball{remainder} : Ball{remainder} + accumulated_error;
  low = static_cast<double>(total.value);
  error = static_cast<double>(2 * (total.error + std::abs(total.value - low)));
}

}  // namespace ftpl
