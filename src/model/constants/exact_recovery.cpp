#include "model/constants/exact_recovery.h"

#include <algorithm>

#include "formula/rounding_bound.h"

namespace ftpl {
namespace {

// The fraction with the least denominator in [low, high], by continued fractions.
Rational find_simplest_fraction(const Rational& low, const Rational& high) {
  const Rational integer_part(numerator(low) / denominator(low));
  if (integer_part == low) return low;
  if (integer_part + 1 <= high) return integer_part + 1;
  return integer_part +
         1 / find_simplest_fraction(1 / (high - integer_part), 1 / (low - integer_part));
}

}  // namespace

Estimate widen_constant(Interval rounded, double error) {
  if (error == 0) return to_estimate(rounded);
  const Interval enclosure = widen(rounded, error);
  return {to_estimate(rounded).estimate, std::max(enclosure.lower, 0.0), enclosure.upper};
}

ExactReal recover_exact_value(std::string_view name, Interval enclosure, double denominator) {
  if (enclosure.width() == 0) return ExactReal(enclosure.lower);
  if (!can_resolve(denominator, enclosure.width()))
    return ExactReal::make_symbol(name, {}, {}, enclosure);
  return round_to_multiple(ExactReal(enclosure.lower), denominator);
}

std::optional<Rational> recover_slope(Interval enclosure, double loss_denominator,
                                      double coordinate_denominator, double max_distance) {
  if (loss_denominator == 0 || coordinate_denominator == 0) return std::nullopt;
  const double max_step_count = coordinate_denominator * max_distance + 1;
  if (!can_resolve(loss_denominator,
                   enclosure.width() / coordinate_denominator * max_step_count * max_step_count)) {
    return std::nullopt;
  }
  const Rational unit = Rational(coordinate_denominator) / Rational(loss_denominator);
  return unit *
         find_simplest_fraction(Rational(enclosure.lower) / unit, Rational(enclosure.upper) / unit);
}

}  // namespace ftpl
