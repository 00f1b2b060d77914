// Every estimator under heavy tails, scales, a covariance and quantile formulas.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "last_round.h"
#include "routed_round.h"

namespace ftpl {
namespace {

struct TwoExpertCase {
  const char* noise_keys;
  double stability;
};

// 2 P(0.4 < Z_2 - Z_1 < 0.6), by SciPy's distributions and quadrature.
constexpr std::array<TwoExpertCase, 11> kTwoExpertCases = {{
    {"distribution = 'frechet', shape = 2", 0.123574344214094},
    {"distribution = 'frechet', shape = 0.5, scale = [1, 3]", 0.033416979285288},
    {"distribution = 'pareto', shape = 1.5, scale = [0.5, 1]", 0.266826764018689},
    {"distribution = 'logistic', scale = [2, 0.5]", 0.0470689428086002},
    {"scale = [1, 0.25]", 0.0444714258820971},
    {"distribution = 'uniform', scale = [1, 2]", 0.2},
    {"distribution = 'laplace', scale = 3", 0.0329143785933639},
    {"distribution = 'gaussian', covariance = [[1, 0.9], [0.9, 2]]", 0.131118233917724},
    {"quantile = 'tan(pi * (u - 0.5))'", 0.0598812417774823},
    {"quantile = '(1 - u)^(-1/2)'", 0.115204769101645},
    {"quantile = 'u < 0.5 ? log(2 * u) : -log(2 - 2 * u)', scale = [1, 2]", 0.0633805732144811},
}};

std::string format_two_experts(const char* domain_keys, const char* noise_keys) {
  return fmt::format(
      "domain = {{{}}}\nlosses.linear = [[0, 0.5], [0, 0.25]]\nnoise = {{eta = 0.8, {}}}",
      domain_keys, noise_keys);
}

constexpr const char* kTwoPoints = "points = [[1, 0], [0, 1]]";

StabilityOptions make_exact_options() {
  StabilityOptions options;
  options.method = Method::kExact;
  return options;
}

TEST_CASE("the exact method in two dimensions supports every distribution and scaling") {
  for (const TwoExpertCase& reference : kTwoExpertCases) {
    CAPTURE(reference.noise_keys);
    const RoutedRound round(format_two_experts(kTwoPoints, reference.noise_keys),
                            Route::kEnumerated);
    const Estimate actual = round.estimate(make_exact_options()).total;
    CHECK(widen(actual.interval(), 1e-13).contains(reference.stability));
    CHECK(actual.half_width() < 1e-9);
  }
}

TEST_CASE("exact integration of a quantile formula agrees with that of its named distribution") {
  const std::string problem =
      "domain = {dimension = 2, lower = -1, upper = 1, size = 5}\n"
      "losses = {formula = '(w1 - t / 7)^2 + (w2 - w1 / 3)^2 + sin(t * w1 * w2)', rounds = 2}\n";
  const auto integrate = [&](const char* keys) {
    return RoutedRound(fmt::format("{}noise = {{eta = 1, scale = [1, 0.6], {}}}", problem, keys),
                       Route::kEnumerated)
        .estimate(make_exact_options());
  };
  for (const auto& [formula, name] :
       {std::pair("quantile = 'log(u / (1 - u))'", "distribution = 'logistic'"),
        std::pair("quantile = '(-log(u))^(-1/2)'", "distribution = 'frechet', shape = 2")}) {
    const Stability actual = integrate(formula);
    check_agreement(actual, integrate(name));
    CHECK(actual.total.half_width() < 1e-8 * actual.total.estimate);
  }
}

// Coordinate k switches where Z_k passes 1 in round 1 and 1.5 in round 2.
TEST_CASE("the exact method on a separable grid uses each coordinate's scale") {
  for (const char* keys : {"distribution = 'pareto', shape = 2", "quantile = '(1 - u)^(-1/2)'"}) {
    const RoutedRound round(
        fmt::format("domain = {{dimension = 3, lower = 0, upper = 1, size = 2}}\nlosses.linear = "
                    "[[1, 1, 1], [0.5, 0.5, 0.5]]\nnoise = {{eta = 1, scale = [0.5, 1.2, 2], {}}}",
                    keys),
        Route::kStructured);
    const Stability actual = round.estimate(make_exact_options());
    const std::array expected = {0.25 - 1.0 / 9, 1 - 0.64, 0.0};
    for (std::size_t k = 0; k < 3; ++k) {
      CHECK(widen(actual.coordinates[k].interval(), 1e-15).contains(expected[k]));
      CHECK(actual.coordinates[k].half_width() < 1e-9);
    }
  }
}

// Z_1 is 0.1 or 0.2, and Z_2 is 0.3 or 0.6. In doubles 0.1 * 3 exceeds 0.3, which would hide the
// tie at (0.2, 0.3). There `last` plays the second point in round 2 only.
TEST_CASE("scaled discrete noise has exact ties") {
  const RoutedRound round(
      "domain.points = [[0, 1], [1, 0]]\nlosses.linear = [[0, 0], [0, 0.1]]\noracle.ties = 'last'\n"
      "noise = {eta = 1, distribution = 'discrete', values = [0.1, 0.2], scale = [1, 3]}",
      Route::kEnumerated);
  CHECK(round.estimate({}).total.estimate == doctest::Approx(0.5));
}

TEST_SUITE("many draws") {
  // Each interval errs with probability at most 1e-7.
  TEST_CASE("each sampling estimator covers the stability of two experts under general noise") {
    for (const TwoExpertCase& reference : kTwoExpertCases) {
      const bool is_correlated = std::string(reference.noise_keys).contains("covariance");
      const RoutedRound listed(format_two_experts(kTwoPoints, reference.noise_keys),
                               Route::kEnumerated);
      const RoutedRound ranking(format_two_experts("ranking = 2", reference.noise_keys),
                                Route::kStructured);
      for (const std::string method :
           {"plain", "cells", "lines", "windows", "thresholds", "breakpoints", "crossings"}) {
        INFO(reference.noise_keys, " by ", method);
        const bool is_structured = method == "breakpoints" || method == "crossings";
        if (is_correlated && method != "plain" && method != "windows" && method != "breakpoints")
          continue;
        const Estimate actual = (is_structured ? ranking : listed)
                                    .estimate(make_strict_options(20000, parse_method(method)))
                                    .total;
        CHECK(widen(actual.interval(), 1e-13).contains(reference.stability));
        CHECK(actual.half_width() < 0.05);
      }
    }
  }

  // Each comparison errs with probability at most 4e-7.
  TEST_CASE(
      "conditional estimators agree with plain draws on structured domains under general noise") {
    const std::string scales = "scale = [1, 0.3, 2, 0.7]";
    const std::vector<std::string> problems = make_small_structured_problems(3);
    for (const std::string& keys :
         {"distribution = 'frechet', shape = 1, " + scales, "distribution = 'logistic', " + scales,
          std::string("distribution = 'gaussian', covariance = [[1, 0.5, 0, 0], [0.5, 1, -0.6, 0], "
                      "[0, -0.6, 2, 1], [0, 0, 1, 1.5]]")}) {
      for (const std::size_t index : {1, 7}) {  // the problems with d = 4
        const std::string toml =
            fmt::format("{}noise = {{eta = '1 / sqrt(t)', {}}}", problems[index], keys);
        CAPTURE(toml);
        const RoutedRound listed(toml, Route::kEnumerated);
        const Stability expected = listed.estimate(make_strict_options(100000, Method::kPlain));
        check_agreement(listed.estimate(make_strict_options(20000, parse_method("windows"))),
                        expected);
        check_agreement(RoutedRound(toml, Route::kStructured)
                            .estimate(make_strict_options(20000, parse_method("breakpoints"))),
                        expected);
      }
    }
  }

  // The expert with the least loss has the least scale, and rarely leads.
  TEST_CASE("thresholds agree with plain draws when the scales reorder the experts") {
    const RoutedRound round(
        "domain.simplex = 4\nlosses.linear = [[0, 0.1, 0.2, 3], [0.5, 0, 0.9, 0.2]]\n"
        "noise = {eta = 1, distribution = 'frechet', shape = 1, scale = [0.1, 0.2, 1, 4]}",
        Route::kEnumerated);
    const Stability actual = round.estimate(make_strict_options(20000, parse_method("thresholds")));
    check_agreement(actual, round.estimate(make_strict_options(100000, Method::kPlain)));
    CHECK(actual.total.half_width() < 0.02);
  }

  // At the nominal 2.5%, more than 6 of 30 intervals miss with probability below 1e-5.
  TEST_CASE("intervals under heavy tails and a covariance have their coverage") {
    for (const std::size_t index : {1, 7}) {
      const TwoExpertCase& reference = kTwoExpertCases.at(index);
      const RoutedRound round(format_two_experts("simplex = 2", reference.noise_keys),
                              Route::kStructured);
      int miss_count = 0;
      for (std::uint64_t seed = 0; seed < 30; ++seed) {
        const Stability actual =
            round.estimate({.method = parse_method("breakpoints"),
                            .target = {.relative_error = 0.05, .draws = {}, .max_draws = {}},
                            .seed = seed,
                            .undecided = {}});
        CHECK(actual.converged);
        miss_count += actual.total.interval().contains(reference.stability) ? 0 : 1;
      }
      CHECK(miss_count <= 6);
    }
  }
}

}  // namespace
}  // namespace ftpl
