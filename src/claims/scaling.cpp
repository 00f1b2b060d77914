#include "claims/scaling.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace ftpl {
namespace {

// The length of the longest prefix of `x` whose pairwise slopes in `curve` agree. Pairs closer than
// the factor `min_ratio` are not compared.
std::size_t count_collinear_points(const std::map<double, Estimate>& curve,
                                   std::span<const double> x, double min_ratio) {
  constexpr double kSlopeTolerance = 0.1;
  double max_lower_slope = -HUGE_VAL;
  double min_upper_slope = HUGE_VAL;
  for (std::size_t last = 1; last < x.size(); ++last) {
    for (const double earlier : x.first(last)) {
      const auto [lesser, greater] = std::minmax(earlier, x[last]);
      if (greater < min_ratio * lesser) continue;
      const Estimate& left = curve.at(lesser);
      const Estimate& right = curve.at(greater);
      const double log_ratio = std::log(greater) - std::log(lesser);
      max_lower_slope =
          std::max(max_lower_slope, (std::log(right.lower) - std::log(left.upper)) / log_ratio);
      min_upper_slope =
          std::min(min_upper_slope, (std::log(right.upper) - std::log(left.lower)) / log_ratio);
    }
    if (max_lower_slope - min_upper_slope > kSlopeTolerance) return last;
  }
  return x.size();
}

// The x, in ascending order, at which `part` of the curve is positive.
std::vector<double> list_positive_points(const std::map<double, Estimate>& curve,
                                         double Estimate::* part) {
  std::vector<double> xs;
  for (const auto& [x, y] : curve) {
    if (y.*part > 0) xs.push_back(x);
  }
  return xs;
}

}  // namespace

std::optional<Estimate> fit_exponent(std::span<const double> x, std::span<const Estimate> y) {
  const auto n = static_cast<Eigen::Index>(x.size());
  const auto compute_logs = [&](double Estimate::* part) {
    Eigen::ArrayXd values(n);
    for (Eigen::Index i = 0; i < n; ++i) values[i] = std::log(std::max(0.0, y[i].*part));
    return values;
  };
  Eigen::ArrayXd centred(n);
  for (Eigen::Index i = 0; i < n; ++i) centred[i] = std::log(x[i]);
  const Eigen::ArrayXd log_estimates = compute_logs(&Estimate::estimate);
  if (n < 2 || !centred.allFinite() || !log_estimates.allFinite()) return std::nullopt;
  if (centred.minCoeff() == centred.maxCoeff()) return std::nullopt;
  centred -= centred.mean();

  // The slope is linear in log y, so its extrema are attained at endpoints of the intervals.
  const Eigen::ArrayXd weights = centred / centred.square().sum();
  const Eigen::ArrayXd low = compute_logs(&Estimate::lower);
  const Eigen::ArrayXd high = compute_logs(&Estimate::upper);
  const auto slope = [&](const Eigen::ArrayXd& right, const Eigen::ArrayXd& left) {
    return (weights > 0).select(weights * right, (weights < 0).select(weights * left, 0)).sum();
  };
  const double rounding = 1e-13 * (weights.abs() * (1 + log_estimates.abs())).sum();
  return Estimate{slope(log_estimates, log_estimates), slope(low, high) - rounding,
                  slope(high, low) + rounding};
}

PowerLawRange select_power_law_range(const std::map<double, Estimate>& curve) {
  std::vector<double> resolved = list_positive_points(curve, &Estimate::lower);
  if (resolved.size() < 2) return {list_positive_points(curve, &Estimate::estimate)};
  // A run that starts at a greater x may be a saturated plateau, whose slopes also agree.
  resolved.resize(std::max<std::size_t>(2, count_collinear_points(curve, resolved, 1)));
  return {resolved, resolved.size() >= 3};
}

PowerLawRange select_power_law_tail(const std::map<double, Estimate>& curve) {
  constexpr double kMinPairRatio = 2;
  constexpr double kMinRangeRatio = kMinPairRatio * kMinPairRatio;
  std::vector<double> xs = list_positive_points(curve, &Estimate::lower);
  if (xs.size() < 2) return {list_positive_points(curve, &Estimate::estimate)};
  std::ranges::reverse(xs);
  std::size_t min_count = 2;
  while (min_count < xs.size() && kMinRangeRatio * xs[min_count - 1] > xs.front()) ++min_count;
  const std::size_t collinear_count = count_collinear_points(curve, xs, kMinPairRatio);
  xs.resize(std::max(min_count, collinear_count));
  std::ranges::reverse(xs);
  return {xs, collinear_count == xs.size() && xs.size() >= 3 &&
                  xs.back() >= kMinRangeRatio * xs.front()};
}

}  // namespace ftpl
