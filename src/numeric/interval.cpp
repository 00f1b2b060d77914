// An infinite endpoint means "unbounded", so its product with 0 is 0. Division and sqrt enclose the
// results that are defined. An operand with a NaN endpoint, or a result that is nowhere defined,
// gives [-inf, inf].
#include "numeric/interval.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/error_free.h"

namespace ftpl {
namespace {

constexpr Interval kAllReals{-HUGE_VAL, HUGE_VAL};

bool has_nan_endpoint(Interval a) { return std::isnan(a.lower) || std::isnan(a.upper); }

// `error` has the sign of the real value minus `rounded`. That also covers overflow.
Interval enclose_rounded(double rounded, double error) {
  if (error > 0) return {rounded, std::nextafter(rounded, HUGE_VAL)};
  if (error < 0) return {std::nextafter(rounded, -HUGE_VAL), rounded};
  return Interval::point(rounded);
}

// Has the sign of a * b - c, even where that difference underflows.
double compute_product_residual(double a, double b, double c) {
  if (std::abs(c) >= 0x1p-900) return std::fma(a, b, -c);
  int a_exponent = 0;
  int b_exponent = 0;
  int c_exponent = 0;
  a = std::frexp(a, &a_exponent);
  b = std::frexp(b, &b_exponent);
  c = std::frexp(c, &c_exponent);
  return std::fma(a, b, -std::ldexp(c, std::clamp(c_exponent - a_exponent - b_exponent, -4, 4)));
}

Interval enclose_endpoint_sum(double a, double b) {
  const double sum = a + b;
  if (std::isnan(sum)) return kAllReals;
  if (std::isinf(a) || std::isinf(b)) return Interval::point(sum);
  const auto split_sum = std::abs(a) >= std::abs(b) ? fast_two_sum(a, b) : fast_two_sum(b, a);
  return enclose_rounded(sum, split_sum.error);
}

Interval enclose_endpoint_product(double a, double b) {
  if (a == 0 || b == 0) return {};
  const double product = a * b;
  if (std::isinf(a) || std::isinf(b)) return Interval::point(product);
  return enclose_rounded(product, compute_product_residual(a, b, product));
}

Interval enclose_endpoint_quotient(double a, double b) {
  if (a == 0) return {};
  if (std::isinf(a) && std::isinf(b)) {
    return a == b ? Interval{0, HUGE_VAL} : Interval{-HUGE_VAL, 0};
  }
  const double quotient = a / b;
  if (std::isinf(a) || std::isinf(b) || b == 0) return Interval::point(quotient);
  const double residual = compute_product_residual(quotient, b, a);
  return enclose_rounded(quotient, b > 0 ? -residual : residual);
}

Interval enclose_endpoint_sqrt(double a) {
  const double root = std::sqrt(a);
  if (std::isinf(a)) return Interval::point(root);
  return enclose_rounded(root, -compute_product_residual(root, root, a));
}

Interval enclose_endpoint_pairs(Interval a, Interval b, Interval (*operation)(double, double)) {
  if (has_nan_endpoint(a) || has_nan_endpoint(b)) return kAllReals;
  Interval result = operation(a.lower, b.lower);
  for (const Interval corner :
       {operation(a.lower, b.upper), operation(a.upper, b.lower), operation(a.upper, b.upper)}) {
    result = {std::min(result.lower, corner.lower), std::max(result.upper, corner.upper)};
  }
  return result;
}

}  // namespace

// Subtracting from 0 avoids an endpoint of -0.
Interval operator-(Interval a) {
  return has_nan_endpoint(a) ? kAllReals : Interval{0 - a.upper, 0 - a.lower};
}

Interval operator+(Interval a, Interval b) {
  if (has_nan_endpoint(a) || has_nan_endpoint(b)) return kAllReals;
  return {enclose_endpoint_sum(a.lower, b.lower).lower,
          enclose_endpoint_sum(a.upper, b.upper).upper};
}

Interval operator-(Interval a, Interval b) { return a + -b; }

Interval operator*(Interval a, Interval b) {
  return enclose_endpoint_pairs(a, b, enclose_endpoint_product);
}

Interval operator/(Interval a, Interval b) {
  if ((b.lower < 0 && b.upper > 0) || b == Interval{}) return kAllReals;
  // The sign of a zero endpoint encodes the side from which the divisor approaches 0.
  if (b.lower == 0) b.lower = 0.0;
  if (b.upper == 0) b.upper = -0.0;
  return enclose_endpoint_pairs(a, b, enclose_endpoint_quotient);
}

Interval sqrt(Interval a) {
  if (has_nan_endpoint(a) || a.upper < 0) return kAllReals;
  return {enclose_endpoint_sqrt(std::max(0.0, a.lower)).lower,
          enclose_endpoint_sqrt(a.upper).upper};
}

Estimate clamp_estimate(Estimate value, Interval range) {
  const auto clamp_to_range = [&](double x) { return std::clamp(x, range.lower, range.upper); };
  return {clamp_to_range(value.estimate), clamp_to_range(value.lower), clamp_to_range(value.upper)};
}

Interval get_hull(Interval a, Interval b) {
  return {std::min(a.lower, b.lower), std::max(a.upper, b.upper)};
}

double get_magnitude(Interval a) { return std::max(-a.lower, a.upper); }

Interval widen(Interval a, double margin) { return a + Interval{-margin, margin}; }

Estimate to_estimate(Interval value) {
  return {std::midpoint(value.lower, value.upper), value.lower, value.upper};
}

}  // namespace ftpl
