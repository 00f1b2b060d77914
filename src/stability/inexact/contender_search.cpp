#include "stability/inexact/contender_search.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "model/losses/exact_totals.h"

namespace ftpl {

ContenderSearch::ContenderSearch(const RoundContext& context)
    : domain_(*context.oracle.get_enumerated().round.domain),
      rates_{context.rates.before, context.rates.after},
      noise_rounding_(context.problem.noise.precision),
      tie_slack_(context.problem.oracle) {
  constexpr double kMaxScaledLoss = 1e140;
  const RoundOracles& oracles = context.oracle.get_enumerated();
  losses_ = {oracles.before->losses().rounded(), oracles.after->losses().rounded()};
  std::ranges::set_union(oracles.before->candidates(), oracles.after->candidates(),
                         std::back_inserter(candidates_));
  for (const Interval side : domain_.box()) {
    extents_.push_back(side.width());
    coordinate_magnitudes_.push_back(get_magnitude(side));
  }
  std::vector<double> mean_losses(domain_.size());
  Interval changes{HUGE_VAL, -HUGE_VAL};
  for (const PointIndex point : candidates_) {
    max_loss_ = std::max({max_loss_, std::abs(losses_[0][point]), std::abs(losses_[1][point])});
    mean_losses[point] = (get_loss(0, point) + get_loss(1, point)) / 2;
    const double change = get_loss(1, point) - get_loss(0, point);
    changes = {std::min(changes.lower, change), std::max(changes.upper, change)};
  }
  change_spread_ = changes.width();
  const double max_rate = std::max(rates_[0], rates_[1]);
  const RoundingError loss_rounding(context.problem.oracle.precision);
  double error = 0x1p-48 * max_loss_ + 1.01 * loss_rounding.evaluate(max_loss_);
  double input_error = 0;
  for (const Oracle* oracle : {oracles.before.get(), oracles.after.get()}) {
    if (const ExactTotals* totals = oracle->get_exact_totals())
      input_error = std::max(input_error, totals->get_bound().error);
  }
  loss_error_ = 2 * max_rate * (error + input_error);
  if (max_rate * max_loss_ < kMaxScaledLoss && max_loss_ < loss_rounding.max_finite)
    search_.emplace(domain_, mean_losses, candidates_, NoiseScaleHint::of(context.noise, 1));
}

double ContenderSearch::bound_margin(std::span<const double> magnitudes, bool is_rounded) const {
  // Covers the growth of a magnitude by rounding, and the rounding of these sums.
  constexpr double kSafetyFactor = 1.01;
  const auto [min_rate, max_rate] = std::minmax(rates_[0], rates_[1]);
  const double underflow = noise_rounding_.absolute * max_rate;
  double norm = 0;
  double gain = 0;
  double max_magnitude = 0;
  double total_rounding = 0;
  double max_rounding = 0;
  for (std::size_t k = 0; k < magnitudes.size(); ++k) {
    const double magnitude = magnitudes[k] + underflow;
    const double rounding = (noise_rounding_.relative * magnitude + underflow) * extents_[k];
    norm += magnitude;
    gain += magnitude * coordinate_magnitudes_[k];
    max_magnitude = std::max(max_magnitude, magnitude);
    total_rounding += rounding;
    max_rounding = std::max(max_rounding, rounding);
  }
  if (!search_ || !(max_magnitude / min_rate < noise_rounding_.max_finite / 2)) return HUGE_VAL;
  // The minimum score is within the greatest gain of a loss.
  const double slack = max_rate * tie_slack_.evaluate(kSafetyFactor * norm / min_rate,
                                                      max_loss_ + kSafetyFactor * gain / min_rate);
  // The dot products, the division by the rate, and kSigmaError.
  const double arithmetic_error = static_cast<double>(magnitudes.size() + 1024) * 0x1p-50 * gain;
  const double margin = (1 + 0x1p-30) * slack + loss_error_ + arithmetic_error + 1e-300 +
                        kSafetyFactor * (is_rounded ? 2 * max_rounding : total_rounding);
  return margin < HUGE_VAL ? margin : HUGE_VAL;
}

// The search uses the mean of the two losses. A gap in one round differs from that of the means by
// at most half the spread of the change.
CandidateLists ContenderSearch::find_contenders(std::span<const double> noise,
                                                std::span<const double> slacks) const {
  if (!search_) return {{}, std::vector<std::size_t>(slacks.size())};
  return search_->contenders(noise,
                             QuerySlacks{change_spread_ / 2 + 0x1p-40 * change_spread_, slacks});
}

bool ContenderSearch::has_untied_leaders(std::span<const PointIndex> points,
                                         std::span<const double> noise, double margin) const {
  if (points.size() <= 1) return !points.empty();
  TwoRoundLeaders leaders;
  for (const PointIndex point : points) {
    double gain = 0;
    for (std::size_t k = 0; k < noise.size(); ++k) gain += noise[k] * domain_.at(point, k);
    leaders.add(point, {gain - get_loss(0, point), gain - get_loss(1, point)});
  }
  return leaders.are_untied(margin);
}

}  // namespace ftpl
