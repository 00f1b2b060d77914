#include "stability/distribution/leader_distribution.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "routed_round.h"

namespace ftpl {
namespace {

LeaderDistribution find_distribution(const std::string& toml,
                                     const DistributionOptions& options = {},
                                     Route route = Route::kEnumerated) {
  const RoutedRound round(toml, route);
  return estimate_leader_distribution(round.problem, round.oracle,
                                      get_rates(round.problem, round.oracle.get_round()), options);
}

// `expected` may have a relative error of 1e-9.
void check_exact_value(const Estimate& found, double expected) {
  CAPTURE(found.lower);
  CAPTURE(found.upper);
  CAPTURE(expected);
  CHECK(widen(found.interval(), 1e-9 * std::abs(expected)).contains(expected));
  CHECK(found.interval().width() <= 1e-6 * std::abs(expected));
}

TEST_CASE("the distribution on the unit vectors under Gumbel noise is the softmax") {
  // The last expert's probability underflows, and its ratio is the greatest.
  const std::array<long double, 4> totals = {1, 0, 2, 4096};
  for (const long double step : {0.5L, 0x1p-12L}) {
    const std::array<long double, 4> losses = {0, step, 2 * step, -3 * step};
    const LeaderDistribution found = find_distribution(
        fmt::format("domain.simplex = 4\nlosses.linear = [[{}], [{}]]\n"
                    "noise = {{distribution = 'gumbel', eta = 1}}",
                    fmt::join(totals, ", "), fmt::join(losses, ", ")),
        {.leader_count = 2}, step == 0.5 ? Route::kStructured : Route::kEnumerated);
    std::array<long double, 2> sums{};
    for (std::size_t k = 0; k < 4; ++k)
      sums = {sums[0] + std::exp(-totals[k]), sums[1] + std::exp(-totals[k] - losses[k])};
    long double variation = 0;
    long double next_loss = 0;
    for (std::size_t k = 0; k < 3; ++k) {
      const long double before = std::exp(-totals[k]) / sums[0];
      const long double after = std::exp(-totals[k] - losses[k]) / sums[1];
      check_exact_value(found.mean[k], static_cast<double>(before));
      check_exact_value(found.next_mean[k], static_cast<double>(after));
      variation += std::abs(after - before) / 2;
      next_loss += after * losses[k];
    }
    CHECK(found.is_exact);
    check_exact_value(found.total_variation, static_cast<double>(variation));
    check_exact_value(found.next_loss.value_or(Estimate{}), static_cast<double>(next_loss));
    check_exact_value(found.max_log_ratio,
                      static_cast<double>(3 * step + std::log(sums[0] / sums[1])));
    REQUIRE(found.leaders.size() == 2);
    CHECK(found.leaders[0].index == 1);
    CHECK(found.leaders[1].index == 0);
    CHECK(found.leaders[1].point == std::vector<double>{1, 0, 0, 0});
  }
}

TEST_CASE("the log ratio of an improbable expert or cell has six digits") {
  // P(Z_1 - Z_2 > x) is erfc(x / 2) / 2, which long double holds at x = 60.
  const auto gaussian_ratio = static_cast<double>(std::log(std::erfc(30.0L) / std::erfc(30.5L)));
  const std::string noise = "\nnoise = {distribution = 'gaussian', eta = 1}";
  for (const char* problem : {"domain.points = [[0, 0], [1, 1]]\nlosses.table = [[0, 60], [0, 1]]",
                              "domain.simplex = 2\nlosses.linear = [[0, 60], [0, 1]]"}) {
    check_exact_value(find_distribution(problem + noise).max_log_ratio, gaussian_ratio);
  }
  check_exact_value(
      find_distribution(
          "domain.points = [0, 1]\nlosses.table = [[0, 5000], [0, 0.25]]\nnoise.eta = 1")
          .max_log_ratio,
      0.25);
}

TEST_CASE("the log ratio is infinite if a point can lead in only one round") {
  for (const char* toml :
       {"domain.simplex = 3\nlosses.linear = [[0, 0, 0.5], [0, 0, 1]]\n"
        "noise = {distribution = 'uniform', eta = 1}",
        "domain.points = [0, 1, 2]\nlosses.table = [[0, 1, 4], [0, 2, 0]]\nnoise.eta = 1"}) {
    CHECK(find_distribution(toml).max_log_ratio.lower == HUGE_VAL);
  }
}

// The loss is linear, so only the corners lead, although rounding gives other points thin cells.
// Each coordinate is at its upper end with the probability P(Z > L_k), independently.
TEST_CASE("the distribution on a decimal grid with a linear loss is a product") {
  for (const double step : {0.3, 1e-7}) {
    for (const std::size_t d : {1, 2}) {
      const std::string formula = d == 1 ? "(t == 1 ? 0.7 : {0}) * w1"
                                         : "(t == 1 ? 0.7 : {0}) * w1 + (t == 1 ? 0.1 : {0}) * w2";
      const LeaderDistribution found = find_distribution(
          fmt::format("domain = {{dimension = {}, lower = 0, upper = 0.7, size = 8}}\n"
                      "losses = {{rounds = 2, formula = '{}'}}\n"
                      "noise = {{distribution = 'laplace', eta = 1}}",
                      d, fmt::format(fmt::runtime(formula), step)));
      CAPTURE(d);
      CAPTURE(step);
      CHECK(found.leaders.size() == 2 * d);
      const double first = std::exp(-0.7) / 2;
      const double second = d == 1 ? 0 : std::exp(-0.1) / 2;
      check_exact_value(found.mean[0], 0.7 * first);
      check_exact_value(found.leaders[0].probability, (1 - first) * (1 - second));
      CHECK(found.leaders[0].index == 0);
      // Only the origin gains, if d = 1 or the step is small.
      const double decrease = -std::expm1(-step);
      const std::array gains = {decrease * (first + second - first * second * (2 - decrease)),
                                decrease * first * (second * (2 - decrease) - 1),
                                decrease * second * (first * (2 - decrease) - 1)};
      check_exact_value(found.total_variation,
                        gains[0] + std::max(gains[1], 0.0) + std::max(gains[2], 0.0));
      check_exact_value(found.max_log_ratio, static_cast<double>(d) * step);
    }
  }
}

TEST_CASE("the distribution under discrete noise follows the tie rule") {
  // In round t, point 1 leads if sigma > 1, and ties at sigma = 1. In round t + 1 it never leads.
  for (const auto& [rule, expected] : {std::pair{"first", 1 / 3.0}, std::pair{"last", 2 / 3.0}}) {
    const LeaderDistribution found = find_distribution(
        fmt::format("domain.points = [0, 1]\nlosses.table = [[0, 1], [0, 2]]\noracle.ties = '{}'\n"
                    "noise = {{distribution = 'discrete', values = [0, 1, 2], eta = 1}}",
                    rule));
    CHECK(found.is_exact);
    check_exact_value(found.mean[0], expected);
    check_exact_value(found.total_variation, expected);
    CHECK(found.max_log_ratio.lower == HUGE_VAL);
  }
}

TEST_CASE("an exact distribution is refused with its requirements") {
  CHECK_THROWS_WITH(find_distribution("domain = {simplex = 4, choose = 2}\nnoise.eta = 1\n"
                                      "losses.linear = [[0, 1, 2, 3]]",
                                      {.method = Method::kExact}),
                    doctest::Contains("d <= 2"));
}

TEST_SUITE("many draws") {
  // False-alarm rate: 1e-7 for each of 4 problems.
  TEST_CASE("the sampled distribution covers the exact one") {
    for (const char* toml :
         {"domain.simplex = 5\nlosses.linear = [[0, 1, 0.5, 2, 1], [1, 0, 0.25, 0, 0.5]]\n"
          "noise = {distribution = 'frechet', shape = 2, eta = '2 / t'}",
          "domain = {dimension = 2, lower = -1, upper = 1, size = 5}\n"
          "losses = {rounds = 2, formula = '(w1 - 0.3 * t)^2 + (w2 + 0.1 * w1)^2'}\n"
          "noise = {distribution = 'gaussian', eta = 0.8}",
          "domain = {dimension = 1, lower = 0, upper = 1, size = 7}\n"
          "losses = {rounds = 2, formula = '(w1 - 0.3 * t)^2'}\nnoise.eta = 2",
          "domain = {simplex = 4, choose = 2}\nlosses.linear = [[0, 1, 1, 0], [1, 0, 1, 0]]\n"
          "noise = {distribution = 'discrete', values = [0, 1, 3], eta = 1}"}) {
      CAPTURE(std::string(toml));
      const LeaderDistribution exact = find_distribution(toml, {.leader_count = 100});
      DistributionOptions options{.error_probability = 1e-7};
      options.target.draws = 100'000;
      const LeaderDistribution sampled = find_distribution(toml, options);
      CHECK(exact.is_exact);
      CHECK(sampled.method == "plain");
      for (std::size_t k = 0; k < exact.mean.size(); ++k) {
        CHECK(sampled.mean[k].interval().contains(exact.mean[k].estimate));
        CHECK(sampled.next_mean[k].interval().contains(exact.next_mean[k].estimate));
      }
      CHECK(sampled.next_loss.value_or(Estimate{})
                .interval()
                .contains(exact.next_loss.value_or(Estimate{1}).estimate));
      CHECK(sampled.total_variation.interval().contains(exact.total_variation.estimate));
      CHECK(sampled.total_variation.half_width() < 0.03);
      CHECK(sampled.max_log_ratio.interval().contains(exact.max_log_ratio.estimate));
      for (const LeaderProbability& leader : sampled.leaders) {
        const auto match =
            std::ranges::find(exact.leaders, leader.index, &LeaderProbability::index);
        REQUIRE(match != exact.leaders.end());
        CHECK(match->point == leader.point);
        CHECK(leader.probability.interval().contains(match->probability.estimate));
        CHECK(leader.next_probability.interval().contains(match->next_probability.estimate));
      }
    }
  }

  // False-alarm rate: 1e-7.
  TEST_CASE("the divergences on a large structured domain are bracketed") {
    // The coordinates are independent, and only the first changes its distribution.
    DistributionOptions options{.error_probability = 1e-7};
    options.target.draws = 30'000;
    const LeaderDistribution found = find_distribution(
        "domain = {dimension = 30, lower = 0, upper = 1, size = 2}\n"
        "losses = {rounds = 1, formula = '0.5 * w1'}\nnoise = {distribution = 'laplace', eta = 1}",
        options, Route::kStructured);
    CHECK(found.total_variation.interval().contains(-std::expm1(-0.5) / 2));
    CHECK(found.total_variation.half_width() < 0.03);
    CHECK(found.max_log_ratio.interval().contains(0.5));
    CHECK(found.mean[7].interval().contains(0.5));
    CHECK(found.next_mean[0].interval().contains(std::exp(-0.5) / 2));
  }
}

}  // namespace
}  // namespace ftpl
