// The `breakpoints` estimator, against plain draws on the listed points and against closed forms.
#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "last_round.h"
#include "routed_round.h"

namespace ftpl {
namespace {

// Each comparison errs with probability at most 4e-7.
void check_breakpoints_against_listed_points(const std::string& noise, Measure measure,
                                             std::uint64_t draw_count,
                                             std::size_t problem_count = 10) {
  const std::vector<std::string> problems = make_small_structured_problems(noise.size());
  for (const std::string& problem : std::span(problems).first(problem_count)) {
    INFO(problem, noise);
    StabilityOptions options = make_strict_options(draw_count, parse_method("breakpoints"));
    options.measure = measure;
    const Stability actual = RoutedRound(problem + noise, Route::kStructured).estimate(options);
    CHECK(actual.method == "breakpoints");
    options.method = Method::kPlain;
    options.target.draws = 4 * draw_count;
    check_agreement(actual, RoutedRound(problem + noise, Route::kEnumerated).estimate(options));
    CHECK(actual.total.half_width() < 20 / std::sqrt(draw_count));
  }
}

TEST_CASE("breakpoints agree with plain draws on the listed points of every structure") {
  check_breakpoints_against_listed_points("noise.eta = 0.3", Measure::kL1, 1000);
}

TEST_SUITE("many draws") {
  TEST_CASE("breakpoints agree with plain draws for each distribution and a changing rate") {
    for (const char* distribution : {"exponential", "gaussian", "laplace", "gumbel", "uniform"}) {
      check_breakpoints_against_listed_points(
          fmt::format("noise = {{distribution = '{}', eta = '0.6 / sqrt(t)'}}", distribution),
          Measure::kL1, 20000);
    }
  }

  TEST_CASE("breakpoints agree with plain draws under the loss measure of a linear loss") {
    check_breakpoints_against_listed_points("noise.eta = 0.4", Measure::kLoss, 20000, 8);
  }

  TEST_CASE("breakpoints with damped terms agree with plain draws under l2, linf and switch") {
    for (const Measure measure : {Measure::kL2, Measure::kLinf, Measure::kSwitch})
      check_breakpoints_against_listed_points("noise.eta = '0.3 / sqrt(t)'", measure, 10000);
  }

  // Two disjoint paths of 8 edges make every move 16 long, and shift each breakpoint by the most
  // that this length allows. So the other measures are multiples of l1. Errs with probability 1e-6.
  TEST_CASE("damped terms keep the mean where the bound on a move's length is attained") {
    std::string edges;
    for (int i = 0; i < 16; ++i)
      edges += fmt::format("[{}, {}], ", i % 8 == 0 ? 0 : i, i % 8 == 7 ? 99 : i + 1);
    const RoutedRound round(
        fmt::format("domain = {{paths = [{}], source = 0, target = 99}}\nlosses = {{formula = "
                    "'sum(w[k] for k in 1:8) - sum(w[k] for k in 9:16)', rounds = 1}}\n"
                    "noise = {{distribution = 'gaussian', eta = 0.02}}",
                    edges),
        Route::kStructured);
    // The difference of the paths' noise has standard deviation 4.
    const double probability = std::erf(16 * 0.02 / 4 / std::numbers::sqrt2) / 2;
    for (const auto& [measure, length] : {std::pair{Measure::kSwitch, 1}, {Measure::kL2, 4}}) {
      StabilityOptions options = make_strict_options(40000, parse_method("breakpoints"));
      options.measure = measure;
      const Estimate actual = round.estimate(options).total;
      CHECK(actual.interval().contains(length * probability));
      CHECK(actual.half_width() < 0.06 * length * probability);
    }
  }
}

// The second of two experts leads once Z_2 - Z_1, a Laplace variable, exceeds its lag.
TEST_CASE("breakpoints resolve a rare move to the requested error") {
  const RoutedRound round(
      "domain.simplex = 2\nlosses.linear = [[0, 1e6], [0, 0.25]]\nnoise.eta = 1e-6",
      Route::kStructured);
  StabilityOptions options{.method = parse_method("breakpoints"),
                           .target = {.relative_error = 0.05, .draws = {}, .max_draws = {}},
                           .total_error_probability = 1e-7,
                           .undecided = {}};
  const Stability actual = round.estimate(options);
  CHECK(actual.converged);
  CHECK(actual.total.interval().contains(std::exp(-1.0) * -std::expm1(-0.25e-6)));
}

// Of d equal items, one is among the m greatest Z with probability m / d. After it gains 0.01, the
// m-th greatest of the others is almost surely above 0.01, so that probability grows by exp(0.01).
TEST_CASE("breakpoints converge in few draws for a sparse loss on a large top-k set") {
  for (const double sign : {-1.0, 1.0}) {
    const RoutedRound round(fmt::format("domain = {{simplex = 1000, choose = 20}}\nlosses = "
                                        "{{formula = '{} * w[7]', rounds = 1}}\nnoise.eta = 0.01",
                                        sign),
                            Route::kStructured);
    const Stability actual =
        round.estimate({.target = {.relative_error = 0.1, .draws = {}, .max_draws = 3000},
                        .total_error_probability = 1e-7,
                        .undecided = {}});
    CHECK(actual.method == "breakpoints");
    CHECK(actual.converged);
    CHECK(actual.total.interval().contains(2 * 0.02 * std::abs(std::expm1(-sign * 0.01))));
  }
}

TEST_CASE("a loss that is constant as typed gives exactly zero on a structured domain") {
  const RoutedRound round(
      "domain = {paths = [[0, 1], [1, 2], [0, 2]], source = 0, target = 2}\n"
      "losses.linear = [[1, 0, 0.5], [0.1, 0.2, 0.3]]\nnoise.eta = 1",
      Route::kStructured);
  const Stability actual = round.estimate({});
  CHECK(actual.method == "exact");
  CHECK(actual.total.interval() == Interval{});
}

}  // namespace
}  // namespace ftpl
