#include "montecarlo/confidence_sequence.h"

#include <algorithm>
#include <cmath>

namespace ftpl {
namespace {

// Below 1, since psi(1) is infinite: a single value could reduce the wealth to 0.
constexpr double kMaxBet = 0.9;

double get_log_threshold(double error_probability) { return std::log(2 / error_probability); }

// psi(x) / x^2. For small x, where the formula would cancel, an upper bound from its series.
double compute_penalty_ratio(double x) {
  return x < 1e-3 ? 0.5 / (1 - x) : (-std::log1p(-x) - x) / (x * x);
}

// The weights telescope to 1. They favour the large bets, which are best for small counts.
double get_bet_weight(int index) {
  constexpr double kOffset = 6;
  constexpr double kTotal = 1 / kOffset - 1 / (kOffset + ConfidenceSequence::kBetGridSize);
  return 1 / ((kOffset + index) * (kOffset + index + 1) * kTotal);
}

// An upper bound on mean - m, for `count` values in [0, 1] with expectation m.
//
// For a fraction f < 1, the product of 1 + f (y - m) / m is a nonnegative martingale that decreases
// in m. Since (y - m) / m >= -1, its logarithm is at least
//   f count gap / m - psi(f) (deviations + count gap^2) / m^2,  with gap = mean - m.
// Equating that to the bet's log threshold gives a quadratic in gap, whose smaller root is the
// bound for f.
double bound_overestimate(double count, double mean, double deviations, double error_probability) {
  constexpr double kGridRatio = 3;
  double gap = mean;
  double fraction = kMaxBet;
  for (int index = 0; index < ConfidenceSequence::kBetGridSize; ++index, fraction /= kGridRatio) {
    const double log_threshold = get_log_threshold(error_probability * get_bet_weight(index));
    const double psi = fraction * fraction * compute_penalty_ratio(fraction);
    const double quadratic = (fraction + psi) * count + log_threshold;
    const double linear = (fraction * count + 2 * log_threshold) * mean;
    const double constant = psi * deviations + log_threshold * mean * mean;
    const double discriminant = linear * linear - 4 * quadratic * constant;
    if (discriminant > 0) gap = std::min(gap, 2 * constant / (linear + std::sqrt(discriminant)));
  }
  return gap;
}

}  // namespace

void ConfidenceSequence::add(const CentredSums& group, double horizon) {
  const double c = centre();
  const double log_threshold = get_log_threshold(error_probability) / horizon;
  const std::array<double, 2> max_deviations = {c, 1 - c};
  for (std::size_t side = 0; side < 2; ++side) {
    const double max_deviation = max_deviations[side];
    const double half_width =
        std::sqrt(2 * variance() * log_threshold) + max_deviation * log_threshold;
    const double bet =
        std::min(half_width / (variance() + half_width * max_deviation), kMaxBet / max_deviation);
    sides[side].bet_sum += bet * group.count;
    sides[side].weighted_sum += bet * group.sum;
    sides[side].penalty += bet * bet * compute_penalty_ratio(bet * max_deviation) * group.squares;
  }
  const double group_mean = group.sum / group.count;
  const double mean_difference = count > 0 ? group_mean - sum / count : 0;
  deviations += std::max(0.0, group.squares - group.count * (group_mean - c) * (group_mean - c)) +
                mean_difference * mean_difference * count * group.count / (count + group.count);
  count += group.count;
  sum += group.sum;
}

Estimate ConfidenceSequence::estimate() const {
  if (count == 0) return {0.5, 0, 1};
  const double log_threshold = get_log_threshold(error_probability);
  const double mean = sum / count;
  const double lower =
      (sides[0].weighted_sum - sides[0].penalty - log_threshold) / sides[0].bet_sum;
  const double upper =
      (sides[1].weighted_sum + sides[1].penalty + log_threshold) / sides[1].bet_sum;
  return {mean, std::clamp(lower, 0.0, mean), std::clamp(upper, mean, std::max(mean, 1.0))};
}

Estimate ConfidenceSequence::estimate_on_bet_grid() const {
  if (count == 0) return {0.5, 0, 1};
  const double mean = std::min(sum / count, 1.0);
  return {mean, mean - bound_overestimate(count, mean, deviations, error_probability),
          mean + bound_overestimate(count, 1 - mean, deviations, error_probability)};
}

double estimate_required_draws(double variance, double max_deviation, double half_width,
                               double error_probability) {
  if (half_width <= 0) return HUGE_VAL;
  return get_log_threshold(error_probability) * (2 * variance / half_width + 0.8 * max_deviation) /
         half_width;
}

}  // namespace ftpl
