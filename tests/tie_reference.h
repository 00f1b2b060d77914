// Reference implementations of tied sets and tie rules, in rational arithmetic.
#pragma once

#include "small_problems.h"

namespace ftpl::testing {

inline Rational round_rational(Precision precision, const Rational& value) {
  if (precision == Precision::kDouble || value == 0) return value;
  if (value < 0) return -round_rational(precision, -value);
  const int significand_bits = precision == Precision::kFloat32   ? 23
                               : precision == Precision::kFloat16 ? 10
                                                                  : 7;
  const int max_exponent = precision == Precision::kFloat16 ? 15 : 127;
  const Rational spacing(
      std::ldexp(1.0, std::max(std::ilogb(to_double(value)), 1 - max_exponent) - significand_bits));
  const Rational steps = value / spacing;
  const double floor_steps = std::floor(to_double(steps));
  const Rational excess = 2 * (steps - Rational(floor_steps)) - 1;
  const bool rounds_up = excess > 0 || (excess == 0 && std::fmod(floor_steps, 2) == 1);
  return std::min(spacing * Rational(rounds_up ? floor_steps + 1 : floor_steps),
                  Rational(std::ldexp(2 - std::ldexp(1.0, -significand_bits), max_exponent)));
}

// Rounds count from 1.
inline std::vector<PointIndex> compute_reference_ties(const SmallProblem& instance,
                                                      std::size_t round,
                                                      const std::vector<Rational>& sigma) {
  const OracleSettings& oracle = instance.problem.oracle;
  std::vector<Rational> scores;
  for (std::size_t p = 0; p < instance.points.size(); ++p) {
    Rational score;
    for (std::size_t t = 0; t + 1 < round; ++t) score += Rational(instance.losses[t][p]);
    score = round_rational(oracle.precision, score);
    for (std::size_t k = 0; k < sigma.size(); ++k)
      score -= sigma[k] * Rational(instance.points[p][k]);
    scores.push_back(round_rational(oracle.precision, score));
  }
  Rational limit = *std::min_element(scores.begin(), scores.end()) + Rational(oracle.alpha);
  for (const Rational& value : sigma) limit += Rational(oracle.beta) * abs(value);
  std::vector<PointIndex> tied;
  for (PointIndex p = 0; p < scores.size(); ++p) {
    if (scores[p] <= limit) tied.push_back(p);
  }
  return tied;
}

inline Rational compute_reference_distance(const SmallProblem& instance, PointIndex a,
                                           PointIndex b) {
  Rational sum;
  for (std::size_t k = 0; k < instance.points[a].size(); ++k) {
    sum += abs(Rational(instance.points[a][k]) - Rational(instance.points[b][k]));
  }
  return sum;
}

// The mean l1 displacement under each built-in tie rule, given the tied sets of rounds 1 to t + 1.
inline std::vector<Rational> compute_reference_moves(
    const SmallProblem& instance, const std::vector<std::vector<PointIndex>>& sets) {
  const auto& before = sets[sets.size() - 2];
  const auto& after = sets.back();
  const auto distance = [&](PointIndex a, PointIndex b) {
    return compute_reference_distance(instance, a, b);
  };
  const auto coordinates = [&](PointIndex p) { return instance.points[p]; };
  std::vector<PointIndex> sticky = {sets[0][0]};
  for (std::size_t t = 1; t < sets.size(); ++t) {
    sticky.push_back(*std::min_element(sets[t].begin(), sets[t].end(), [&](auto a, auto b) {
      return distance(a, sticky.back()) < distance(b, sticky.back());
    }));
  }
  std::vector<Rational> pair_distances;
  for (const PointIndex a : before) {
    for (const PointIndex b : after) pair_distances.push_back(distance(a, b));
  }
  return {
      distance(before.front(), after.front()),
      distance(before.back(), after.back()),
      distance(std::ranges::min(before, {}, coordinates), std::ranges::min(after, {}, coordinates)),
      distance(std::ranges::max(before, {}, coordinates), std::ranges::max(after, {}, coordinates)),
      std::accumulate(pair_distances.begin(), pair_distances.end(), Rational()) /
          pair_distances.size(),
      distance(sticky[sets.size() - 2], sticky.back()),
      *std::min_element(pair_distances.begin(), pair_distances.end()),
      *std::max_element(pair_distances.begin(), pair_distances.end())};
}

}  // namespace ftpl::testing
