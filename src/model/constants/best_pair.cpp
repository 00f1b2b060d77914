#include "model/constants/best_pair.h"

#include <algorithm>
#include <cmath>

#include "numeric/rational.h"

namespace ftpl {
namespace {

Rational compute_exact_pair_score(const PairMetric& measure, PointPair pair) {
  const auto term = [&](std::span<const double> values) -> Rational {
    const Rational difference = Rational(values[pair.from]) - Rational(values[pair.to]);
    return measure.norm == Norm::kL2 ? difference * difference : abs(difference);
  };
  Rational distance;
  for (std::size_t k = 0; k < measure.domain->dimension(); ++k) {
    const auto values = measure.domain->coordinate(k);
    if (values[pair.from] == values[pair.to]) continue;
    distance =
        measure.norm == Norm::kLinf ? std::max(distance, term(values)) : distance + term(values);
  }
  return measure.loss.empty() ? distance : term(measure.loss) / distance;
}

// Returns the score with relative error below 1e-11, or NaN if its numerator or denominator is near
// overflow or underflow.
double approximate_pair_score(const PairMetric& measure, PointPair pair) {
  const auto term = [&](std::span<const double> values) {
    const double delta = std::abs(values[pair.from] - values[pair.to]);
    return measure.norm == Norm::kL2 ? delta * delta : delta;
  };
  const auto moderate = [](double x) { return x > 0x1p-400 && x < 0x1p400 ? x : NAN; };
  double distance = 0;
  for (std::size_t k = 0; k < measure.domain->dimension(); ++k) {
    const double next = term(measure.domain->coordinate(k));
    distance = measure.norm == Norm::kLinf ? std::max(distance, next) : distance + next;
  }
  return measure.loss.empty() ? moderate(distance)
                              : moderate(term(measure.loss)) / moderate(distance);
}

bool has_higher_score(const PairMetric& measure, PointPair pair, PointPair other) {
  const double approximate = approximate_pair_score(measure, pair);
  const double other_approximate = approximate_pair_score(measure, other);
  if (std::abs(approximate - other_approximate) > 1e-10 * approximate)
    return approximate > other_approximate;
  return pair != other &&
         compute_exact_pair_score(measure, pair) > compute_exact_pair_score(measure, other);
}

Rational scale_by_power_of_two(Rational value, long exponent) {
  const auto shift = exponent < 0 ? mpq_div_2exp : mpq_mul_2exp;
  shift(value.backend().data(), value.backend().data(), std::abs(exponent));
  return value;
}

Interval enclose_square_root(const Rational& square) {
  if (square == 0) return {};
  const long half_exponent =
      (static_cast<long>(msb(numerator(square))) - static_cast<long>(msb(denominator(square)))) / 2;
  const Rational moderate = scale_by_power_of_two(square, -2 * half_exponent);
  const auto squared = [](double x) { return Rational(x) * Rational(x); };
  double above = std::sqrt(to_double(moderate));
  while (squared(above) < moderate) above = std::nextafter(above, HUGE_VAL);
  const double below = squared(above) == moderate ? above : std::nextafter(above, 0);
  return {enclose(scale_by_power_of_two(Rational(below), half_exponent)).lower,
          enclose(scale_by_power_of_two(Rational(above), half_exponent)).upper};
}

}  // namespace

MaxPairTracker::MaxPairTracker(const PairMetric& measure, PointPair first)
    : measure_(measure), pair_(first), fraction_(find_exact_fraction(first)) {}

std::optional<MaxPairTracker::Fraction> MaxPairTracker::find_exact_fraction(PointPair pair) const {
  bool exact = true;
  const auto term = [&](std::span<const double> values) {
    const auto [absolute_difference, error] =
        AbsoluteDifference::between(values[pair.from], values[pair.to]);
    exact = exact && error == 0 &&
            (absolute_difference == 0 ||
             (absolute_difference > 0x1p-200 && absolute_difference < 0x1p200));
    if (measure_.norm != Norm::kL2) return absolute_difference;
    exact = exact && two_product(absolute_difference, absolute_difference).error == 0;
    return absolute_difference * absolute_difference;
  };
  double distance = 0;
  for (std::size_t k = 0; exact && k < measure_.domain->dimension(); ++k) {
    const double next = term(measure_.domain->coordinate(k));
    const AbsoluteDifference sum = AbsoluteDifference::between(distance, -next);
    exact = exact && sum.error == 0;
    distance = measure_.norm == Norm::kLinf ? std::max(distance, next) : sum.rounded;
  }
  const Fraction score =
      measure_.loss.empty() ? Fraction{distance, 1} : Fraction{term(measure_.loss), distance};
  return exact ? std::optional(score) : std::nullopt;
}

bool MaxPairTracker::update_if_greater(PointPair pair) {
  const std::optional<Fraction> fraction = find_exact_fraction(pair);
  const auto product = [](double a, double b) {
    const auto [rounded, error] = two_product(a, b);
    return AbsoluteDifference{rounded, error};
  };
  const bool is_greater = fraction && fraction_
                              ? product(fraction->numerator, fraction_->denominator)
                                    .exceeds(product(fraction_->numerator, fraction->denominator))
                              : has_higher_score(measure_, pair, pair_);
  if (is_greater) {
    pair_ = pair;
    fraction_ = fraction;
  }
  return is_greater;
}

double MaxPairTracker::get_scaled_score(int exponent) const {
  return enclose(scale_by_power_of_two(compute_exact_pair_score(measure_, pair_), exponent)).lower;
}

Interval MaxPairTracker::value() const {
  const Rational score = compute_exact_pair_score(measure_, pair_);
  return measure_.norm == Norm::kL2 ? enclose_square_root(score) : enclose(score);
}

}  // namespace ftpl
