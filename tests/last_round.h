// Fixtures shared by the tests of the stability estimators.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "model/load.h"
#include "oracle/enumerated/enumerated_problem.h"
#include "stability/stability.h"

namespace ftpl {

// The oracles and rates of a problem's last round.
struct LastRound {
  explicit LastRound(Problem given)
      : problem(std::move(given)),
        oracles(make_oracles(
            problem,
            RoundCursor(problem.domain, problem.losses).advance_to(problem.losses->rounds()))),
        rates(get_rates(problem, oracles.round.number)) {}

  Stability estimate(const StabilityOptions& options) const {
    return estimate_stability(problem, EnumeratedRoundOracle(problem, oracles), rates, options);
  }

  // Also asserts which estimator ran.
  Stability estimate_by(const std::string& expected_method, const StabilityOptions& options) const {
    Stability found = estimate(options);
    CHECK(found.method == expected_method);
    return found;
  }

  Problem problem;
  RoundOracles oracles;
  Rates rates;
};

// Round 1 is a quadratic loss with random perturbations, and round 2 a small random loss. The
// domain is a grid for an even seed, and a random point cloud otherwise.
inline Problem make_perturbed_quadratic_problem(std::size_t d, std::uint64_t seed,
                                                const std::string& distribution,
                                                const std::string& eta,
                                                std::size_t cloud_size = 60) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Problem problem;
  if (seed % 2 == 0) {
    std::vector<double> axis(d <= 2 ? 9 : 3);
    for (std::size_t i = 0; i < axis.size(); ++i) axis[i] = static_cast<double>(i) / 4 - 0.3;
    problem.domain = std::make_shared<Domain>(Domain::grid(std::vector(d, axis)));
  } else {
    Matrix points{cloud_size, d, std::vector<double>(cloud_size * d)};
    for (double& x : points.values) x = uniform(random);
    problem.domain = std::make_shared<Domain>(points);
  }
  const std::size_t size = problem.domain->size();
  Matrix table{2, size, std::vector<double>(2 * size)};
  for (std::size_t p = 0; p < size; ++p) {
    for (std::size_t k = 0; k < d; ++k)
      table.values[p] += 3 * std::pow(problem.domain->at(p, k), 2);
    table.values[p] += 0.3 * uniform(random);
    table.values[size + p] = 0.1 * uniform(random);
  }
  problem.losses = make_table_losses(table);
  problem.noise.law = find_continuous_distribution(distribution);
  problem.noise.eta = Formula(eta, {"t", "T", "d"});
  return problem;
}

// A fixed draw count keeps `auto` from selecting exact integration. Each result has an error
// probability of 2e-7.
inline StabilityOptions make_strict_options(std::uint64_t draws, Method method = Method::kAuto) {
  StabilityOptions options;
  options.method = method;
  options.target.draws = draws;
  options.total_error_probability = options.coordinates_error_probability = 1e-7;
  return options;
}

inline void check_agreement(const Stability& one, const Stability& other) {
  const auto check = [](const Estimate& a, const Estimate& b) {
    CHECK(a.lower <= b.upper);
    CHECK(b.lower <= a.upper);
  };
  check(one.total, other.total);
  for (std::size_t k = 0; k < one.coordinates.size(); ++k)
    check(one.coordinates[k], other.coordinates[k]);
}

}  // namespace ftpl
