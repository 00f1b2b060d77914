// Elementwise arithmetic and comparisons over arrays, dispatched to the widest SIMD target.
#pragma once

#include <span>

namespace ftpl::formula {

enum class LanewiseOperation {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMin,
  kMax,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kEqual,
  kNotEqual,
  kNegate,
  kSquare,
  kCube,
  kAbs,
  kSqrt,
};

// An operand may alias `out`. One of two operands may be a single value that is broadcast.
void apply_lanewise(LanewiseOperation operation, std::span<const double> a,
                    std::span<const double> b, std::span<double> out);

// condition ? first : second, or NaN where the condition is NaN. Any operand may be a single value.
void choose_lanewise(std::span<const double> condition, std::span<const double> first,
                     std::span<const double> second, std::span<double> out);

}  // namespace ftpl::formula
