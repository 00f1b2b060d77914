#include "stability/stratified/stratified_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/scratch_buffer.h"
#include "montecarlo/confidence_sequence.h"
#include "stability/conditional/centred_rows.h"

namespace ftpl {

StratifiedSampler::StratifiedSampler(const Partition& partition, const StabilityOptions& options)
    : partition_(partition),
      strata_(partition.open_strata()),
      quantity_count_(partition.closed_form_part().size()),
      stratum_stream_(options.seed, "cell"),
      noise_stream_(options.seed, "cell noise") {
  fit_pilots();
  allocation_ = make_allocation(1, options);
  for (const double range_weight : {0.5, 0.2}) {
    Allocation other = make_allocation(range_weight, options);
    if (other.draws * other.cost < predict_work()) allocation_ = std::move(other);
  }
  const std::size_t count = strata_.size();
  cumulative_.resize(count);
  std::partial_sum(allocation_.probabilities.begin(), allocation_.probabilities.end(),
                   cumulative_.begin());
  cumulative_.back() = 1;
  for (std::size_t c = 0, at = 0; c < count; ++c) {
    weights_.push_back(strata_[c].mass / allocation_.probabilities[c]);
    while (cumulative_[at] < (static_cast<double>(c) - 0.5) / static_cast<double>(count)) ++at;
    guide_.push_back(static_cast<std::uint32_t>(at));
  }
}

// Shrinks each stratum's mean and variance towards the average over all strata, because a small
// pilot can miss rare displacements.
void StratifiedSampler::fit_pilots() {
  constexpr double kCentrePrior = 1;
  constexpr double kVariancePrior = 8;
  std::vector<double> normalized_means;
  std::vector<double> squared_deviations;
  double weight = 0;
  double pooled_mean = 0;
  double mean_variance = 0;
  for (const Stratum& stratum : strata_) {
    const auto draws = static_cast<double>(stratum.pilot.draws);
    const double range_width = partition_.get_weighted_range(stratum);
    const double normalized_mean =
        (stratum.pilot.sums[0] / draws - stratum.ranges[0].lower) / range_width;
    normalized_means.push_back(normalized_mean);
    squared_deviations.push_back(
        std::max(0.0, stratum.pilot.squares - draws * normalized_mean * normalized_mean));
    weight += stratum.mass * range_width;
    pooled_mean += stratum.mass * range_width * normalized_mean;
    mean_variance += stratum.mass * range_width * squared_deviations.back() / (draws - 1);
  }
  pooled_mean /= weight;
  mean_variance /= weight;
  for (std::size_t c = 0; c < strata_.size(); ++c) {
    const Stratum& stratum = strata_[c];
    const auto draws = static_cast<double>(stratum.pilot.draws);
    const double variance =
        (squared_deviations[c] + kVariancePrior * mean_variance) / (draws - 1 + kVariancePrior);
    deviations_.push_back(partition_.get_weighted_range(stratum) *
                          std::sqrt(variance * (1 + 1 / draws)));
    // The prior has less weight where the stratum's variance is small relative to its distance from
    // the average.
    const double squared_distance =
        (normalized_means[c] - pooled_mean) * (normalized_means[c] - pooled_mean);
    const double prior = variance > 0 ? kCentrePrior * variance / (variance + squared_distance) : 0;
    for (std::size_t q = 0; q < quantity_count_; ++q) {
      const Interval range = stratum.ranges[q];
      const double prior_mean = range.lower + pooled_mean * range.width();
      centres_.push_back(std::clamp((stratum.pilot.sums[q] + prior * prior_mean) / (draws + prior),
                                    range.lower, range.upper));
    }
  }
}

// Mixes the allocation that minimizes the range, with weight `range_weight`, and the Neyman
// allocation, which minimizes the variance for a given cost.
StratifiedSampler::Allocation StratifiedSampler::make_allocation(
    double range_weight, const StabilityOptions& options) const {
  const std::size_t count = strata_.size();
  std::vector<double> min_range_weights(count);
  std::vector<double> neyman_weights(count);
  Interval mean = partition_.closed_form_part()[0];
  for (std::size_t c = 0; c < count; ++c) {
    // For nearly coincident points the rounding slack dominates the range of a draw.
    const double slack = get_draw_range(c, 0).width() - strata_[c].ranges[0].width();
    min_range_weights[c] = strata_[c].mass * (partition_.get_weighted_range(strata_[c]) + slack);
    neyman_weights[c] = strata_[c].mass * deviations_[c] / std::sqrt(strata_[c].draw_cost);
    mean = mean +
           weight_by_stratum_mass(strata_[c], 0, Interval::point(centres_[c * quantity_count_]));
  }
  const double scale = std::accumulate(min_range_weights.begin(), min_range_weights.end(), 0.0);
  const double neyman_sum = std::accumulate(neyman_weights.begin(), neyman_weights.end(), 0.0);

  Allocation result;
  double variance = 0;
  Interval range;
  for (std::size_t c = 0; c < count; ++c) {
    const double min_range_probability = min_range_weights[c] / scale;
    const double p = std::max(
        1e-200, std::lerp(neyman_sum > 0 ? neyman_weights[c] / neyman_sum : min_range_probability,
                          min_range_probability, range_weight));
    const double weight = strata_[c].mass / scale / p;
    const double centre = centres_[c * quantity_count_];
    result.probabilities.push_back(p);
    result.cost += p * strata_[c].draw_cost;
    variance += p * (weight * deviations_[c]) * (weight * deviations_[c]);
    range = {std::min(range.lower, weight * (get_draw_range(c, 0).lower - centre)),
             std::max(range.upper, weight * (get_draw_range(c, 0).upper - centre))};
  }
  const double half_width = options.target.half_width(mean.upper) - mean.width() / 2;
  result.draws = options.target.draws
                     ? static_cast<double>(*options.target.draws)
                     : estimate_required_draws(variance, range.width() / 2, half_width / scale,
                                               options.total_error_probability);
  return result;
}

// Includes slack for rounding, so that the runner's range check fails only on a real error.
Interval StratifiedSampler::get_draw_range(std::size_t c, std::size_t q) const {
  const Stratum& stratum = strata_[c];
  const double slack =
      kTailErrorFactor * stratum.rounding[q] + 1e-12 * std::abs(stratum.ranges[q].upper);
  return {stratum.ranges[q].lower - slack, stratum.ranges[q].upper + slack};
}

std::vector<Interval> StratifiedSampler::ranges() const {
  std::vector<Interval> ranges(quantity_count_);
  for (std::size_t c = 0; c < strata_.size(); ++c) {
    for (std::size_t q = 0; q < quantity_count_; ++q) {
      const double centre = centres_[c * quantity_count_ + q];
      ranges[q] = {std::min(ranges[q].lower, weights_[c] * (get_draw_range(c, q).lower - centre)),
                   std::max(ranges[q].upper, weights_[c] * (get_draw_range(c, q).upper - centre))};
    }
  }
  return ranges;
}

std::vector<Interval> StratifiedSampler::offsets() const {
  std::vector<Interval> offsets = partition_.closed_form_part();
  const std::vector<Interval> draw_ranges = ranges();
  for (std::size_t q = 0; q < quantity_count_; ++q) {
    for (std::size_t c = 0; c < strata_.size(); ++c) {
      offsets[q] =
          offsets[q] +
          weight_by_stratum_mass(strata_[c], q, Interval::point(centres_[c * quantity_count_ + q]));
    }
    // Allows for the rounding error of the selection probabilities.
    const double error = static_cast<double>(strata_.size()) * 0x1p-49 * draw_ranges[q].width();
    offsets[q] = offsets[q] + Interval{-error, error};
  }
  return offsets;
}

std::size_t StratifiedSampler::min_block_size() const {
  constexpr std::size_t kBatchesPerStratum = 4;
  const std::size_t batch_size = partition_.integrand().get_batch_size();
  return batch_size == 1 ? 1 : kBatchesPerStratum * batch_size * strata_.size();
}

std::vector<double> StratifiedSampler::predict_draws_per_stratum() const {
  std::vector<double> draws = allocation_.probabilities;
  for (double& share : draws) share *= allocation_.draws;
  return draws;
}

std::uint32_t StratifiedSampler::select_stratum(double uniform) const {
  const auto slot = static_cast<std::size_t>(uniform * static_cast<double>(guide_.size()));
  std::uint32_t c = guide_[std::min(slot, guide_.size() - 1)];
  while (cumulative_[c] < uniform) ++c;
  return c;
}

void StratifiedSampler::draw(std::uint64_t first, std::size_t count,
                             std::span<double> values) const {
  const std::size_t d = quantity_count_ - 1;
  std::vector<std::uint32_t> stratum_indices(count);
  stratum_stream_.fill(first, 1, values.first(count));
  for (std::size_t i = 0; i < count; ++i) stratum_indices[i] = select_stratum(values[i]);
  ScratchBuffer scratch(count * d);
  const std::span<double> noise = scratch.values();
  noise_stream_.fill(first, d, noise);
  partition_.geometry().transform_to_stratum(strata_, stratum_indices, noise);
  partition_.integrand().evaluate(strata_, stratum_indices, first, noise, values);
  for (std::size_t q = 0; q < quantity_count_; ++q) {
    for (std::size_t i = 0; i < count; ++i) {
      double& value = values[q * count + i];
      value = weights_[stratum_indices[i]] *
              (value - centres_[stratum_indices[i] * quantity_count_ + q]);
    }
  }
}

}  // namespace ftpl
