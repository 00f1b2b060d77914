// Hoeffding's lemma bounds the martingale. The pseudo-regret is bounded as follows.
//
// Let F(L) = E min_w (L(w) - sigma . w). The pseudo-regret is at most E max_w sigma . (w - w*)
// plus, in each round, half the greatest |F''| along the loss, or four times that for the
// optimistic leader. Replace the minimum by a soft minimum of inverse temperature b. Then
// |F''| = b E Var(l), and b Var(w_k) is the derivative of the mean of w_k in sigma_k. Integrating
// over sigma_k bounds |F''| by:
//
// - eta f G^2 (sum of sqrt(D_k))^2 on any domain, where f bounds the density;
// - eta min(R^2, 2 m G^2) (h m + c d) on 0/1 vectors with at most m ones, where R is the range of
//   the loss, and the density is at most c plus h times the survival function.
#include "learning/game/gap_tail_bound.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "learning/default_eta.h"
#include "oracle/structured/domain_bounds.h"

namespace ftpl {
namespace {

// Covers the rounding of the quantiles and of the arithmetic in this file.
constexpr double kTailBoundSafetyFactor = 1.001;

// The quantiles z_j of a distribution at the survival probabilities 2^(-j / 8), down to the least
// uniform variate that can be drawn.
struct QuantileGrid {
  explicit QuantileGrid(const ContinuousDistribution& distribution) {
    constexpr int kStepsPerOctave = 8;
    for (int j = 1; j <= 53 * kStepsPerOctave; ++j)
      survivals.push_back(std::exp2(-static_cast<double>(j) / kStepsPerOctave));
    quantiles = survivals;
    distribution.inverse_survival(quantiles);
  }

  std::vector<double> survivals;
  std::vector<double> quantiles;
};

// The least h * `mass` + c * `width` over pairs for which the density is at most h S + c, where S
// is the survival function: h bounds the hazard rate below a quantile, and c the density above it.
double bound_weighted_density(const ContinuousDistribution& distribution, const QuantileGrid& grid,
                              double mass, double width) {
  const Interval support = distribution.support();
  double best = HUGE_VAL;
  double hazard = 0;
  double start = support.lower;
  for (std::size_t j = 0; j < grid.quantiles.size(); ++j) {
    const double end = std::max(start, grid.quantiles[j]);
    hazard = std::max(hazard, distribution.bound_density({start, end}) / grid.survivals[j]);
    const double tail_density = distribution.bound_density({end, support.upper});
    best = std::min(best, hazard * mass + tail_density * width);
    start = end;
  }
  return best;
}

// Bounds E max Z . v over the v with 0 <= v_k <= u_k, sum of v_k <= `mass` and sum of u_k =
// `width`, by the least z * mass + width * E max(Z - z, 0) over the quantiles z >= 0.
double bound_expected_maximum(const QuantileGrid& grid, double mass, double width) {
  double best = HUGE_VAL;
  double mean_excess = 1e-12 * std::abs(grid.quantiles.back());  // beyond the last quantile
  for (std::size_t j = grid.quantiles.size() - 1; j-- > 0;) {
    if (grid.quantiles[j] < 0) break;
    mean_excess += grid.survivals[j] * (grid.quantiles[j + 1] - grid.quantiles[j]);
    best = std::min(best, grid.quantiles[j] * mass + width * mean_excess);
  }
  return best;
}

}  // namespace

std::optional<PseudoRegretBound> bound_pseudo_regret(
    const Problem& player, const Strategy& strategy, const RowConstants& constants,
    bool has_lipschitz_constant, const std::function<double()>& bound_coordinate_sum) {
  const JointNoise& noise = strategy.get_joint_noise();
  const std::optional<HalfMeans> means = noise.get_base().get_half_means();
  if (!strategy.has_fresh_noise() || strategy.has_frequent_ties() || !strategy.fixed_eta() ||
      !strategy.get_objective().cumulative_loss || !means || !noise.is_independent()) {
    return std::nullopt;
  }
  const ContinuousDistribution& distribution = *noise.get_base().continuous();
  const std::vector<Interval> box = player.domain
                                        ? std::vector(std::from_range, player.domain->box())
                                        : compute_box(*player.structure);
  Interval scales{HUGE_VAL, 0};
  Interval hull;
  double width_sum = 0;
  double root_width_sum = 0;
  double upper_sum = 0;
  for (std::size_t k = 0; k < box.size(); ++k) {
    const double scale = noise.get_scale(k);
    scales = {std::min(scales.lower, scale), std::max(scales.upper, scale)};
    hull = get_hull(hull, box[k]);
    width_sum += box[k].width();
    root_width_sum += std::sqrt(box[k].width());
    upper_sum += box[k].upper;
  }
  const double range = constants.range.upper;
  const double slope = has_lipschitz_constant ? constants.lipschitz.upper : HUGE_VAL;
  // For unscaled noise and eta = 1: E max_w Z . (w - w*), and the magnitude of the second
  // derivative of the expected minimum along one loss.
  double penalty = width_sum * std::max(means->positive, means->negative);
  double curvature =
      distribution.bound_density(distribution.support()) * std::pow(slope * root_width_sum, 2);
  if (hull.lower >= 0) {
    const QuantileGrid grid(distribution);
    const double mass = bound_coordinate_sum();
    const double negative_mean = std::max(means->negative - means->positive, 0.0);
    penalty =
        std::min(penalty, bound_expected_maximum(grid, mass, upper_sum) + negative_mean * mass);
    if (hull.upper <= 1 && strategy.get_scale().coordinates.denominator == 1) {
      const double factor = std::min(range * range, slope * slope * std::min(2 * mass, width_sum));
      curvature =
          std::min(curvature, factor * bound_weighted_density(distribution, grid, mass, width_sum));
    }
  }
  // The optimistic leader is charged for l_t - l_(t-1), whose constants are twice as large.
  if (strategy.get_objective().last_loss) curvature *= 4;
  const double eta = strategy.eta(1);
  const PseudoRegretBound bound{kTailBoundSafetyFactor * penalty * scales.upper / eta,
                                kTailBoundSafetyFactor * eta * curvature / 2 / scales.lower, range};
  // At extreme scales the squares above may underflow.
  const bool is_usable = std::isfinite(bound.penalty + bound.stability) && range > 1e-100 &&
                         width_sum > 1e-50 && width_sum < 1e50;
  return is_usable ? std::optional(bound) : std::nullopt;
}

// With the payoff u, the plays x and y and their distributions p and q, a round adds u(x, y) - u(p,
// y) to one martingale and u(x, q) - u(x, y) to the other. The sum is u(x, q) - u(p, y), whose two
// terms are independent given the past. By Hoeffding's lemma its mean over the rounds is
// sub-Gaussian with the parameter `deviation`.
GapTailBound bound_gap_tail(const std::array<PseudoRegretBound, 2>& regrets,
                            std::size_t round_count) {
  constexpr double kDeviationCount = 5;
  const auto& [x, y] = regrets;
  const auto rounds = static_cast<double>(round_count);
  const double deviation = std::hypot(x.loss_range, y.loss_range) / (2 * std::sqrt(rounds));
  return {
      (x.penalty + y.penalty) / rounds + x.stability + y.stability + kDeviationCount * deviation,
      deviation * std::exp(-kDeviationCount * kDeviationCount / 2) / kDeviationCount};
}

}  // namespace ftpl
