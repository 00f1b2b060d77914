#include "stability/exact/experts/expert_quadrature.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "last_round.h"
#include "routed_round.h"

namespace ftpl {
namespace {

struct ExpertTable {
  std::vector<double> totals;
  std::vector<double> losses;
};

// Multiples of powers of two, so that the text of a problem gives them exactly.
ExpertTable draw_expert_table(std::size_t count, double spread, double step) {
  std::mt19937_64 random(count);
  ExpertTable table;
  for (std::size_t k = 0; k < count; ++k) {
    table.totals.push_back(spread * static_cast<double>(random() % 1024) / 1024);
    table.losses.push_back(step * static_cast<double>(random() % 1024) / 1024);
  }
  return table;
}

std::string format_expert_problem(const ExpertTable& table, const std::string& noise) {
  return fmt::format("domain.simplex = {}\nlosses.linear = [[{}], [{}]]\nnoise = {{{}}}\n",
                     table.totals.size(), fmt::join(table.totals, ", "),
                     fmt::join(table.losses, ", "), noise);
}

Stability integrate_expert_problem(const ExpertTable& table, const std::string& noise,
                                   Measure measure, Route route = Route::kStructured) {
  StabilityOptions options;
  options.measure = measure;
  Stability found = RoutedRound(format_expert_problem(table, noise), route).estimate(options);
  CHECK(found.method == "exact");
  CHECK(found.converged);
  return found;
}

void check_six_digits(const Estimate& found, long double expected, double reference_error = 1e-14) {
  CAPTURE(found.lower);
  CAPTURE(found.upper);
  CAPTURE(expected);
  CHECK(widen(found.interval(), reference_error * std::abs(found.estimate))
            .contains(static_cast<double>(expected)));
  CHECK(found.interval().width() <= 1e-6 * std::abs(expected));
}

// Under Gumbel noise, i beats every j by a margin m_j with probability 1 / sum of exp(m_j). Returns
// the probability that each expert leads with `offsets` and not with offsets + shifts.
std::vector<long double> compute_gumbel_departures(const std::vector<long double>& offsets,
                                                   const std::vector<long double>& shifts) {
  std::vector<long double> departures;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    long double sum = 0;
    long double excess = 0;
    for (std::size_t j = 0; j < offsets.size(); ++j) {
      const long double weight = std::exp(offsets[i] - offsets[j]);
      sum += weight;
      excess += weight * std::expm1(std::max(0.0L, shifts[i] - shifts[j]));
    }
    departures.push_back(excess / sum / (sum + excess));
  }
  return departures;
}

TEST_CASE("quadrature on the unit vectors matches the Gumbel closed form") {
  struct Case {
    std::size_t count;
    double spread;
    double step;
    const char* eta = "1";
    std::array<long double, 2> rates = {1, 1};
  };
  for (const Case& test :
       {Case{3, 1, 0.25}, Case{12, 2, 0x1p-40}, Case{12, 2, 0x1p-16}, Case{6, 256, 1},
        Case{9, 16, 16}, Case{150, 4, 0.125}, Case{7, 8, 1, "'1 / t'", {0.5L, 1 / 3.0L}}}) {
    CAPTURE(test.count);
    CAPTURE(test.step);
    const ExpertTable table = draw_expert_table(test.count, test.spread, test.step);
    std::array<std::vector<long double>, 2> offsets;
    std::array<std::vector<long double>, 2> shifts;
    for (std::size_t k = 0; k < test.count; ++k) {
      offsets[0].push_back(test.rates[0] * table.totals[k]);
      shifts[0].push_back((test.rates[1] - test.rates[0]) * table.totals[k] +
                          test.rates[1] * table.losses[k]);
      offsets[1].push_back(offsets[0][k] + shifts[0][k]);
      shifts[1].push_back(-shifts[0][k]);
    }
    const std::vector departures = compute_gumbel_departures(offsets[0], shifts[0]);
    const std::vector arrivals = compute_gumbel_departures(offsets[1], shifts[1]);
    long double switches = 0;
    long double loss_gap = 0;
    for (std::size_t k = 0; k < test.count; ++k) {
      switches += departures[k];
      loss_gap += (departures[k] - arrivals[k]) * table.losses[k];
    }
    const std::string noise = fmt::format("distribution = 'gumbel', eta = {}", test.eta);
    const Stability found =
        integrate_expert_problem(table, noise, Measure::kL2, Route::kEnumerated);
    check_six_digits(found.total, std::numbers::sqrt2 * switches);
    for (std::size_t k = 0; k < test.count; ++k) {
      const auto change = static_cast<double>(departures[k] + arrivals[k]);
      CHECK(found.coordinates[k].interval().contains(change));
      if (change > 1e-11 * switches) check_six_digits(found.coordinates[k], change);
    }
    check_six_digits(integrate_expert_problem(table, noise, Measure::kLoss).total, loss_gap);
  }
}

// A third expert that is far behind leaves two, which switch if the difference of their noise lies
// between the two gaps.
TEST_CASE("quadrature matches the distribution of the difference of two noises") {
  struct Case {
    const char* noise;
    long double (*survival)(long double);
    double gap;
  };
  const auto gaussian = [](long double x) { return std::erfc(x / 2) / 2; };
  const auto exponential = [](long double x) { return std::exp(-x) / 2; };
  const auto laplace = [](long double x) { return (2 + x) * std::exp(-x) / 4; };
  for (const Case& test :
       {Case{"distribution = 'gaussian'", gaussian, 0.5},
        Case{"distribution = 'gaussian'", gaussian, 30},
        Case{"distribution = 'exponential'", exponential, 0},
        Case{"distribution = 'exponential'", exponential, 400},
        Case{"distribution = 'laplace'", laplace, 0.25},
        Case{"distribution = 'laplace'", laplace, 40},
        Case{"distribution = 'uniform'", [](long double x) { return (1 - x) * (1 - x) / 2; }, 0.5},
        Case{"distribution = 'gaussian', scale = [3, 0.00390625, 1]",
             [](long double x) { return std::erfc(x / std::sqrt(18 + 0x1p-15L)) / 2; }, 2},
        // The integral of z^-2 / (z + x) over z >= 1.
        Case{"distribution = 'pareto', shape = 1",
             [](long double x) { return 1 / x - std::log1p(x) / (x * x); }, 3}}) {
    for (const double step : {0.25, 0x1p-30}) {
      CAPTURE(std::string(test.noise));
      CAPTURE(test.gap);
      CAPTURE(step);
      const ExpertTable table{{0, test.gap, 0x1p80}, {0, step, 0}};
      const RoutedRound round(format_expert_problem(table, std::string("eta = 1, ") + test.noise),
                              Route::kEnumerated);
      const ExpertLosses losses =
          get_expert_losses(round.oracle, find_unit_vector_indices(round.problem));
      const JointNoise noise(round.problem);
      const std::vector<ExpertProbabilities> experts =
          integrate_experts(make_expert_round(noise, losses.total, losses.next_total, {1, 1}), {});
      const long double expected =
          test.survival(test.gap) - test.survival(static_cast<long double>(test.gap) + step);
      check_six_digits(to_probability_estimate(experts[1].departure), expected, 1e-8);
      check_six_digits(to_probability_estimate(experts[0].gain), expected, 1e-8);
    }
  }
}

TEST_CASE("an expert that always leads under bounded noise has a stability of 0") {
  const Stability found = RoutedRound(format_expert_problem({{0, 4, 8}, {1, 0, 0}},
                                                            "distribution = 'uniform', eta = 1"),
                                      Route::kEnumerated)
                              .estimate({});
  CHECK(found.is_exact);
  CHECK(found.total.estimate == 0);
  CHECK(found.total.upper < 1e-12);
}

TEST_SUITE("many draws") {
  // False-alarm rate: 2e-7 for each of 8 comparisons.
  TEST_CASE("quadrature on the unit vectors agrees with plain draws") {
    for (const std::string noise :
         {"distribution = 'exponential'", "distribution = 'laplace'", "distribution = 'uniform'",
          "distribution = 'logistic'", "quantile = 'u + u^2'",
          "distribution = 'frechet', shape = 0.7",
          "distribution = 'pareto', shape = 2, scale = [1, 2, 1, 0.5, 1, 1.5, 1, 1]",
          "distribution = 'uniform', scale = [1, 2, 1, 0.5, 1, 1.5, 1, 0.01]"}) {
      CAPTURE(noise);
      const ExpertTable table = draw_expert_table(8, 1, 0.5);
      const std::string text = noise + ", eta = '2 / t'";
      const Stability exact = integrate_expert_problem(table, text, Measure::kL1);
      CHECK(exact.total.half_width() < 1e-6 * exact.total.estimate);
      check_agreement(exact, RoutedRound(format_expert_problem(table, text), Route::kEnumerated)
                                 .estimate(make_strict_options(200'000, Method::kPlain)));
    }
  }
}

}  // namespace
}  // namespace ftpl
