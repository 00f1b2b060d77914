#include "stability/exact/experts/discrete_experts.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <random>

#include "last_round.h"
#include "routed_problems.h"

namespace ftpl {
namespace {

// The losses and the atoms are multiples of 0.1, so exact ties are frequent.
TEST_CASE("the sum over discrete experts equals the enumeration of the noise vectors") {
  std::mt19937_64 random(1);
  const std::array noise_keys = {"eta = 1", "eta = '1 / t'", "eta = 0.5, scale = [1, 2, 1, 0.5]",
                                 "eta = 1, precision = 'bfloat16'"};
  int nonzero_count = 0;
  for (std::size_t trial = 0; trial < 40; ++trial) {
    std::array<std::array<double, 4>, 2> losses{};
    for (auto& row : losses) {
      for (double& loss : row) loss = static_cast<double>(random() % 4) / 10;
    }
    const std::string toml = fmt::format(
        "domain.simplex = 4\nlosses.linear = {}\noracle.ties = '{}'\nnoise = {{distribution = "
        "'discrete', values = [-0.1, 0, 0.2, 0.3], weights = [1, 2, 3, 1], {}}}",
        losses, trial % 8 < 4 ? "first" : "last", noise_keys.at(trial % 4));
    INFO(toml);
    const LastRound round(testing::read_by_route(toml, Route::kEnumerated));
    StabilityOptions options;
    options.method = Method::kExact;
    options.measure =
        std::array{Measure::kL1, Measure::kL2, Measure::kLinf, Measure::kSwitch, Measure::kLoss}.at(
            trial % 5);
    // The 256 vectors are few enough that `exact` enumerates them.
    const Stability expected = round.estimate(options);
    const EnumeratedRoundOracle oracle(round.problem, round.oracles);
    const ExecutionContext execution;
    const std::vector<Estimate> actual =
        sum_discrete_experts({round.problem, oracle, round.rates, options, execution})
            .value_or(std::vector<Estimate>());
    REQUIRE(actual.size() == 5);
    for (std::size_t q = 0; q < actual.size(); ++q) {
      const double value = (q == 0 ? expected.total : expected.coordinates[q - 1]).estimate;
      CHECK(std::abs(actual[q].lower - value) < 1e-13);
      CHECK(std::abs(actual[q].upper - value) < 1e-13);
    }
    nonzero_count += static_cast<int>(expected.total.lower > 0);
  }
  CHECK(nonzero_count > 30);
}

// Expert 1 leads round 1 if it draws 1, or if all draw 0. It leads round 2 only if it alone
// draws 1.
TEST_CASE("auto is exact for 50 experts under two-valued noise") {
  std::vector<double> loss(50);
  loss[0] = 0.5;
  const LastRound round(testing::read_by_route(
      fmt::format("domain.simplex = 50\nlosses.linear = [{}]\nnoise = {{distribution = 'discrete', "
                  "values = [0, 1], weights = [99, 1], eta = 1}}",
                  loss),
      Route::kEnumerated));
  const double expected = 0.01 * (1 - std::pow(0.99, 49)) + std::pow(0.99, 50);
  const Stability actual = round.estimate_by("exact", {});
  CHECK(std::abs(actual.total.lower - 2 * expected) < 1e-12);
  CHECK(std::abs(actual.total.upper - 2 * expected) < 1e-12);
}

}  // namespace
}  // namespace ftpl
