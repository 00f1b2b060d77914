#include "stability/plain/rank_change_bounds.h"

#include <algorithm>
#include <cmath>

#include "combinatorial/greedy/ranking_domain.h"
#include "oracle/structured/structured_oracle.h"
#include "stability/inexact/tie_slack.h"
#include "stability/round_context.h"

namespace ftpl {
namespace {

// The least count, up to `max_count`, that a sum of independent indicators with mean at most `mean`
// exceeds with probability at most `tail`. P(sum >= x) <= exp(-mean) (e mean / x)^x for x >= mean.
double find_chernoff_count(double mean, double tail, double max_count) {
  if (!(mean < max_count)) return max_count;
  double count = std::floor(mean);
  while (count < max_count &&
         (count + 1) * (1 + std::log(mean / (count + 1))) - mean > std::log(tail))
    ++count;
  return count;
}

}  // namespace

std::optional<RankChangeBounds> bound_rank_changes(const RoundContext& context) {
  constexpr double kTail = 0x1p-50;  // per item: of each count, and of each tail of its noise
  const StructuredRound* round = context.oracle.as_structured();
  const JointNoise& noise = context.noise;
  if (round == nullptr || !is_linear_ranking(*round->problem->solver) || !context.rates.fixed() ||
      !context.problem.oracle.exact() || !noise.is_continuous() || !noise.is_independent()) {
    return std::nullopt;
  }
  const std::size_t d = noise.get_dimension();
  const auto item_count = static_cast<double>(d);
  const double eta = context.rates.before;
  const RoundingError rounding(context.problem.noise.precision);
  const double max_sigma = 2 * get_magnitude(noise.get_quantile_hull(kTail)) / eta;
  if (!(max_sigma < rounding.max_finite)) return std::nullopt;

  const CostVector& before = round->before->get_costs();
  const CostVector& after = round->after->get_costs();
  std::vector<double> losses(d);
  double density = 0;
  for (std::size_t k = 0; k < d; ++k) {
    losses[k] = after.get_rounded()[k] - before.get_rounded()[k];
    density = std::max(density, eta * noise.get_conditional(k).get_max_density());
  }
  const auto [least, greatest] = std::ranges::minmax(losses);
  // The rounding of sigma_j and of the losses lengthens each interval by at most this.
  const double slack =
      2 * (rounding.evaluate(max_sigma) + before.get_cost_error() + after.get_cost_error()) +
      0x1p-48 * (max_sigma + get_magnitude({least, greatest}));
  double excess_sum = 0;
  double deficit_sum = 0;
  for (const double loss : losses) {
    excess_sum += loss - least;
    deficit_sum += greatest - loss;
  }
  RankChangeBounds bounds{
      {}, item_count * (8 * kTail + 2 * noise.get_conditional(0).get_approximation_error())};
  for (const double loss : losses) {
    // In each direction, the sum of the lengths is convex in `loss`, and so below its chord.
    const double length_sum = least == greatest
                                  ? 0
                                  : std::max((greatest - loss) / (greatest - least) * excess_sum,
                                             (loss - least) / (greatest - least) * deficit_sum);
    const double mean = (1 + 1e-6) * density * (length_sum + item_count * slack);
    bounds.max_changes.push_back(find_chernoff_count(mean, kTail, item_count - 1));
  }
  if (std::ranges::min(bounds.max_changes) == item_count - 1) return std::nullopt;
  return bounds;
}

}  // namespace ftpl
