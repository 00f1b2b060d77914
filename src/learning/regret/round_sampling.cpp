#include "learning/regret/round_sampling.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ftpl {

SigmaBound::SigmaBound(const Strategy& strategy) {
  if (!strategy.is_noisy()) return;
  Interval range = strategy.noise_range();
  if (!std::isfinite(range.width())) {
    tail_probability = 1e-8;
    range = strategy.get_joint_noise().get_quantile_hull(tail_probability / 2 /
                                                         static_cast<double>(strategy.dimension()));
  }
  // Rounding to a lower precision at most doubles a value.
  magnitude = 2 * get_magnitude(range) / strategy.eta(1);
}

RoundSampling::RoundSampling(const Strategy& strategy, RoundSamplingInputs inputs)
    : inputs_(std::move(inputs)),
      curve_stream_(strategy.make_stream("sampled curve rounds")),
      is_optimistic_(strategy.get_objective().last_loss) {
  constexpr double kMinRoundWeight = 64;  // that of a round whose range is at most the mean
  const std::vector<Interval> hulls = std::move(inputs_.loss_hulls);
  const auto round_count = static_cast<double>(hulls.size());
  double range_sum = 0;
  for (const Interval hull : hulls) {
    loss_ranges_.push_back((Interval::point(hull.upper) - Interval::point(hull.lower)).upper);
    range_sum += loss_ranges_.back();
  }
  const double mean_range = range_sum / round_count;
  for (const double range : loss_ranges_) {
    const double ratio = range > mean_range ? range / mean_range : 1;
    cumulative_weights_.push_back(cumulative_weights_.back() + std::ceil(kMinRoundWeight * ratio));
  }
  // Beyond the bound on sigma, the clamped terms err by at most the width of their ranges.
  const double bias =
      (round_count + 2) * inputs_.difference_error + 10 * inputs_.tail_probability * range_sum;
  telescopes_ = strategy.fixed_eta() && strategy.get_objective().cumulative_loss &&
                bias <= 1e-4 * range_sum && inputs_.tolerance <= mean_range;
  if (telescopes_) bias_bound_ = bias;

  RegretTerms<Interval> sample;
  Interval loss;
  std::size_t round = 1;
  for (const RoundSamplingInputs::CurvePoint& point : inputs_.curve) {
    for (; round <= point.round; ++round) {
      // The factor covers the rounding of each product.
      const auto include = [weight = get_round_weight(round) * (1 + 1e-12)](Interval& hull,
                                                                            Interval range) {
        hull = get_hull(hull, {weight * range.lower, weight * range.upper});
      };
      const RegretTerms<Interval> bounds = bound_sample(round);
      include(sample.regret, bounds.regret);
      include(sample.stability, bounds.stability);
      include(sample.movement, bounds.movement);
      if (!telescopes_) loss = loss + hulls[round - 1];
    }
    const double upper = point.loss_range + (is_optimistic_ ? loss_ranges_[point.round - 1] : 0);
    curve_ranges_.push_back({telescopes_ ? widen({0, upper}, inputs_.tolerance)
                                         : loss - Interval::point(point.best_loss),
                             sample});
  }
}

RegretTerms<Interval> RoundSampling::bound_sample(std::size_t round) const {
  const double range = loss_ranges_[round - 1];
  const double tolerance = inputs_.tolerance;
  RegretTerms<Interval> bounds{{-range, range}, {-range, range}, {}, {0, inputs_.l1_diameter}};
  if (!telescopes_) return bounds;
  if (is_optimistic_) {
    const double last_range = round > 1 ? loss_ranges_[round - 2] : 0;
    bounds.regret = {-range - tolerance, range + last_range + tolerance};
  } else {
    bounds.regret = {-tolerance, range + tolerance};
    bounds.stability.lower = -std::min(range, 2 * tolerance);
  }
  return bounds;
}

double RoundSampling::get_curve_probability(const RoundSampleDesign& design,
                                            std::size_t point) const {
  if (!telescopes_ || design.centres.empty() || point + 1 == inputs_.curve.size()) return 1;
  return std::min(static_cast<double>(design.stratum_count) / 8, 1.0);
}

double RoundSampling::get_centre(const RoundSampleDesign& design, std::size_t point) const {
  const Interval range = curve_ranges_[point].control;
  return std::clamp(design.centres[point], range.lower, range.upper);
}

std::vector<bool> RoundSampling::select_curve_draws(const RoundSampleDesign& design,
                                                    std::uint64_t first, std::size_t count) const {
  const double probability = get_curve_probability(design, 0);
  std::vector<double> uniforms(count);
  if (probability < 1) curve_stream_.fill(first, 1, uniforms);
  std::vector<bool> is_selected(count);
  for (std::size_t i = 0; i < count; ++i) is_selected[i] = uniforms[i] < probability;
  return is_selected;
}

double RoundSampling::count_inner_plays(const RoundSampleDesign& design) const {
  return get_curve_probability(design, 0) * static_cast<double>(inputs_.curve.size() - 1);
}

std::vector<RegretTerms<Interval>> RoundSampling::get_ranges(
    const RoundSampleDesign& design) const {
  const auto count = static_cast<double>(design.stratum_count);
  std::vector<RegretTerms<Interval>> ranges;
  for (auto [control, sample] : curve_ranges_) {
    if (const double probability = get_curve_probability(design, ranges.size()); probability < 1) {
      const Interval centre = Interval::point(get_centre(design, ranges.size()));
      control = centre + (control - centre) * Interval::point((1 + 1e-9) / probability);
    }
    const double fraction =
        cumulative_weights_[inputs_.curve[ranges.size()].round] / cumulative_weights_.back();
    const double strata = std::min(std::floor(fraction * count * (1 + 1e-12)) + 1, count);
    const Interval share = Interval::point(strata / count * (1 + 1e-9));
    ranges.push_back(
        {control + share * sample.regret, share * sample.stability, {}, share * sample.movement});
  }
  return ranges;
}

std::size_t RoundSampling::sample_round(std::size_t stratum_count, std::size_t stratum,
                                        double uniform) const {
  const double position = (static_cast<double>(stratum) + uniform) *
                          (cumulative_weights_.back() / static_cast<double>(stratum_count));
  const auto end =
      std::upper_bound(cumulative_weights_.begin(), cumulative_weights_.end() - 1, position);
  return static_cast<std::size_t>(end - cumulative_weights_.begin());
}

std::size_t RoundSampling::find_curve_point(std::size_t round) const {
  std::size_t point = 0;
  while (inputs_.curve[point].round < round) ++point;
  return point;
}

RegretTerms<double> RoundSampling::weigh_sample(std::size_t stratum_count, std::size_t round,
                                                const RegretTerms<double>& sample) const {
  const double weight = get_round_weight(round) / static_cast<double>(stratum_count);
  // Clamping only removes rounding error, which the weight would otherwise amplify.
  const auto weigh = [weight](double value, Interval range) {
    return weight * std::clamp(value, range.lower, range.upper);
  };
  const RegretTerms<Interval> bounds = bound_sample(round);
  return {weigh(sample.regret, bounds.regret), weigh(sample.stability, bounds.stability), 0,
          weigh(sample.movement, bounds.movement)};
}

double RoundSampling::estimate_telescoped_loss(const RoundSampleDesign& design, std::size_t point,
                                               std::optional<double> loss) const {
  const Interval range = curve_ranges_[point].control;
  const double best_loss = inputs_.curve[point].best_loss;
  if (!loss) return best_loss + get_centre(design, point);
  const double regret = std::clamp(*loss - best_loss, range.lower, range.upper);
  const double probability = get_curve_probability(design, point);
  if (probability == 1) return best_loss + regret;
  const double centre = get_centre(design, point);
  return best_loss + (centre + (regret - centre) / probability);
}

}  // namespace ftpl
