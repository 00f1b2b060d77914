#include "model/noise/exact_noise.h"

#include <cmath>

#include "model/noise/exact_support.h"
#include "model/noise/rate.h"

namespace ftpl {

std::vector<ExactReal> ExactNoise::to_exact(std::span<const double> sigma) const {
  std::vector<ExactReal> exact(sigma.size());
  for (std::size_t k = 0; k < sigma.size(); ++k)
    exact[k] = convert ? convert(k, sigma[k]) : ExactReal(sigma[k]);
  return exact;
}

ExactNoise make_exact_noise(const JointNoise& noise, Precision precision, const ExactReal& eta,
                            double rate) {
  if (precision != Precision::kDouble || !noise.has_atoms()) return {};
  const ExactReal scale = ExactReal(1.0) / eta;
  double denominator = noise.get_marginal(0).get_denominator();
  for (std::size_t k = 1; !noise.is_standard() && k < noise.get_dimension(); ++k)
    denominator = get_common_denominator(denominator, noise.get_marginal(k).get_denominator());
  return {[noise, scale, rate](std::size_t k, double sigma) {
            return noise.get_marginal(k)
                .find_atom(sigma * rate)
                .transform([&](const ExactReal& z) { return z * scale; })
                .value_or(ExactReal(sigma));
          },
          multiply_denominators(denominator, get_denominator(scale))};
}

ExactNoise make_exact_noise(const Problem& problem, std::size_t round, double rate) {
  if (!problem.noise.law->has_atoms()) return {};
  return make_exact_noise(JointNoise(problem), problem.noise.precision,
                          get_exact_rate(problem, round, rate), rate);
}

ExactSupport get_exact_support(const NoiseDistribution& distribution) {
  if (const auto* provider = dynamic_cast<const ExactSupportProvider*>(&distribution))
    return provider->get_exact_support();
  const auto get_end = [&](double z) -> std::optional<ExactReal> {
    if (!std::isfinite(z)) return std::nullopt;
    return distribution.find_atom(z).value_or(ExactReal(z));
  };
  return {get_end(distribution.support().lower), get_end(distribution.support().upper)};
}

ExactReal get_exact_rate(const Problem& problem, std::size_t round, double rate) {
  if (problem.noise.eta) {
    ExactReal eta = get_exact_rate(problem, round);
    if (std::abs(eta.to_double() / rate - 1) <= kSigmaError) return eta;
  }
  return to_exact(rate, Notation::kDecimal);
}

ExactReal get_exact_rate(const Problem& problem, std::size_t round) {
  return evaluate_rate_exactly(*problem.noise.eta, round, problem.get_round_count(),
                               problem.get_dimension());
}

bool has_exact_ties(const Noise& noise, const OracleSettings& oracle) {
  return oracle.precision == Precision::kDouble &&
         (noise.law->has_atoms() || noise.precision != Precision::kDouble);
}

}  // namespace ftpl
