#include <algorithm>
#include <cmath>

#include "model/noise/continuous/family_functions.h"
#include "stability/distribution/exact_distribution.h"
#include "stability/exact/experts/expert_quadrature.h"
#include "stability/exact/experts/log_quadrature.h"

namespace ftpl {
namespace {

// An expert can lead exactly if its greatest score exceeds every least score.
void mark_possible_leaders(const ExpertRound& round, std::size_t round_index, double score_error,
                           std::span<PointMass> masses) {
  const Interval support = round.distribution->support();
  const auto get_offset = [&](const Expert& expert) {
    return round_index == 0 ? expert.offset : expert.next_offset;
  };
  double least_score = -HUGE_VAL;
  for (const Expert& expert : round.experts)
    least_score = std::max(least_score, expert.scale * support.lower - get_offset(expert));
  for (const Expert& expert : round.experts) {
    PointMass& mass = masses[expert.coordinate];
    const double excess = expert.scale * support.upper - get_offset(expert) - least_score;
    mass.is_zero[round_index] = excess <= 2 * score_error;
    mass.is_positive[round_index] = !mass.is_zero[round_index];
  }
}

// Gives the experts whose probability underflows its logarithm.
void add_log_probabilities(const ExpertRound& round, std::size_t round_index, double score_error,
                           std::span<PointMass> masses) {
  LogLeadQuadrature quadrature(round);
  for (const Expert& expert : round.experts) {
    PointMass& mass = masses[expert.coordinate];
    const auto is_resolved = [](const Ball& value) { return value.error < 1e-7 * value.value; };
    if (mass.is_zero[round_index] || std::ranges::all_of(mass.probabilities, is_resolved)) continue;
    Ball& logarithm = mass.log_probabilities[round_index];
    logarithm = quadrature.integrate(expert);
    // The slope grows with the distance only in a Gaussian tail, where this is the distance.
    const double distance = std::sqrt(2 * std::abs(static_cast<double>(logarithm.value)));
    logarithm.error += 4 * score_error * bound_tail_slope(*round.distribution, distance);
  }
}

}  // namespace

ExactDistribution compute_expert_distribution(const DistributionInputs& inputs,
                                              std::span<const std::size_t> indices) {
  const JointNoise noise(inputs.problem);
  const ExpertLosses losses = get_expert_losses(inputs.oracle, indices);
  const Rates rates = inputs.rates;
  const std::size_t count = indices.size();
  const ContinuousDistribution& base = *noise.get_base().continuous();
  const bool is_bounded = std::isfinite(base.support().upper);
  // The greatest ratio may be that of any expert, however improbable. Under bounded noise each
  // would need its own panels, so they are left to add_log_probabilities.
  const ExpertAccuracy accuracy{.probability = 1e-8,
                                .change = 2e-8,
                                .negligible_fraction = is_bounded ? 1e-9 : 0,
                                .max_work = 1e10 + 8 * predict_expert_work(count)};
  const std::array rounds = {
      make_expert_round(noise, losses.total, losses.total, {rates.before, rates.before}),
      make_expert_round(noise, losses.next_total, losses.next_total, {rates.after, rates.after})};
  const std::vector<ExpertProbabilities> before =
      integrate_experts(make_expert_round(noise, losses.total, losses.next_total, rates), accuracy);
  const std::vector<ExpertProbabilities> after = integrate_experts(rounds[1], accuracy);

  // The first-order effect of rounding the input. A log probability changes with a score at most at
  // about this rate, except at the upper end of a bounded support.
  double min_scale = HUGE_VAL;
  for (std::size_t k = 0; k < count; ++k) min_scale = std::min(min_scale, noise.get_scale(k));
  const double sensitivity = std::max(64.0, 4 * base.get_shape()) / min_scale;
  const InputErrors& errors = inputs.input_errors;
  const double loss_error = rates.after * errors.loss + errors.get_score_change(rates);
  const double model_error = static_cast<double>(count) * base.get_approximation_error();
  ExactDistribution distribution{.get_point =
                                     [count](std::size_t id) {
                                       std::vector<double> point(count);
                                       point[id] = 1;
                                       return point;
                                     },
                                 .has_unit_vectors = true,
                                 .loss_offset = {losses.loss_constant, errors.loss}};
  const std::size_t mode = find_most_probable_expert(before);
  for (std::size_t k = 0; k < count; ++k) {
    PointMass mass{
        k, losses.loss[k], {before[k].probability, after[k].probability}, before[k].gain};
    const ExtendedFloat contested =
        k == mode ? 1 - before[k].probability.value : before[k].probability.value;
    mass.gain.error += sensitivity * (errors.score * std::abs(mass.gain.value) +
                                      loss_error * std::abs(contested)) +
                       2 * model_error;
    for (Ball& probability : mass.probabilities) {
      probability.error +=
          sensitivity * errors.score * (is_bounded ? 1 : std::abs(probability.value)) + model_error;
    }
    distribution.masses.push_back(mass);
  }
  for (std::size_t r = 0; r < 2; ++r)
    mark_possible_leaders(rounds[r], r, errors.score, distribution.masses);
  const bool has_infinite_ratio =
      std::ranges::any_of(distribution.masses,
                          [](const PointMass& mass) { return mass.is_zero[0] != mass.is_zero[1]; });
  for (std::size_t r = 0; r < 2 && is_log_concave(base) && !has_infinite_ratio; ++r)
    add_log_probabilities(rounds[r], r, errors.score / min_scale, distribution.masses);
  return distribution;
}

}  // namespace ftpl
