#include "stability/stratified/stratum.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "model/losses/exact_totals.h"
#include "model/noise/joint_noise.h"
#include "model/noise/tail_bounds.h"
#include "stability/displacements.h"
#include "stability/inexact/tie_slack.h"
#include "stability/stratified/inexact_bounds.h"

namespace ftpl {
namespace {

constexpr double kMaxMagnitude = 1e140;
constexpr double kMaxQuantile = 1e139;
// Relative to the tail probability, to limit cancellation.
constexpr double kMinSideMass = 1e-8;
constexpr double kMinStratumMass = 1e-280;
constexpr double kAlmostOne = 1 - 0x1p-53;
constexpr double kPruningWorkLimit = 150;
constexpr Interval kEmptyInterval = {HUGE_VAL, -HUGE_VAL};

void extend_to_include(Interval& interval, double value) {
  interval = {std::min(interval.lower, value), std::max(interval.upper, value)};
}

Interval get_value_range(std::span<const double> values, std::span<const PointIndex> points) {
  Interval range = kEmptyInterval;
  for (const PointIndex point : points) extend_to_include(range, values[point]);
  return range;
}

// The rounding margin of pruning grows with each finite end, so the far end of a heavy tail is
// treated as infinite.
Interval relax_far_end(Interval side, double scale) {
  constexpr double kFarRatio = 1e6;
  const bool is_far = side.upper > kFarRatio * std::max(std::abs(side.lower), scale);
  return {side.lower, is_far ? HUGE_VAL : side.upper};
}

}  // namespace

double bound_mass_error(Interval tails) {
  return 4 * ContinuousDistribution::kSurvivalError * (2 - std::log(tails.upper)) * tails.upper /
         tails.width();
}

StratumGeometry::StratumGeometry(const RoundOracles& oracles, JointNoise noise, Rates rates,
                                 Measure measure, MoveTransform transform)
    : oracles_(oracles),
      noise_(std::move(noise)),
      rates_(rates),
      measure_(measure),
      transform_(std::move(transform)),
      losses_{{oracles.before->losses().rounded(), oracles.after->losses().rounded()},
              {rates.before, rates.after}} {
  if (const ExactTotals* totals = oracles.after->get_exact_totals()) {
    losses_.input_error = std::max(rates.before, rates.after) * totals->get_bound().error;
  }
  // Rounding errors grow with the lower end of a side, so a heavy lower tail is cut off earlier.
  const NoiseDistribution& base = noise_.get_base();
  const double lower_tail = base.continuous() != nullptr && !std::isfinite(base.support().lower)
                                ? find_balanced_tail(*base.continuous(), 1 - kAlmostOne, 1)
                                : 1 - kAlmostOne;
  for (std::size_t k = 0; k < noise_.get_dimension(); ++k) {
    Interval side = noise_.get_marginal(k).support();
    Interval tails{0, 1};
    if (!std::isfinite(side.lower)) {
      std::tie(side.lower, tails.upper) = compute_quantile(k, 1 - lower_tail);
      omitted_mass_ += 2 * lower_tail;
    }
    if (!std::isfinite(side.upper)) {
      std::tie(side.upper, tails.lower) =
          compute_quantile(k, noise_.is_continuous() ? kMinStratumMass : 1 - kAlmostOne);
      omitted_mass_ += 2 * tails.lower;
    }
    sides_.push_back(side);
    side_tails_.push_back(tails);
  }
}

void StratumGeometry::allow_for_inexactness(const Problem& problem, bool uses_tie_rule) {
  uses_tie_rule_ = uses_tie_rule;
  if (!is_ideal(problem))
    inexact_bounds_ = std::make_shared<InexactBounds>(problem, oracles_, rates_);
}

std::pair<double, double> StratumGeometry::compute_quantile(std::size_t k, double tail) const {
  double z = tail;
  noise_.get_marginal(k).inverse_survival({&z, 1});
  if (const ContinuousDistribution* distribution = noise_.get_marginal(k).continuous()) {
    tail = z = std::min(z, kMaxQuantile);
    distribution->survival({&tail, 1});
  }
  return {z, tail};
}

std::optional<Stratum> StratumGeometry::root(double& work) const {
  const std::array candidates = {oracles_.before->candidates(), oracles_.after->candidates()};
  std::vector<PointIndex> points;
  std::ranges::set_union(candidates[0], candidates[1], std::back_inserter(points));

  const auto is_in_safe_range = [](Interval values) {
    return values.lower > -kMaxMagnitude && values.upper < kMaxMagnitude;
  };
  if (!std::ranges::all_of(sides_, is_in_safe_range) ||
      !std::ranges::all_of(domain().box(), is_in_safe_range))
    return std::nullopt;
  if (measure_ == Measure::kLoss &&
      !is_in_safe_range(get_value_range(oracles_.round.loss, points))) {
    return std::nullopt;
  }
  for (std::size_t round = 0; round < 2; ++round) {
    const Interval losses = get_value_range(losses_.values[round], points);
    if (!is_in_safe_range(losses * Interval::point(losses_.factors[round]))) return std::nullopt;
  }

  Stratum stratum;
  stratum.box = sides_;
  stratum.tails = side_tails_;
  work += prune_and_bound(stratum, std::move(points), nullptr, 0);
  return stratum;
}

std::optional<std::array<Stratum, 2>> StratumGeometry::split(const Stratum& stratum,
                                                             double& work) const {
  const std::size_t d = domain().dimension();
  std::vector<double> quantiles;
  for (const double fraction : {0.9, 0.1}) {
    for (const Interval& tails : stratum.tails)
      quantiles.push_back(tails.lower + fraction * tails.width());
  }
  noise_.apply_marginal_inverse_survival(quantiles);
  std::size_t split_axis = d;
  double max_width = 0;
  for (std::size_t k = 0; k < d; ++k) {
    const double width = (quantiles[d + k] - quantiles[k]) * stratum.extent[k].width();
    if (width > max_width && stratum.get_side_mass(k) > kMinSideMass * stratum.tails[k].upper) {
      std::tie(max_width, split_axis) = std::pair(width, k);
    }
  }
  if (split_axis == d || stratum.mass < kMinStratumMass) return std::nullopt;
  const auto [z, tail] = compute_quantile(
      split_axis, stratum.tails[split_axis].lower + stratum.get_side_mass(split_axis) / 2);
  if (!(stratum.tails[split_axis].lower < tail && tail < stratum.tails[split_axis].upper))
    return std::nullopt;

  std::array<Stratum, 2> halves;
  for (std::size_t high = 0; high < 2; ++high) {
    Stratum& half = halves[high];
    half.box = stratum.box;
    half.tails = stratum.tails;
    (high != 0 ? half.box[split_axis].lower : half.box[split_axis].upper) = z;
    (high != 0 ? half.tails[split_axis].upper : half.tails[split_axis].lower) = tail;
    work += 8 * static_cast<double>(stratum.points.size()) +
            prune_and_bound(half, stratum.points, &stratum, split_axis);
  }
  return halves;
}

double StratumGeometry::prune_and_bound(Stratum& stratum, std::vector<PointIndex> points,
                                        const Stratum* parent, std::size_t axis) const {
  const std::vector<Interval> box =
      inexact_bounds_ ? inexact_bounds_->round_box(stratum.box) : stratum.box;
  const ScaledLosses losses = inexact_bounds_ ? inexact_bounds_->add_slack(losses_, box) : losses_;
  DominanceFilter filter(domain(), losses, std::move(points));
  for (std::size_t slot = 0; parent != nullptr && slot < parent->points.size(); ++slot) {
    for (std::size_t round = 0; round < 2; ++round) {
      if (!parent->may_lead[slot][round]) filter.exclude(round, slot);
    }
  }
  std::vector<Interval> relaxed_box(box.size());
  for (std::size_t k = 0; k < box.size(); ++k) {
    relaxed_box[k] = relax_far_end(box[k], noise_.get_scale(k));
    if (parent == nullptr || k == axis) filter.prune_by_neighbours(k, relaxed_box[k]);
  }
  double work = filter.prune(relaxed_box, kPruningWorkLimit);
  stratum.points = {filter.points().begin(), filter.points().end()};
  stratum.may_lead.resize(stratum.points.size());
  for (std::size_t slot = 0; slot < stratum.points.size(); ++slot) {
    stratum.may_lead[slot] = {filter.may_lead(0, slot), filter.may_lead(1, slot)};
  }
  stratum.mass = 1;
  for (const Interval& tails : stratum.tails) {
    stratum.mass *= tails.width();
    stratum.mass_error += bound_mass_error(tails);
  }
  std::array<std::vector<PointIndex>, 2> leaders;
  for (std::size_t round = 0; round < 2; ++round) {
    for (std::size_t slot = 0; slot < stratum.points.size(); ++slot) {
      if (stratum.may_lead[slot][round]) leaders[round].push_back(stratum.points[slot]);
    }
    if (inexact_bounds_ && uses_tie_rule_)
      work += inexact_bounds_->remove_unplayed_points(losses_, round, box, leaders[round]);
  }
  bound_displacements(stratum, leaders);
  // A point that is never played can still decide which one is.
  if (leaders[0].size() < stratum.points.size() && inexact_bounds_) {
    for (std::size_t k = 0; k < box.size(); ++k)
      stratum.extent[k] = get_value_range(domain().coordinate(k), stratum.points);
  }
  return work + 2000 + 2 * static_cast<double>(stratum.points.size() * stratum.box.size());
}

void StratumGeometry::bound_displacements(
    Stratum& stratum, const std::array<std::vector<PointIndex>, 2>& leaders) const {
  // Range of a value in round t minus one in round t + 1, with the rounding that a draw applies.
  const auto differences = [&](std::span<const double> values, Interval& extent) {
    const Interval before = get_value_range(values, leaders[0]);
    const Interval after = get_value_range(values, leaders[1]);
    extent = {std::min(before.lower, after.lower), std::max(before.upper, after.upper)};
    return Interval{before.lower - after.upper, before.upper - after.lower};
  };
  const std::size_t d = stratum.box.size();
  std::vector<double> minimum(d);
  std::vector<double> maximum(d);
  stratum.extent.resize(d);
  stratum.ranges.resize(d + 1);
  stratum.rounding.assign(d + 1, 0);
  for (std::size_t k = 0; k < d; ++k) {
    const Interval steps = differences(domain().coordinate(k), stratum.extent[k]);
    minimum[k] = std::max({0.0, steps.lower, -steps.upper});
    maximum[k] = std::max(steps.upper, -steps.lower);
    stratum.ranges[k + 1] = {minimum[k], maximum[k]};
  }
  Interval losses;
  const Interval gaps = differences(oracles_.round.loss, losses);
  stratum.ranges[0] = measure_ == Measure::kLoss ? gaps
                                                 : Interval{compute_step_norm(measure_, minimum),
                                                            compute_step_norm(measure_, maximum)};
  if (transform_ && stratum.ranges[0] != Interval{})
    stratum.ranges[0] = transform_.enclose(stratum.ranges[0]);
  // Both rounds then have the same minimizers, and under a density the minimizer is almost surely
  // unique.
  if (losses.width() == 0 && rates_.fixed() && noise_.is_continuous() && !inexact_bounds_) {
    stratum.ranges.assign(d + 1, {});
  }
}

LossChanges StratumGeometry::compute_loss_changes(std::span<const PointIndex> points) const {
  LossChanges changes;
  double size = 0;
  for (const PointIndex point : points) {
    const std::vector<double>& loss = oracles_.round.loss;
    if (rates_.fixed()) {
      changes.values.push_back(rates_.before * (loss[point] - loss[points[0]]));
      size = std::max(size, std::abs(changes.values.back()));
    } else {
      changes.values.push_back(losses_.at(1, point) - losses_.at(0, point));
      size = std::max(size, std::abs(losses_.at(0, point)) + std::abs(losses_.at(1, point)));
    }
  }
  changes.error = 0x1p-48 * size + std::numeric_limits<double>::min();
  const auto [minimum, maximum] = std::ranges::minmax(changes.values);
  changes.spread = maximum - minimum + changes.error;
  return changes;
}

void StratumGeometry::transform_to_stratum(std::span<const Stratum> strata,
                                           std::span<const std::uint32_t> stratum_indices,
                                           std::span<double> rows) const {
  const std::size_t d = domain().dimension();
  // The draws visit the strata in random order, and a large partition does not fit in the cache.
  constexpr std::size_t kPrefetchDistance = 12;
  std::vector<const Interval*> all_tails(stratum_indices.size() + kPrefetchDistance);
  std::vector<const Interval*> boxes(stratum_indices.size());
  for (std::size_t i = 0; i < stratum_indices.size(); ++i) {
    all_tails[i] = strata[stratum_indices[i]].tails.data();
    boxes[i] = strata[stratum_indices[i]].box.data();
  }
  for (std::size_t i = 0; i < stratum_indices.size(); ++i) {
    if (const Interval* ahead = all_tails[i + kPrefetchDistance]) {
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + d - 1);
    }
    __builtin_prefetch(boxes[i]);
    __builtin_prefetch(boxes[i] + d - 1);
    const Interval* tails = all_tails[i];
    for (std::size_t k = 0; k < d; ++k) {
      rows[i * d + k] = std::min(tails[k].lower + rows[i * d + k] * tails[k].width(), kAlmostOne);
    }
  }
  noise_.apply_marginal_inverse_survival(rows);
  for (std::size_t i = 0; i < stratum_indices.size(); ++i) {
    const Interval* box = boxes[i];
    for (std::size_t k = 0; k < d; ++k) {
      rows[i * d + k] = std::min(std::max(rows[i * d + k], box[k].lower), box[k].upper);
    }
  }
}

}  // namespace ftpl
