#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "ftpl/noise_distribution.h"
#include "montecarlo/random_stream.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

TEST_CASE("continuous distributions have correct survival, inverse survival and density bounds") {
  const std::map<std::string, double> tails_at_half = {{"exponential", 0.6065306597126334},
                                                       {"gaussian", 0.3085375387259869},
                                                       {"laplace", 0.3032653298563167},
                                                       {"gumbel", 0.4547607881073949},
                                                       {"uniform", 0.5}};
  for (const auto& entry : tails_at_half) {
    CAPTURE(entry.first);
    const auto distribution = find_continuous_distribution(entry.first);
    std::vector<double> values = {0.5, -HUGE_VAL, HUGE_VAL};
    distribution->survival(values);
    CHECK(std::abs(values[0] - entry.second) < 1e-15);
    CHECK(values[1] == 1);
    CHECK(values[2] == 0);

    const std::vector<double> tails = {0.99, 0.98, 0.7, 0.4, 0.39, 0.01, 0.009};
    std::vector<double> quantiles = tails;
    distribution->inverse_survival(quantiles);
    values = quantiles;
    distribution->survival(values);
    for (std::size_t i = 1; i < tails.size(); ++i) {
      CHECK(std::abs(values[i] / tails[i] - 1) < 1e-13);
      const Interval side = {quantiles[i - 1], quantiles[i]};
      CHECK(distribution->bound_density(side) * side.width() >=
            (tails[i - 1] - tails[i]) * (1 - 1e-12));
    }

    values = {uniform_from_bits(0), uniform_from_bits(~0ULL)};
    distribution->inverse_survival(values);
    CHECK(std::isfinite(values[0]));
    CHECK(std::isfinite(values[1]));
  }
}

long double compute_reference_survival(const std::string& distribution, long double z) {
  if (distribution == "gaussian") return std::erfc(z / std::sqrt(2.0L)) / 2;
  if (distribution == "gumbel") return -std::expm1(-std::exp(-z));
  return z > 0 ? std::exp(-z) / 2 : 1 - std::exp(z) / 2;
}

TEST_CASE(
    "two-sided survival functions and inverses are accurate from 1e-290 to 1 on every target") {
  std::vector<double> tails(3000);
  RandomStream(5, "tails").fill(0, 1, tails);
  for (std::size_t i = 0; i < 1000; ++i) {
    tails[i] = std::pow(1e-290, tails[i] * tails[i]);
    tails[i + 1000] = 1 - std::pow(1e-15, tails[i + 1000]);
  }
  for (const std::string name : {"gaussian", "laplace", "gumbel"}) {
    CAPTURE(name);
    const auto distribution = find_continuous_distribution(name);
    const auto round_trip = [&] {
      std::pair both(tails, tails);
      distribution->inverse_survival(both.first);
      both.second = both.first;
      distribution->survival(both.second);
      return both;
    };
    const auto expected = round_trip();
    for_each_simd_target([&] { CHECK(round_trip() == expected); });
    long double max_inverse_error = 0;
    long double max_survival_error = 0;
    for (std::size_t i = 0; i < tails.size(); ++i) {
      const long double reference = compute_reference_survival(name, expected.first[i]);
      const long double unit = reference * (1 - std::log(reference));
      max_inverse_error = std::max(max_inverse_error, std::abs(tails[i] - reference) / unit);
      max_survival_error =
          std::max(max_survival_error, std::abs(expected.second[i] - reference) / unit);
    }
    CHECK(max_inverse_error < ContinuousDistribution::kSurvivalError / 2);
    CHECK(max_survival_error < ContinuousDistribution::kSurvivalError / 2);
  }
}

}  // namespace
}  // namespace ftpl
