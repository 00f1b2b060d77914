// The endpoints of the support of one coordinate of sigma, which are irrational if eta or the
// distribution is. A proof must cover the outward-rounded endpoints, and a witness must be clamped
// to the exact ones. `side` is 0 for the lower endpoint and 1 for the upper one.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "model/noise/exact_support.h"
#include "model/noise/joint_noise.h"

namespace ftpl {

class SupportEnds {
 public:
  SupportEnds(const NoiseDistribution& marginal, const ExactReal& eta);

  // Empty for an infinite endpoint.
  const std::optional<ExactReal>& get_exact(std::size_t side) const { return exact_[side]; }
  // The endpoint itself if it is rational. Empty if it is infinite.
  const std::optional<Rational>& get_outer(std::size_t side) const { return outer_[side]; }
  Interval enclose(std::size_t side) const;

 private:
  ExactSupport exact_;
  std::array<std::optional<Rational>, 2> outer_;
};

// Coordinate k has element k % size(): there is one element if the noise is standard.
std::vector<SupportEnds> make_support_ends(const JointNoise& noise, const ExactReal& eta);

// Replaces each sigma[k] that may be beyond an irrational endpoint by that endpoint.
void clamp_to_irrational_ends(std::span<const SupportEnds> ends, std::span<ExactReal> sigma);

}  // namespace ftpl
