// An exact sum of doubles as a double-double (about 32 digits), so that differences avoid
// cancellation.
#pragma once

#include <span>

#include "numeric/ball.h"

namespace ftpl {

struct DoubleDouble {
  double high = 0;
  double low = 0;
  double error = 0;  // error bound of high + low

  DoubleDouble() = default;
  // `nearest` is the double nearest to the sum of `terms`.
  DoubleDouble(double nearest, std::span<const double> terms);
};

inline Ball operator-(const DoubleDouble& a, const DoubleDouble& b) {
  const ExtendedFloat high = static_cast<ExtendedFloat>(a.high) - b.high;
  const ExtendedFloat low = static_cast<ExtendedFloat>(a.low) - b.low;
  return {high + low,
          (std::abs(high) + std::abs(low)) * (1.25L * kExtendedEpsilon) + a.error + b.error};
}

}  // namespace ftpl
