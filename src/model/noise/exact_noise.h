// Recovers the exact noise vector sigma that a vector of doubles represents.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "formula/exact_real.h"
#include "model/noise/joint_noise.h"
#include "model/problem.h"

namespace ftpl {

// Bounds the relative error of each double in sigma.
constexpr double kSigmaError = 0x1p-44;

struct ExactNoise {
  // Converts coordinate k. Empty where each double is exact.
  std::function<ExactReal(std::size_t k, double sigma)> convert{};
  double denominator = 0;  // common to all values, or 0 if none is known

  std::vector<ExactReal> to_exact(std::span<const double> sigma) const;
};

// For sigma = Z / rate computed in doubles, where `rate` is `eta` rounded.
ExactNoise make_exact_noise(const JointNoise& noise, Precision precision, const ExactReal& eta,
                            double rate);
// Overload for one round of a problem, from 1 to T + 1.
ExactNoise make_exact_noise(const Problem& problem, std::size_t round, double rate);

// The exact value of `rate` in `round`: the problem's eta or, if a search has substituted another
// rate, the shortest decimal of `rate`.
ExactReal get_exact_rate(const Problem& problem, std::size_t round, double rate);
// The exact value of problem.noise.eta, which must be set.
ExactReal get_exact_rate(const Problem& problem, std::size_t round);

// Whether ties between exact scores can have positive probability, so that they must be resolved
// on the exact input. An oracle with a `precision` has no exact scores.
bool has_exact_ties(const Noise& noise, const OracleSettings& oracle);

}  // namespace ftpl
