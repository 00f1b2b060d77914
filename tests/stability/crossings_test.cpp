// The `crossings` estimator, against quadrature of the full distribution of each rank change, and
// against plain draws.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "last_round.h"
#include "routed_round.h"
#include "stability/plain/rank_change_bounds.h"
#include "stability/round_context.h"

namespace ftpl {
namespace {

// Two rounds of losses, with eta = 1.
struct RankingLosses {
  std::vector<double> first;
  std::vector<double> second;

  RankingLosses(std::size_t d, double first_range, double second_range) {
    std::mt19937_64 generator(d);
    for (std::size_t k = 0; k < d; ++k) {
      first.push_back(first_range * static_cast<double>(generator() % 1024) / 1024);
      second.push_back(second_range * static_cast<double>(generator() % 1024) / 1024);
    }
  }

  std::string format_problem(const std::string& distribution, const std::string& eta = "1") const {
    return fmt::format(
        "domain.ranking = {}\nlosses.linear = [[{}], [{}]]\nnoise = {{distribution = '{}', eta = "
        "'{}'}}",
        first.size(), fmt::join(first, ", "), fmt::join(second, ", "), distribution, eta);
  }
};

double compute_reference_cdf(const std::string& distribution, double z) {
  if (distribution == "exponential") return z < 0 ? 0 : -std::expm1(-z);
  if (distribution == "gaussian") return std::erfc(-z / std::sqrt(2.0)) / 2;
  if (distribution == "gumbel") return std::exp(-std::exp(-z));
  if (distribution == "laplace") return z < 0 ? std::exp(z) / 2 : 1 - std::exp(-z) / 2;
  return std::clamp(z, 0.0, 1.0);
}

// The midpoint rule in item k's noise, with a relative error of about 1e-5.
double integrate_rank_change(const RankingLosses& losses, const std::string& distribution,
                             std::size_t k) {
  const std::size_t d = losses.first.size();
  const double step = distribution == "uniform" ? 1.0 / 1024 : 1.0 / 128;
  double mean = 0;
  for (int node = -16 * 128; node < 16 * 128; ++node) {
    const double z = (node + 0.5) * step;
    const double mass = compute_reference_cdf(distribution, z + step / 2) -
                        compute_reference_cdf(distribution, z - step / 2);
    if (mass < 1e-12) continue;
    std::vector<double> change(2 * d + 1);  // its probabilities, from -d to d
    change[d] = 1;
    for (std::size_t j = 0; j < d; ++j) {
      const double threshold = z + losses.first[j] - losses.first[k];
      const double rise =
          compute_reference_cdf(distribution, threshold + losses.second[j] - losses.second[k]) -
          compute_reference_cdf(distribution, threshold);
      const std::vector<double> previous = change;
      for (std::size_t i = 1; i < 2 * d; ++i)
        change[i] += std::abs(rise) * (previous[rise > 0 ? i - 1 : i + 1] - previous[i]);
    }
    for (std::size_t i = 0; i <= 2 * d; ++i)
      mean += mass * change[i] * std::abs(static_cast<double>(i) - static_cast<double>(d));
  }
  return mean;
}

// Each run errs with probability at most 2e-7.
TEST_CASE("crossings are the default on a ranking, and agree with plain draws") {
  // Many crossings, offsets too spread for the factored exponentials, one moving item, a changing
  // rate.
  RankingLosses spread(12, 2, 0.5);
  spread.first[3] = 5000;
  RankingLosses sparse(12, 3, 0);
  sparse.second[5] = 1.5;
  for (const std::string& problem :
       {RankingLosses(60, 1, 1).format_problem("exponential"), spread.format_problem("exponential"),
        sparse.format_problem("laplace"),
        RankingLosses(20, 4, 0.1).format_problem("gaussian", "1 / t")}) {
    INFO(problem);
    const RoutedRound round(problem, Route::kStructured);
    const Stability actual = round.estimate(make_strict_options(300));
    CHECK(actual.method == "crossings");
    CHECK(actual.total.half_width() < 0.15 * actual.total.estimate);
    check_agreement(actual, round.estimate(make_strict_options(3000, Method::kPlain)));
  }
}

// For small shifts, each pair exchanges ranks with the density 1/2 of Z - Z' at 0 times its shift.
TEST_CASE("crossings resolve rare moves in a few hundred draws") {
  const RankingLosses losses(15, 0, 1);
  double expected = 0;
  for (const double a : losses.second) {
    for (const double b : losses.second) expected += 1e-6 * std::abs(a - b) / 2;
  }
  StabilityOptions options = make_strict_options(0);
  options.target.draws.reset();
  const Stability actual =
      RoutedRound(losses.format_problem("exponential", "1e-6"), Route::kStructured)
          .estimate(options);
  CHECK(actual.converged);
  CHECK(actual.draws < 5000);
  CHECK(actual.total.interval().contains(expected));
}

TEST_SUITE("many draws") {
  TEST_CASE("crossings match quadrature to 0.1% in each distribution") {
    const RankingLosses losses(11, 1.5, 0.8);
    for (const std::string distribution :
         {"exponential", "gaussian", "gumbel", "laplace", "uniform"}) {
      INFO(distribution);
      StabilityOptions options = make_strict_options(0);
      options.target = {.relative_error = 0.001, .draws = {}, .max_draws = {}};
      const Stability actual =
          RoutedRound(losses.format_problem(distribution), Route::kStructured).estimate(options);
      CHECK(actual.converged);
      double total = 0;
      for (std::size_t k = 0; k < losses.first.size(); ++k) {
        const double expected = integrate_rank_change(losses, distribution, k);
        CHECK(actual.coordinates[k].interval().contains(expected));
        total += expected;
      }
      CHECK(actual.total.interval().contains(total));
    }
  }

  // At the nominal rate of 0.2, more than 65 misses in 200 have a probability below 2e-5.
  TEST_CASE("the intervals of crossings cover over many seeds, and their estimates are unbiased") {
    const RankingLosses losses(20, 1, 0.8);
    double expected = 0;
    for (std::size_t k = 0; k < losses.first.size(); ++k)
      expected += integrate_rank_change(losses, "exponential", k);
    const RoutedRound round(losses.format_problem("exponential"), Route::kStructured);
    StabilityOptions options;
    options.total_error_probability = 0.2;
    int miss_count = 0;
    double mean = 0;
    for (options.seed = 0; options.seed < 200; ++options.seed) {
      const Estimate total = round.estimate(options).total;
      miss_count += total.interval().contains(expected) ? 0 : 1;
      mean += total.estimate / 200;
    }
    CHECK(miss_count <= 65);
    // Each estimate has a standard error below 0.5%, so this is at least 5 standard errors.
    CHECK(mean == doctest::Approx(expected).epsilon(0.0018));
  }
}

// Each of the 200 items of the other half passes an item with probability at most eta = 0.1, which
// is attained in the middle of the support. The interval misses with probability at most 1e-7.
TEST_CASE("the bound on a rank's change covers the binomial tail, and keeps the mean") {
  const RoutedRound round(
      "domain.ranking = 400\nlosses = {formula = 'sum(w[k] for k in 1:200)', rounds = 1}\n"
      "noise = {distribution = 'uniform', eta = 0.1}",
      Route::kStructured);
  const StabilityOptions options = make_strict_options(500, Method::kPlain);
  const ExecutionContext execution;
  const RankChangeBounds bounds =
      bound_rank_changes(RoundContext(round.problem, round.oracle, {0.1, 0.1}, options, execution))
          .value_or(RankChangeBounds{{0}});
  const auto [least, greatest] = std::ranges::minmax(bounds.max_changes);
  double tail = 0;
  double term = std::pow(0.9, 200);
  for (int count = 1; count <= 200; ++count) {
    term *= (201.0 - count) / count / 9;
    if (count > least) tail += term;
  }
  CHECK(400 * tail <= bounds.failure_probability);
  CHECK(bounds.failure_probability < 1e-10);
  CHECK(greatest < 80);
  // A pair exchanges with probability 0.1 - 0.1^2 / 2, which moves both of its items.
  CHECK(round.estimate(options).total.interval().contains(2 * 200 * 200 * 0.095));
}

}  // namespace
}  // namespace ftpl
