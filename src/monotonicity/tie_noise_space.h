// The noise vectors at which monotonicity is checked at ties, in exact arithmetic.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/noise/exact_noise.h"
#include "monotonicity/support_ends.h"

namespace ftpl {

// Queries 0 and 1 are rounds t and t + 1 at sigma; 2 and 3 are the same at sigma + shift e_k.
inline constexpr std::size_t kTieQueryCount = 4;

// The support of sigma, and the shift.
class TieNoiseSpace {
 public:
  TieNoiseSpace(const JointNoise& noise, double eta, const ExactReal& exact_eta, Rational shift);

  const JointNoise& get_joint_noise() const { return joint_noise_; }
  double eta() const { return eta_; }
  const ExactNoise& get_noise() const { return noise_; }
  const Rational& shift() const { return shift_; }

  // The ends of the support of coordinate k of sigma, where they are finite, rounded outward.
  const std::optional<Rational>& lowest(std::size_t k) const { return get_support(k).get_outer(0); }
  const std::optional<Rational>& highest(std::size_t k) const {
    return get_support(k).get_outer(1);
  }
  // Whether `sigma` lies in the support. Not for discrete distributions.
  bool is_in_support(const std::vector<Rational>& sigma) const;

  // The noise vector of `query`: sigma, or sigma + shift e_k.
  std::vector<Rational> get_query_sigma(std::size_t query, std::vector<Rational> sigma,
                                        std::size_t k) const;
  // The exact value of a draw. An irrational atom becomes a nearby rational.
  std::vector<Rational> to_rationals(const std::vector<double>& sigma) const;

 private:
  const SupportEnds& get_support(std::size_t k) const { return supports_[k % supports_.size()]; }

  JointNoise joint_noise_;
  double eta_;
  Rational shift_;
  ExactNoise noise_;
  std::vector<SupportEnds> supports_;
};

// Inverts TieNoiseSpace::to_rationals: replaces each value that stands for an irrational atom.
std::vector<ExactReal> restore_irrational_atoms(const ExactNoise& noise,
                                                const std::vector<Rational>& sigma);

}  // namespace ftpl
