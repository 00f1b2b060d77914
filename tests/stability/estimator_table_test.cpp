// Conformance of every row of the estimator table, against closed forms.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/error.h"
#include "last_round.h"
#include "routed_round.h"
#include "stability/estimator.h"
#include "stability/method.h"

namespace ftpl {
namespace {

struct ConformanceCase {
  std::string title;
  std::string toml;
  Measure measure = Measure::kL1;
  double expected_total = 0;
  std::vector<double> expected_coordinates;
  // For each estimator that must be rejected, a part of its reason. Every other must run.
  std::map<std::string, std::string> rejections;
};

// Under Gumbel noise, expert i beats every j by the margin m_j with probability 1 / sum exp(m_j).
ConformanceCase make_gumbel_case(const std::vector<double>& first_losses,
                                 const std::vector<double>& second_losses) {
  const std::size_t expert_count = first_losses.size();
  ConformanceCase result;
  result.title = fmt::format("{} experts, Gumbel noise", expert_count);
  for (std::size_t i = 0; i < expert_count; ++i) {
    double before_sum = 0;
    double after_sum = 0;
    double both_sum = 0;
    for (std::size_t j = 0; j < expert_count; ++j) {
      const double before_margin = first_losses[i] - first_losses[j];
      const double after_margin = before_margin + second_losses[i] - second_losses[j];
      before_sum += std::exp(before_margin);
      after_sum += std::exp(after_margin);
      both_sum += std::exp(std::max(before_margin, after_margin));
    }
    result.expected_coordinates.push_back(1 / before_sum + 1 / after_sum - 2 / both_sum);
    result.expected_total += result.expected_coordinates.back();
  }
  result.toml = fmt::format(
      "domain.simplex = {}\nlosses.linear = [[{}], [{}]]\nnoise = {{distribution = 'gumbel', eta = "
      "1}}",
      expert_count, fmt::join(first_losses, ", "), fmt::join(second_losses, ", "));
  result.rejections["crossings"] = "ranking";
  return result;
}

std::vector<ConformanceCase> make_conformance_cases() {
  std::vector<ConformanceCase> cases = {
      make_gumbel_case({0, 0.5}, {1, 0.25}),
      make_gumbel_case({0, 0.5, 1, 0.25, 2}, {1, 0.25, 0, 0.75, 0.5})};

  // A switch between two experts has l1 length 2.
  ConformanceCase switches = cases[0];
  switches.title += ", switch measure";
  switches.measure = Measure::kSwitch;
  switches.expected_total /= 2;
  switches.rejections = {{"multilevel", "l1 measure"}, {"crossings", "l1 measure"}};
  cases.push_back(switches);

  // Every switch is from the first expert to the second, whose loss is lower by 0.75.
  ConformanceCase loss_gap = switches;
  loss_gap.title = "2 experts, Gumbel noise, loss measure";
  loss_gap.measure = Measure::kLoss;
  loss_gap.expected_total *= 0.75;
  loss_gap.rejections["thresholds"] = "loss is selected";
  cases.push_back(loss_gap);

  // The point 1 leads if Z exceeds its cumulative loss, which rises from 0.5 to 1.5.
  const std::string two_points =
      "domain = {dimension = 1, lower = 0, upper = 1, size = 2}\nlosses.linear = [[0.5], [1]]\n";
  const double exponential_mass = std::exp(-0.5) - std::exp(-1.5);
  cases.push_back({"two points, exponential noise",
                   two_points + "noise.eta = 1",
                   Measure::kL1,
                   exponential_mass,
                   {exponential_mass},
                   {{"thresholds", "simplex"}, {"crossings", "ranking"}}});
  cases.push_back(
      {"two points, discrete noise",
       two_points + "noise = {distribution = 'discrete', values = [0, 1, 1.25, 2], eta = 1}",
       Measure::kL1,
       0.5,
       {0.5},
       {{"lines", "density"},
        {"windows", "density"},
        {"multilevel", "density"},
        {"thresholds", "density"},
        {"breakpoints", "density"},
        {"crossings", "density"}}});

  // (1, 1, 1) leads if Z_1 + Z_2 + Z_3, an Erlang variable, exceeds 2 and then 3.5.
  const auto get_erlang_survival = [](double x) { return std::exp(-x) * (1 + x + x * x / 2); };
  const double erlang_mass = get_erlang_survival(2) - get_erlang_survival(3.5);
  cases.push_back(
      {"diagonal, exponential noise",
       "domain.points = [[0, 0, 0], [1, 1, 1]]\nlosses.table = [[0, 2], [0, 1.5]]\nnoise.eta = 1",
       Measure::kL1,
       3 * erlang_mass,
       std::vector(3, erlang_mass),
       {{"exact", "d = 3"},
        {"thresholds", "simplex"},
        {"breakpoints", "structured"},
        {"crossings", "structured"}}});

  // Two items exchange ranks if the difference of their noise is between 0.5 and 1.5.
  const double logistic_mass = 1 / (1 + std::exp(0.5)) - 1 / (1 + std::exp(1.5));
  for (const auto& [name, mass] :
       {std::pair("exponential", exponential_mass / 2), {"gumbel", logistic_mass}}) {
    cases.push_back({fmt::format("a ranking of two items, {} noise", name),
                     fmt::format("domain.ranking = 2\nlosses.linear = [[0, 0.5], [0, 1]]\nnoise = "
                                 "{{distribution = '{}', eta = 1}}",
                                 name),
                     Measure::kL1,
                     2 * mass,
                     {mass, mass},
                     {{"thresholds", "simplex"}}});
  }
  for (ConformanceCase& test_case : cases) {
    if (!test_case.toml.contains("simplex")) test_case.rejections["contenders"] = "simplex";
    if (test_case.toml.contains("discrete"))
      for (const char* name : {"contenders", "ideal", "boundaries"})
        test_case.rejections[name] = "density";
  }
  return cases;
}

// The tolerance covers the rounding of `expected`.
void check_contains_value(const Estimate& actual, double expected) {
  CHECK(actual.lower <= expected + 1e-14);
  CHECK(actual.upper >= expected - 1e-14);
}

void check_rejection(const RoutedRound& round, const StabilityOptions& options,
                     const std::string& expected_reason) {
  const std::string prefix = "--method " + get_method_name(options.method) + ": ";
  CHECK_THROWS_WITH_AS(round.estimate(options), doctest::Contains(prefix.c_str()), InputError);
  CHECK_THROWS_WITH(round.estimate(options), doctest::Contains(expected_reason.c_str()));
}

// Each run errs with probability at most 2e-7, so the test does with probability below 1e-4.
TEST_CASE("every estimator matches the closed form or is rejected with the reason") {
  constexpr std::uint64_t kDrawCount = 4000;
  const std::vector<ConformanceCase> cases = make_conformance_cases();
  for (const StabilityEstimator& estimator : get_estimator_table()) {
    int accepted_count = 0;
    for (const ConformanceCase& test_case : cases) {
      INFO(estimator.name, " on ", test_case.title);
      const RoutedRound round(test_case.toml, estimator.route);
      StabilityOptions options = make_strict_options(kDrawCount, parse_method(estimator.name));
      options.measure = test_case.measure;
      if (test_case.rejections.contains(estimator.name)) {
        check_rejection(round, options, test_case.rejections.at(estimator.name));
        continue;
      }
      ++accepted_count;
      for (const bool has_fixed_draw_count : {true, false}) {
        CAPTURE(has_fixed_draw_count);
        if (!has_fixed_draw_count)
          options.target = {.relative_error = 0.1, .draws = {}, .max_draws = {}};
        const Stability actual = round.estimate(options);
        CHECK(actual.method == estimator.name);
        check_contains_value(actual.total, test_case.expected_total);
        REQUIRE(actual.coordinates.size() == test_case.expected_coordinates.size());
        for (std::size_t k = 0; k < actual.coordinates.size(); ++k) {
          check_contains_value(actual.coordinates[k], test_case.expected_coordinates[k]);
        }
        if (actual.enclosure) {
          check_contains_value(to_estimate(*actual.enclosure), test_case.expected_total);
        }
        if (has_fixed_draw_count) {
          CHECK((actual.draws == kDrawCount || (actual.draws == 0 && actual.enclosure)));
          CHECK(actual.total.half_width() < 0.5 * test_case.expected_total);
        } else {
          CHECK(actual.converged);
          CHECK(actual.total.half_width() <= 0.1 * actual.total.estimate);
        }
      }
    }
    CHECK_MESSAGE(accepted_count >= 2, estimator.name, " needs more conformance cases");
  }
}

TEST_CASE("every estimator accepts a round whose loss is constant") {
  for (const StabilityEstimator& estimator : get_estimator_table()) {
    const RoutedRound round(fmt::format("domain.{} = 2\nlosses.linear = [[0, 0.5], [1, 1]]\nnoise "
                                        "= {{distribution = 'gumbel', eta = 1}}",
                                        estimator.name == "crossings" ? "ranking" : "simplex"),
                            estimator.route);
    INFO(estimator.name);
    const Stability actual = round.estimate(make_strict_options(100, parse_method(estimator.name)));
    CHECK(actual.method == estimator.name);
    CHECK(actual.total.interval().contains(0));
  }
}

TEST_CASE("only five estimators accept an approximate oracle or rounded noise") {
  const std::string exact =
      "domain.simplex = 2\nlosses.linear = [[0, 0.5], [1, 0.25]]\nnoise.eta = 1\n";
  for (const auto& [setting, reason] : {std::pair("oracle.alpha = 0.1", "exact oracle"),
                                        {"noise.precision = 'float16'", "precision rounds it"}}) {
    for (const StabilityEstimator& estimator : get_estimator_table()) {
      INFO(estimator.name);
      if (std::set<std::string>{"plain", "cells", "contenders", "ideal", "boundaries"}.contains(
              estimator.name)) {
        const RoutedRound round(exact + setting, estimator.route);
        CHECK(round.estimate(make_strict_options(100, parse_method(estimator.name))).method ==
              estimator.name);
        continue;
      }
      check_rejection(RoutedRound(exact + setting, estimator.route),
                      make_strict_options(100, parse_method(estimator.name)), reason);
    }
  }
}

TEST_CASE("method names map to the enumerators and to the table rows") {
  CHECK(parse_method("auto") == Method::kAuto);
  CHECK(parse_method("plain") == Method::kPlain);
  CHECK(parse_method("exact") == Method::kExact);
  for (const StabilityEstimator& estimator : get_estimator_table()) {
    CHECK(&get_estimator(parse_method(estimator.name)) == &estimator);
  }
  CHECK_THROWS_WITH_AS(parse_method("line"), doctest::Contains("'lines'"), InputError);
}

}  // namespace
}  // namespace ftpl
