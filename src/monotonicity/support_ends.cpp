#include "monotonicity/support_ends.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace ftpl {

SupportEnds::SupportEnds(const NoiseDistribution& marginal, const ExactReal& eta)
    : exact_(get_exact_support(marginal)) {
  for (std::size_t side = 0; side < 2; ++side) {
    std::optional<ExactReal>& end = exact_[side];
    if (!end) continue;
    *end = *end / eta;
    const auto [lower, upper] = end->enclose();
    outer_[side] = end->is_rational()
                       ? end->to_rational()
                       : Rational(std::clamp(side == 0 ? lower : upper, -DBL_MAX, DBL_MAX));
  }
}

Interval SupportEnds::enclose(std::size_t side) const {
  const std::optional<ExactReal>& end = exact_[side];
  return end ? end->enclose() : Interval::point(side == 0 ? -HUGE_VAL : HUGE_VAL);
}

std::vector<SupportEnds> make_support_ends(const JointNoise& noise, const ExactReal& eta) {
  std::vector<SupportEnds> ends;
  for (std::size_t k = 0; k < (noise.is_standard() ? 1 : noise.get_dimension()); ++k)
    ends.emplace_back(noise.get_marginal(k), eta);
  return ends;
}

void clamp_to_irrational_ends(std::span<const SupportEnds> ends, std::span<ExactReal> sigma) {
  for (std::size_t k = 0; k < sigma.size(); ++k) {
    for (std::size_t side = 0; side < 2; ++side) {
      const std::optional<ExactReal>& end = ends[k % ends.size()].get_exact(side);
      if (end && !end->is_rational() && compare_exactly(sigma[k], *end) != (side == 0 ? 1 : -1))
        sigma[k] = *end;
    }
  }
}

}  // namespace ftpl
