#include "learning/game/bilinear_constants.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learning/default_eta.h"
#include "montecarlo/random_stream.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

using GamePoint = std::vector<double>;

GamePoint negate_vector(std::span<const double> values) {
  GamePoint negated;
  for (const double value : values) negated.push_back(-value);
  return negated;
}

double evaluate_gradient(std::span<const double> gradient, const GamePoint& point) {
  return std::inner_product(point.begin(), point.end(), gradient.begin(), 0.0);
}

// Contains each element of the player's gradient against every point of the opponent.
std::vector<Interval> enclose_gradient(const BilinearGame& game, std::size_t player,
                                       std::span<const double> errors) {
  constexpr double kMaxOracleWork = 1e9;
  const LinearOracle& opponent = *game.oracles[1 - player];
  const std::size_t d = opponent.dimension();
  const bool can_query = static_cast<double>(errors.size()) *
                             (opponent.predict_query_work() + 10 * static_cast<double>(d)) <
                         kMaxOracleWork;
  std::vector<Interval> gradient(errors.size());
  parallel_for(gradient.size(), [&](std::size_t k) {
    // The opponent's loss has the same terms, negated.
    const auto terms = game.payoff.get_column(1 - player, k);
    const bool uses_oracle = can_query && terms.size() > 1;
    GamePoint weights(uses_oracle ? d : 0);
    for (const BilinearPayoff::LossEntry& term : terms) {
      if (term.coordinate < weights.size()) {
        weights[term.coordinate] -= term.coefficient;
        continue;
      }
      const Interval factor =
          term.coordinate < d ? opponent.get_box()[term.coordinate] : Interval{1, 1};
      gradient[k] = gradient[k] - Interval::point(term.coefficient) * factor;
    }
    if (uses_oracle) {
      gradient[k] = gradient[k] + Interval{-opponent.enclose_maximum(negate_vector(weights)).upper,
                                           opponent.enclose_maximum(weights).upper};
    }
    gradient[k] = widen(gradient[k], errors[k]);
  });
  return gradient;
}

// Bounds sign * g . w above, for every g in the box `gradient`. The maximum of g_k w_k over g_k is
// convex in w_k, so its chord over the domain's box bounds it.
double bound_linear_loss(const LinearOracle& oracle, std::span<const Interval> gradient,
                         double sign) {
  GamePoint slopes;
  Interval intercept;
  for (const Interval side : oracle.get_box()) {
    const Interval factor = Interval::point(sign) * gradient[slopes.size()];
    const Interval low = factor * Interval::point(side.lower);
    const Interval high = factor * Interval::point(side.upper);
    const double slope = side.width() > 0 ? (high.upper - low.upper) / side.width() : 0;
    slopes.push_back(slope);
    intercept = intercept + get_hull(low - Interval::point(slope) * Interval::point(side.lower),
                                     high - Interval::point(slope) * Interval::point(side.upper));
  }
  return (intercept + oracle.enclose_maximum(slopes)).upper;
}

// The range of the player's loss over its `support`, maximized over the opponent's.
long double compute_support_range(const BilinearGame& game, std::size_t player,
                                  const std::array<std::vector<GamePoint>, 2>& supports) {
  const LinearOracle& oracle = *game.oracles[player];
  GamePoint gradient(oracle.dimension() + 1);
  double range = 0;
  for (const GamePoint& opponent : supports[1 - player]) {
    Cancellation::check();
    game.payoff.compute_gradient(player, opponent, gradient);
    Interval losses = Interval::point(evaluate_gradient(gradient, supports[player].front()));
    for (const GamePoint& point : supports[player])
      losses = get_hull(losses, Interval::point(evaluate_gradient(gradient, point)));
    range = std::max(range, losses.width());
  }
  double diameter = 0;
  for (std::size_t k = 0; k < oracle.dimension(); ++k) {
    const auto [low, high] = std::ranges::minmax_element(
        supports[player], {}, [k](const GamePoint& point) { return point[k]; });
    diameter = std::max(diameter, (*high)[k] - (*low)[k]);
  }
  return extrapolate_range(compute_box_diameter(oracle.get_box()), diameter, range);
}

}  // namespace

GradientBounds bound_gradient(const BilinearGame& game, std::size_t player) {
  const std::span<const Interval> box = game.oracles[1 - player]->get_box();
  GradientBounds bounds;
  for (std::size_t k = 0; k <= game.payoff.get_dimension(player); ++k) {
    const auto terms = game.payoff.get_column(1 - player, k);
    double magnitude = 0;
    double factor_sum = 0;
    for (const BilinearPayoff::LossEntry& term : terms) {
      const double factor = term.coordinate < box.size() ? get_magnitude(box[term.coordinate]) : 1;
      magnitude += std::abs(term.coefficient) * factor;
      factor_sum += factor;
    }
    bounds.magnitudes.push_back(magnitude * (1 + 1e-9));
    bounds.errors.push_back((0x1p-44 + 0x1p-51 * static_cast<double>(terms.size())) * magnitude +
                            2 * game.payoff.get_coefficient_bound().error * factor_sum);
  }
  return bounds;
}

RowConstants enclose_bilinear_constants(const BilinearGame& game, std::size_t player) {
  constexpr std::size_t kWitnessCount = 16;
  const LinearOracle& oracle = *game.oracles[player];
  const LinearOracle& opponent = *game.oracles[1 - player];
  const std::size_t d = oracle.dimension();
  const GradientBounds bounds = bound_gradient(game, player);
  const double error = oracle.bound_magnitude(bounds.errors) + bounds.errors[d] +
                       oracle.get_evaluation_error() * oracle.bound_magnitude(bounds.magnitudes);
  const Interval constant =
      Interval::point(player == 0 ? 1 : -1) * game.payoff.get_constant().enclose();

  const std::vector<Interval> gradient_box = enclose_gradient(game, player, bounds.errors);
  const Interval losses = widen(
      {-bound_linear_loss(oracle, gradient_box, -1), bound_linear_loss(oracle, gradient_box, 1)},
      error);
  RowConstants constants;
  constants.range.upper = (Interval::point(losses.upper) - Interval::point(losses.lower)).upper;
  for (std::size_t k = 0; k < d; ++k) {
    if (oracle.get_box()[k].width() > 0)
      constants.lipschitz.upper =
          std::max(constants.lipschitz.upper, get_magnitude(gradient_box[k]));
  }
  Interval magnitude{0, get_magnitude(losses + gradient_box[d] + constant)};

  GamePoint direction(opponent.dimension());
  GamePoint gradient(d + 1);
  const std::span slopes(gradient.data(), d);
  for (std::size_t i = 0; i < kWitnessCount; ++i) {
    Cancellation::check();
    RandomStream(0, "game witnesses").fill(i, direction.size(), direction);
    for (double& value : direction) value -= 0.5;
    game.payoff.compute_gradient(player, opponent.find_extreme_point(direction), gradient);
    const GamePoint worst = oracle.find_extreme_point(slopes);
    const GamePoint best = oracle.find_extreme_point(negate_vector(slopes));
    const double range =
        evaluate_gradient(slopes, worst) - evaluate_gradient(slopes, best) - 4 * error;
    double distance = 0;
    for (std::size_t k = 0; k < d; ++k) distance += std::abs(worst[k] - best[k]);
    constants.range.lower = std::max(constants.range.lower, range);
    if (range > 0)
      constants.lipschitz.lower =
          std::max(constants.lipschitz.lower, range / distance * (1 - 1e-6));
    for (const GamePoint* point : {&worst, &best}) {
      const Interval loss = widen(Interval::point(evaluate_gradient(slopes, *point)) +
                                      Interval::point(gradient[d]) + constant,
                                  error);
      magnitude.lower = std::max({magnitude.lower, loss.lower, -loss.upper});
    }
  }
  constants.magnitude = to_estimate(magnitude).estimate;
  constants.magnitude_error = magnitude.width() / 2 + 0x1p-51 * magnitude.upper;
  return constants;
}

long double compute_bilinear_range(const BilinearGame& game, std::size_t round_count) {
  constexpr std::size_t kMaxPilotRounds = 1000;
  constexpr std::size_t kMaxSupportSize = 64;
  const std::size_t pilot_round_count = std::min(round_count, kMaxPilotRounds);
  std::array<GamePoint, 2> gains;  // the negated weighted sums of the gradients
  std::array<GamePoint, 2> plays;
  std::array<std::vector<GamePoint>, 2> supports;
  for (std::size_t side = 0; side < 2; ++side) gains[side].resize(game.oracles[side]->dimension());
  Phase phase("choosing eta", pilot_round_count);
  for (std::size_t round = 1; round <= pilot_round_count; ++round, phase.advance()) {
    Cancellation::check();
    const auto count = static_cast<double>(pilot_round_count);
    const double weight = std::pow(static_cast<double>(round) / count, 3) / count;
    for (std::size_t side = 0; side < 2; ++side)
      plays[side] = game.oracles[side]->find_extreme_point(gains[side]);
    for (std::size_t side = 0; side < 2; ++side) {
      GamePoint gradient(gains[side].size() + 1);
      game.payoff.compute_gradient(side, plays[1 - side], gradient);
      for (std::size_t k = 0; k < gains[side].size(); ++k) gains[side][k] -= weight * gradient[k];
      if (2 * round > pilot_round_count && supports[side].size() < kMaxSupportSize &&
          !std::ranges::contains(supports[side], plays[side])) {
        supports[side].push_back(plays[side]);
      }
    }
  }
  return std::max(compute_support_range(game, 0, supports),
                  compute_support_range(game, 1, supports));
}

}  // namespace ftpl
