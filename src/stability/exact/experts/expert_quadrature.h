// The probabilities of leading and of switching on the unit vectors, by adaptive quadrature.
//
// The errors of the truncated tails and of the omitted experts are bounded. That of each panel is
// estimated, from the highest Legendre coefficients of every interpolant: see docs/methods.md. They
// exclude ContinuousDistribution::get_approximation_error.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "numeric/ball.h"
#include "stability/exact/experts/expert_round.h"

namespace ftpl {

struct ExpertAccuracy {
  // Relative tolerances of ExpertProbabilities::probability, and of the other members.
  double probability = 1e-3;
  double change = 1e-7;
  // Below this fraction of the sum over all experts, a value needs only absolute accuracy.
  double negligible_fraction = 1e-12;
  // So does a change below this.
  double negligible_change = 0;
  // Refinement stops, with valid but wider errors, before it would exceed this work.
  double max_work = 2e10;
};

struct ExpertProbabilities {
  Ball probability{};  // of leading in round t
  Ball departure{};    // of leading in round t and not in round t + 1
  Ball gain{};         // the probability of leading in round t + 1, minus that in round t

  // The probability of leading in exactly one round.
  Ball get_change() const { return departure + departure + gain; }
};

// Indexed by coordinate.
std::vector<ExpertProbabilities> integrate_experts(const ExpertRound& round,
                                                   const ExpertAccuracy& accuracy);

// The work of integrate_experts, if `kink_count` kinks need a panel each.
double predict_expert_work(std::size_t expert_count, std::size_t kink_count = 0);
// About the number of experts that matter, if the noise is bounded above, so that each has a kink
// in both rounds. Otherwise 0.
std::size_t count_bounded_contenders(const ExpertRound& round);

// Clamps the value and both ends to [0, 1].
Estimate to_probability_estimate(const Ball& probability);

struct ExpertMeans {
  Ball loss{};      // E l(w_t)
  Ball loss_gap{};  // E l(w_t) - E l(w_(t+1))
  Ball switch_probability{};
};

std::size_t find_most_probable_expert(std::span<const ExpertProbabilities> probabilities);

// `baseline` is subtracted from each of `losses`, without rounding.
ExpertMeans compute_expert_means(std::span<const ExpertProbabilities> probabilities,
                                 std::span<const double> losses, double baseline = 0);

// E max over k of Z_k. Requires independent noise with a density and with half means.
Ball integrate_greatest_noise(const JointNoise& noise);

}  // namespace ftpl
