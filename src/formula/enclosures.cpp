#include "formula/enclosures.h"

#include <algorithm>
#include <limits>

namespace ftpl::formula::enclosures {
namespace {

using ExtendedFloat = long double;

constexpr Interval kOne{1, 1};
constexpr Interval kUnitRange{-1, 1};

// Assumes that libm is within 32 ulp of long double, several times the known errors of glibc. Where
// long double is wider than double, that is far below one ulp of double.
double bound_libm_above(ExtendedFloat value) {
  constexpr ExtendedFloat kRelativeError = 32 * std::numeric_limits<ExtendedFloat>::epsilon();
  constexpr ExtendedFloat kMinNormal = std::numeric_limits<ExtendedFloat>::min();
  constexpr ExtendedFloat kMaxDouble = std::numeric_limits<double>::max();
  const ExtendedFloat above = std::max(
      -kMaxDouble, value * (value > 0 ? 1 + kRelativeError : 1 - kRelativeError) + kMinNormal);
  if (above > kMaxDouble) return HUGE_VAL;
  const auto rounded = static_cast<double>(above);
  return rounded < above ? std::nextafter(rounded, HUGE_VAL) : rounded;
}

Interval enclose_libm_value(ExtendedFloat value) {
  return {-bound_libm_above(-value), bound_libm_above(value)};
}

// At a double, these functions are rational only in the cases f(0) = 0, f(0) = 1 and f(1) = 0.
Interval enclose_at_point(ExtendedFloat (*function)(ExtendedFloat), double x) {
  const ExtendedFloat value = function(x);
  const bool exact = (x == 0 && (value == 0 || value == 1)) || (x == 1 && value == 0);
  return exact ? Interval::point(static_cast<double>(value)) : enclose_libm_value(value);
}

Interval enclose_at_endpoints(ExtendedFloat (*function)(ExtendedFloat), Interval a) {
  const Interval first = enclose_at_point(function, a.lower);
  return a.lower == a.upper ? first : get_hull(first, enclose_at_point(function, a.upper));
}

bool is_integer(double x) { return std::isfinite(x) && x == std::floor(x); }

// Whether `a` may contain (offset + period * n) pi for an integer n.
bool may_contain_pi_multiple(Interval a, double offset, double period) {
  const Interval n = (a / kPi - Interval::point(offset)) / Interval::point(period);
  return std::ceil(n.lower) <= n.upper;
}

Interval enclose_sinusoid(ExtendedFloat (*function)(ExtendedFloat), Interval a,
                          double maximum_phase) {
  if (std::isinf(a.lower) || std::isinf(a.upper)) return kUnitRange;
  Interval result = intersection(enclose_at_endpoints(function, a), kUnitRange);
  if (a.lower == a.upper) return result;
  if (may_contain_pi_multiple(a, maximum_phase, 2)) result.upper = 1;
  if (may_contain_pi_multiple(a, maximum_phase + 1, 2)) result.lower = -1;
  return result;
}

Interval exponentiate_by_squaring(Interval a, unsigned exponent) {
  Interval result = kOne;
  for (; exponent > 0; exponent /= 2, a = a * a) {
    if (exponent % 2 == 1) result = result * a;
  }
  return result;
}

// For x >= 0.
Interval enclose_point_power(double x, double y) {
  if (x == 0 || x == 1 || y == 0) return Interval::point(std::pow(std::abs(x), y));
  const Interval result =
      intersection(enclose_libm_value(std::pow(ExtendedFloat{x}, ExtendedFloat{y})), {0, HUGE_VAL});
  if (!is_integer(2 * y) || std::abs(y) > 1100 || std::isinf(x)) return result;
  // Interval products and roots give a point interval when the result is exact.
  const Interval base = is_integer(y) ? Interval::point(x) : sqrt(Interval::point(x));
  const Interval product =
      exponentiate_by_squaring(base, static_cast<unsigned>(std::abs(is_integer(y) ? y : 2 * y)));
  return intersection(result, y > 0 ? product : kOne / product);
}

Interval enclose_point_log(double x, unsigned base) {
  const Interval result =
      enclose_libm_value(std::log(ExtendedFloat{x}) / std::log(static_cast<ExtendedFloat>(base)));
  const double nearest_integer = std::round(result.lower);
  const bool exact = result.contains(nearest_integer) &&
                     enclose_point_power(base, nearest_integer) == Interval::point(x);
  return exact ? Interval::point(nearest_integer) : result;
}

// Encloses an odd function, monotone on `a`, from its enclosures at x >= 0.
template <class PointEnclosure>
Interval enclose_odd_function(Interval a, PointEnclosure enclose_nonnegative) {
  const auto enclose_point = [&](double x) {
    return x < 0 ? -enclose_nonnegative(-x) : enclose_nonnegative(x);
  };
  return get_hull(enclose_point(a.lower), enclose_point(a.upper));
}

}  // namespace

Enclosure monotone(ExtendedFloat (*function)(ExtendedFloat), Interval a, Interval domain,
                   Interval range) {
  if (a.lower < domain.lower || a.upper > domain.upper) return std::nullopt;
  return intersection(enclose_at_endpoints(function, a), range);
}

Interval make_truth_interval(bool is_proven_true, bool is_proven_false) {
  return {is_proven_true ? 1.0 : 0.0, is_proven_false ? 0.0 : 1.0};
}

Interval less(Interval a, Interval b) {
  return make_truth_interval(a.upper < b.lower, a.lower >= b.upper);
}

Interval equal(Interval a, Interval b) {
  return make_truth_interval(a.lower == a.upper && a == b, a.upper < b.lower || b.upper < a.lower);
}

Interval logical_not(Interval a) { return equal(a, {}); }

Interval intersection(Interval a, Interval b) {
  return {std::max(a.lower, b.lower), std::min(a.upper, b.upper)};
}

Interval abs(Interval a) {
  return {std::max({0.0, a.lower, -a.upper}), std::max(std::abs(a.lower), std::abs(a.upper))};
}

Interval integer_power(Interval a, unsigned exponent) {
  return enclose_odd_function(exponent % 2 == 0 ? abs(a) : a, [=](double x) {
    return exponentiate_by_squaring(Interval::point(x), exponent);
  });
}

Enclosure quotient(Interval a, Interval b) {
  if (b.contains(0)) return std::nullopt;
  return a / b;
}

Enclosure mod(Interval a, Interval b) {
  const Enclosure ratio = quotient(a, b);
  if (!ratio) return std::nullopt;
  const Interval floor_ratio{std::floor(ratio->lower), std::floor(ratio->upper)};
  return intersection(a - floor_ratio * b, get_hull({}, b));
}

Enclosure power(Interval a, Interval b) {
  if (a.contains(0) && b.lower < 0) return std::nullopt;
  if (b.lower == b.upper && is_integer(b.lower)) {
    return enclose_odd_function(std::fmod(b.lower, 2) == 0 ? abs(a) : a,
                                [=](double x) { return enclose_point_power(x, b.lower); });
  }
  if (a.lower < 0) return std::nullopt;
  return get_hull(
      get_hull(enclose_point_power(a.lower, b.lower), enclose_point_power(a.lower, b.upper)),
      get_hull(enclose_point_power(a.upper, b.lower), enclose_point_power(a.upper, b.upper)));
}

Enclosure log(Interval a, unsigned base) {
  if (a.lower <= 0) return std::nullopt;
  return get_hull(enclose_point_log(a.lower, base), enclose_point_log(a.upper, base));
}

Interval sin(Interval a) { return enclose_sinusoid(std::sin, a, 0.5); }

Interval cos(Interval a) { return enclose_sinusoid(std::cos, a, 0); }

Enclosure tan(Interval a) {
  if (std::isinf(a.lower) || (a.lower != a.upper && may_contain_pi_multiple(a, 0.5, 1)))
    return std::nullopt;
  return enclose_at_endpoints(std::tan, a);
}

Interval atan2(Interval y, Interval x) {
  // atan2 has a branch cut on the negative x axis, where it depends on the sign of a zero y.
  if (y.contains(0) && x.lower <= 0) return get_hull(-kPi, kPi);
  const auto enclose_point = [](ExtendedFloat ordinate, ExtendedFloat abscissa) {
    return ordinate == 0 ? Interval{} : enclose_libm_value(std::atan2(ordinate, abscissa));
  };
  return get_hull(get_hull(enclose_point(y.lower, x.lower), enclose_point(y.lower, x.upper)),
                  get_hull(enclose_point(y.upper, x.lower), enclose_point(y.upper, x.upper)));
}

}  // namespace ftpl::formula::enclosures
