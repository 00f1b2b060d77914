// Stratified importance sampling over the rounds of a run, with a telescoping control variate. The
// losses must be oblivious, and the tie rule must not depend on the previous play.
//
// Let F_t(w) = L_t(w) - sigma . w for a fixed sigma. Summation by parts gives, for any plays,
//
//   sum over t <= s of l_t(w_t)  =  F_(s+1)(w_(s+1)) - F_1(w_1)  +  sum over t <= s of r_t,
//   r_t = F_(t+1)(w_t) - F_(t+1)(w_(t+1)).
//
// The residual r_t is 0 unless the play changes. With R_t = max l_t - min l_t, it is in [0, R_t]
// for the perturbed leader, and in [-R_t, R_t + R_(t-1)] for the optimistic one; an approximate
// oracle adds its tolerance at both ends. A draw computes the first part at each curve round and
// samples the residuals, with probabilities proportional to R_t, so that the proved range is about
// the sum of R_t for any number of samples.
//
// That range, not the variance, usually sets the number of draws, so a draw should be cheap. With
// m < 8 strata only a fraction p = m / 8 of the draws computes the first part A at the curve rounds
// before the horizon. Those report c + (A - c) / p and the others c, for a constant c near E A.
//
// If sigma changes with t or has no usable bound, the control variate is instead the loss of the
// play u at the next curve round, and r_t = l_t(w_t) - l_t(u).
//
// Against oblivious losses, w_t has the same distribution under fresh noise as under shared noise.
// Only the movement differs, and it uses a second noise vector for w_t.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "learning/regret/trajectory_source.h"

namespace ftpl {

// Bounds |sigma_k| in round 1 for all k, except on an event of at most `tail_probability`.
struct SigmaBound {
  explicit SigmaBound(const Strategy& strategy);

  double magnitude = 0;
  double tail_probability = 0;
};

struct RoundSamplingInputs {
  struct CurvePoint {
    std::size_t round = 0;
    double best_loss = 0;
    double loss_range = 0;  // bounds max L_(round+1) - min L_(round+1)
  };

  std::vector<Interval> loss_hulls{};  // element t - 1 contains every value of l_t
  std::vector<CurvePoint> curve{};
  double l1_diameter = 0;
  double tolerance = 0;         // by which a play may miss the minimum of its objective
  double difference_error = 0;  // of a computed F_t(u) - F_t(v), if sigma is within SigmaBound
  double tail_probability = 0;  // of that SigmaBound
};

struct RoundSampleDesign {
  std::size_t stratum_count = 1;
  // The constant c of each curve point, as a regret. If empty, every draw plays every curve round.
  std::vector<double> centres{};
};

// Adds all terms but the penalty.
inline void add_terms(const RegretTerms<double>& terms, RegretTerms<double>& sums) {
  sums.regret += terms.regret;
  sums.stability += terms.stability;
  sums.movement += terms.movement;
}

// The sampling weights and the proved ranges, for any design. Immutable.
class RoundSampling {
 public:
  RoundSampling(const Strategy& strategy, RoundSamplingInputs inputs);

  // Whether the control variate is the telescoped sum.
  bool telescopes() const { return telescopes_; }
  // Bounds the bias of the telescoped estimate.
  double get_bias_bound() const { return bias_bound_; }
  std::vector<RegretTerms<Interval>> get_ranges(const RoundSampleDesign& design) const;

  // Whether each of `count` draws from `first` plays the curve rounds before the horizon.
  std::vector<bool> select_curve_draws(const RoundSampleDesign& design, std::uint64_t first,
                                       std::size_t count) const;
  // The mean number of those plays in a draw.
  double count_inner_plays(const RoundSampleDesign& design) const;

  std::size_t sample_round(std::size_t stratum_count, std::size_t stratum, double uniform) const;
  // The index of the first curve round that is at least `round`.
  std::size_t find_curve_point(std::size_t round) const;
  // Returns the contribution of the sampled `round` to the terms, with r_t as its `regret`.
  RegretTerms<double> weigh_sample(std::size_t stratum_count, std::size_t round,
                                   const RegretTerms<double>& sample) const;
  // An unbiased estimate of the telescoped part of the cumulative loss at curve point `point`,
  // which is `loss` if the draw plays that point. It is clamped to its range.
  double estimate_telescoped_loss(const RoundSampleDesign& design, std::size_t point,
                                  std::optional<double> loss) const;

 private:
  struct CurveRanges {
    Interval control;  // minus the loss of the best point
    // Contains 0 and the weighted sample of each round so far, for a single stratum.
    RegretTerms<Interval> sample;
  };

  // The reciprocal of the probability of `round`.
  double get_round_weight(std::size_t round) const {
    return cumulative_weights_.back() /
           (cumulative_weights_[round] - cumulative_weights_[round - 1]);
  }
  RegretTerms<Interval> bound_sample(std::size_t round) const;
  // The probability that a draw plays curve point `point`.
  double get_curve_probability(const RoundSampleDesign& design, std::size_t point) const;
  double get_centre(const RoundSampleDesign& design, std::size_t point) const;

  RoundSamplingInputs inputs_;
  RandomStream curve_stream_;
  bool is_optimistic_;
  bool telescopes_ = false;
  double bias_bound_ = 0;
  std::vector<double> loss_ranges_;               // R_t at index t - 1
  std::vector<double> cumulative_weights_ = {0};  // integers; index t covers rounds 1 to t
  std::vector<CurveRanges> curve_ranges_;
};

// Makes, in constant time, the source that samples one round from each stratum of a design.
using SampledRoundFactory = std::function<std::unique_ptr<TrajectorySource>(RoundSampleDesign)>;

}  // namespace ftpl
