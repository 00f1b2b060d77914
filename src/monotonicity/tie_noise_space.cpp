#include "monotonicity/tie_noise_space.h"

#include <utility>

namespace ftpl {

TieNoiseSpace::TieNoiseSpace(const JointNoise& noise, double eta, const ExactReal& exact_eta,
                             Rational shift)
    : joint_noise_(noise),
      eta_(eta),
      shift_(std::move(shift)),
      noise_(make_exact_noise(noise, Precision::kDouble, exact_eta, eta)),
      supports_(make_support_ends(noise, exact_eta)) {}

bool TieNoiseSpace::is_in_support(const std::vector<Rational>& sigma) const {
  for (std::size_t k = 0; k < sigma.size(); ++k) {
    const Rational& value = sigma[k];
    const std::optional<Rational>& low = lowest(k);
    const std::optional<Rational>& high = highest(k);
    if ((low && value < *low) || (high && value > *high)) return false;
    if (joint_noise_.is_continuous() || joint_noise_.is_discrete() || value == low || value == high)
      continue;
    const NoiseDistribution& marginal = joint_noise_.get_marginal(k);
    const double rounded = round_to_nearest(value);
    if (noise_.convert && compare_exactly(noise_.convert(k, rounded), value) == 0 &&
        marginal.find_atom(rounded * eta_)) {
      continue;
    }
    const Interval z = enclose(value * Rational(eta_));
    if (!marginal.is_in_support(z.lower) || (z.width() > 0 && !marginal.is_in_support(z.upper)))
      return false;
  }
  return true;
}

std::vector<Rational> TieNoiseSpace::get_query_sigma(std::size_t query, std::vector<Rational> sigma,
                                                     std::size_t k) const {
  if (query >= 2) sigma[k] += shift_;
  return sigma;
}

std::vector<Rational> TieNoiseSpace::to_rationals(const std::vector<double>& sigma) const {
  std::vector<Rational> exact;
  exact.reserve(sigma.size());
  for (const ExactReal& value : noise_.to_exact(sigma)) exact.push_back(value.to_rational());
  return exact;
}

std::vector<ExactReal> restore_irrational_atoms(const ExactNoise& noise,
                                                const std::vector<Rational>& sigma) {
  std::vector<ExactReal> exact;
  exact.reserve(sigma.size());
  for (const Rational& value : sigma) {
    const double rounded = round_to_nearest(value);
    ExactReal atom = noise.convert ? noise.convert(exact.size(), rounded) : ExactReal(rounded);
    exact.push_back(atom.is_rational() ? ExactReal(value) : std::move(atom));
  }
  return exact;
}

}  // namespace ftpl
