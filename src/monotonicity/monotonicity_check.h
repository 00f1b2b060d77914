// Decides the monotonicity property of one coordinate exactly, at one sigma or along a whole line.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "model/noise/exact_noise.h"
#include "model/noise/joint_noise.h"
#include "monotonicity/monotonicity.h"
#include "monotonicity/support_ends.h"
#include "montecarlo/random_stream.h"
#include "stability/exact/exact_breakpoint.h"

namespace ftpl {

class MonotonicityCheck {
 public:
  struct Line {
    // Probability of a violation; unbounded if the density is unknown.
    Ball mass;
    double smallest_shift = 0;                   // rounded up
    std::optional<MonotonicityWitness> witness;  // set if any sigma in the support violates
  };

  // The arguments must outlive the check.
  MonotonicityCheck(const RoundOracles& oracles, const JointNoise& noise, double eta,
                    std::size_t coordinate, const MonotonicityOptions& options);

  const Oracle& oracle(std::size_t round) const {
    return round == 0 ? *oracles_.before : *oracles_.after;
  }
  const Domain& domain() const { return oracles_.before->domain(); }
  const JointNoise& get_joint_noise() const { return joint_noise_; }
  // The marginal distribution of this coordinate.
  const NoiseDistribution& distribution() const { return joint_noise_.get_marginal(coordinate_); }
  double eta() const { return eta_; }
  const SupportEnds& get_support_ends() const { return support_ends_; }
  std::size_t coordinate() const { return coordinate_; }
  // Encloses the shift, with a margin for input rounding if the oracles are exact.
  Interval shift() const { return shift_bounds_; }
  const ExactNoise& get_noise() const { return noise_; }
  bool has_exact_oracles() const { return oracle(0).get_exact_totals() != nullptr; }
  // Precondition of check_line.
  bool has_rational_oracles() const;

  // Whether low < high - delta.
  bool exceeds_delta(double high, double low) const;
  std::optional<MonotonicityWitness> at(const std::vector<ExactReal>& sigma) const;
  std::optional<MonotonicityWitness> at(const std::vector<Rational>& sigma) const;
  // Checks every value of sigma[coordinate()] between the ends of the support. The given value of
  // that coordinate is ignored.
  Line check_line(std::span<const double> sigma) const;

 private:
  class LineScan;

  const RoundOracles& oracles_;
  JointNoise joint_noise_;
  double eta_;
  std::size_t coordinate_;
  BreakpointShift shift_;
  Interval shift_bounds_;
  ExactReal exact_shift_;
  ExactReal delta_;
  Interval delta_bounds_;  // includes a margin for the rounding of coordinates
  ExactNoise noise_;
  SupportEnds support_ends_;
  std::array<std::optional<Rational>, 2> scaled_ends_;  // the outer ones, multiplied by eta_
};

}  // namespace ftpl
