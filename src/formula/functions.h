// The operators and functions of formulas. Each is one row of the table in functions.cpp.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "numeric/interval.h"

namespace ftpl::formula {

// Empty where the value may be undefined.
using Enclosure = std::optional<Interval>;

// With respect to the first and the second operand.
struct PartialDerivatives {
  double first = 0;
  double second = 0;
};

// A function of one operand ignores `b`. Every function gives NaN if an operand is NaN.
struct Function {
  std::string_view name;
  int arity;
  double (*value)(double a, double b);
  PartialDerivatives (*derivatives)(double a, double b, double value);
  Enclosure (*enclose)(Interval a, Interval b);
  // Optional: `value` over arrays, with bit-identical results. An operand may alias `out`, and one
  // of two operands may be a single value that is broadcast.
  void (*evaluate_arrays)(std::span<const double> a, std::span<const double> b,
                          std::span<double> out) = nullptr;
};

std::span<const Function> get_functions();

// Null if no function has this name.
const Function* find_function(std::string_view name);

}  // namespace ftpl::formula
