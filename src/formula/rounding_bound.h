// Bounds on the difference between doubles and the exact numbers that they represent.
#pragma once

#include <span>

#include "ftpl/notation.h"
#include "numeric/interval.h"

namespace ftpl {

class ExactReal;

ExactReal to_exact(double value, Notation notation);

// Holds for every member of a set of exact numbers, each approximated by a double.
struct RoundingBound {
  Interval range;           // contains the exact numbers and their doubles
  double error = 0;         // upper bound on |double - exact|; may be infinite
  double denominator = 1;   // a common denominator of the exact numbers, or 0 if none is known
  bool is_rational = true;  // whether the exact numbers are known to be rational
};

// `values` must not be empty.
RoundingBound bound_values(std::span<const double> values, Notation notation);
// For one number and its double.
RoundingBound bound_value(const ExactReal& exact, double rounded);
// For the union of two sets.
RoundingBound merge_bounds(const RoundingBound& a, const RoundingBound& b);
// For the rounded product of a member of each set.
RoundingBound bound_products(const RoundingBound& a, const RoundingBound& b);
// For sums of at most `count` members, formed without rounding.
RoundingBound bound_sums(const RoundingBound& term, double count);
// The same for sums that are rounded after each term.
RoundingBound bound_rounded_sums(const RoundingBound& term, double count);
// Whether the doubles are exact, and so is any arithmetic that stays in the range and denominator.
bool is_representable(const RoundingBound& bound);

// These return 0 (unknown) if an operand is 0 or the result exceeds 2^50.
double get_common_denominator(double a, double b);
double multiply_denominators(double a, double b);
// The denominator of a rational in lowest terms, or 0 likewise.
double get_denominator(const ExactReal& value);

// For |value| < 2^51. Unlike std::nearbyint, it is inlined and vectorized on every target.
inline double round_to_integer(double value) { return (value + 0x1.8p52) - 0x1.8p52; }

// Whether an absolute error of `error` still identifies a multiple of 1 / denominator.
bool can_resolve(double denominator, double error);
// The multiple of 1 / denominator nearest to `value`.
ExactReal round_to_multiple(const ExactReal& value, double denominator);

}  // namespace ftpl
