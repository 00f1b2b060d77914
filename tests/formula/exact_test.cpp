#include "formula/exact.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>

#include "formula/error_analysis.h"
#include "formula/robust_formula.h"

namespace ftpl {
namespace {

ExactReal evaluate_text(const std::string& text) { return evaluate_exactly(Formula(text, {}), {}); }

// The variables x and y, which take these decimals.
std::vector<ExactVariable> describe_decimals(const std::vector<double>& values) {
  const ExactVariable variable{[values] { return bound_values(values, Notation::kDecimal); },
                               [](double value) { return to_exact(value, Notation::kDecimal); }};
  return {variable, variable};
}

TEST_CASE("numerals and rational operations are exact") {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, Rational>>{
           {"0.1 + 0.2", Rational(3, 10)},
           {"1.10e-1 * 3", Rational(33, 100)},
           {"0.10000000000000000001 - 0.1", Rational(1) / Rational("100000000000000000000")},
           {"0.1^-3 + 0.5^5", Rational(32001, 32)},
           {"floor(0.29 * 100) + ceil(-1.5) + round(-2.5) + trunc(-1.7)", 24},
           {"mod(0.3, 0.1) + mod(-0.1, 0.3)", Rational(1, 5)},
           {"sqrt(0.09) + cbrt(-0.008) + 0.25^1.5 + hypot(0.3, 0.4)", Rational(29, 40)},
           {"sign(0.1 + 0.2 - 0.3) + !(0.1 * 3 - 0.3)", 1},
           {"0.1 * 3 == 0.3 ? 7 : 1/0", 7},
           {"sin(pi) + cos(pi / 3) + sin(-pi / 2) + exp(0) + log(1)", Rational(1, 2)}}) {
    INFO(text);
    const ExactReal value = evaluate_text(text);
    REQUIRE(value.is_rational());
    CHECK(value.to_rational() == expected);
  }
}

TEST_CASE("irrational numbers are equal, ordered or undecided") {
  for (const char* zero :
       {"exp(1) + exp(2) - exp(2) - exp(1)", "(exp(0.1) + 1) * 2 - 2 * exp(0.1) - 2",
        "log(2) + log(0.15) - log(0.3)", "cos(-0.7) - cos(0.7)",
        "cos(2 * pi * 0.1) - cos(2 * pi * 0.9)", "log10(1000) - 3"}) {
    INFO(std::string(zero));
    CHECK(evaluate_text(zero).get_sign() == 0);
  }
  CHECK(evaluate_text("exp(1) - 2.718281828").get_sign() == 1);
  CHECK(evaluate_text("exp(1) - exp(1 + 1e-9)").get_sign() == -1);
  CHECK(!evaluate_text("exp(1) - exp(1 + 1e-30)").get_sign());
  CHECK(!evaluate_text("exp(log(7)) - 7").get_sign());
  CHECK(evaluate_text("exp(log(7)) <= 7").enclose() == Interval{0, 1});
  CHECK(!evaluate_text("1 / (0.1 + 0.2 - 0.3)").get_sign());
}

TEST_CASE("the error analysis covers every function, and its bounds hold") {
  std::mt19937_64 generator(1);
  for (const formula::Function& function : formula::get_functions()) {
    if (std::isalpha(function.name[0]) == 0 || function.name.contains('^')) continue;
    const bool is_step = std::ranges::contains(
        std::array<std::string_view, 6>{"floor", "ceil", "round", "trunc", "sign", "mod"},
        function.name);
    CHECK(formula::is_discontinuous(function) == is_step);
    // The operand cancels, so that its error is thousands of ulp.
    const std::string text = fmt::format("{}((1000.1 + x) - {}{})", function.name,
                                         function.name == "acosh" ? "999.1" : "1000.1",
                                         function.arity == 2 ? ", y * 3" : "");
    INFO(text);
    std::vector<double> values(40);
    for (double& value : values) value = static_cast<double>(50 + generator() % 900) / 1000;
    const RobustFormula formula(Formula(text, {"x", "y"}), describe_decimals(values));
    const RoundingBound bound = formula.bound_result();
    CHECK(bound.error < 1e-8);
    std::vector<double> results(values.size());
    formula.evaluate(std::array{Argument(values), Argument(values).first(1)}, results);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const ExactReal exact = formula.evaluate_exactly(std::array{values[i], values[0]});
      CHECK(std::abs((exact - ExactReal(results[i])).to_double()) <= bound.error);
      CHECK(bound.range.contains(results[i]));
    }
  }
}

TEST_CASE("branches on decimals match integer arithmetic") {
  struct Case {
    const char* text;
    int (*expected)(int x, int y);  // in tenths
  };
  const std::vector<Case> cases = {
      {"x + y <= 0.3", [](int x, int y) -> int { return x + y <= 3; }},
      {"x * 3 == y", [](int x, int y) -> int { return x * 3 == y; }},
      {"x - y - 0.1 ? 1 : 0", [](int x, int y) -> int { return x - y != 1; }},
      {"max(x + y - 0.3, 0) * y > 0", [](int x, int y) -> int { return x + y > 3 && y > 0; }},
      {"sign(x + 0.2 - y)", [](int x, int y) { return std::clamp(x + 2 - y, -1, 1); }},
      {"floor(10 * (x + y))", [](int x, int y) { return x + y; }},
      {"round(10 * mod(x + y, 0.3))", [](int x, int y) { return (x + y) % 3; }},
      {"sqrt(x^2 + y^2) <= 0.5", [](int x, int y) -> int { return x * x + y * y <= 25; }},
      {"floor(x / (y + 0.1))", [](int x, int y) { return x / (y + 1); }},
      {"sin(pi * 5 * x) > 0", [](int x, int) -> int { return x % 4 == 1; }}};
  std::vector<double> tenths;
  for (int x = 0; x <= 20; ++x) tenths.push_back(x / 10.0);
  for (const Case& test_case : cases) {
    INFO(std::string(test_case.text));
    const RobustFormula formula(Formula(test_case.text, {"x", "y"}), describe_decimals(tenths));
    std::vector<double> results(tenths.size());
    for (int y = 0; y <= 20; ++y) {
      formula.evaluate(std::array{Argument(tenths), Argument(&tenths[y], 1)}, results);
      for (int x = 0; x <= 20; ++x) CHECK(results[x] == test_case.expected(x, y));
    }
    CHECK(!formula.has_undecided_branch());
  }
}

TEST_CASE("a branch between inseparable irrational numbers is reported") {
  const std::vector<double> values{0.3, 0.7};
  const RobustFormula formula(Formula("exp(log(x)) <= 0.7", {"x", "y"}), describe_decimals(values));
  std::array<double, 1> result{};
  formula.evaluate(std::array{Argument(values).first(1), Argument(values).first(1)}, result);
  CHECK(result[0] == 1);
  CHECK(!formula.has_undecided_branch());
  formula.evaluate(std::array{Argument(values).last(1), Argument(values).first(1)}, result);
  CHECK(formula.has_undecided_branch());
}

TEST_CASE("bound_values finds the least common denominator") {
  CHECK(bound_values(std::array{0.1, 0.25, 3.0}, Notation::kDecimal).denominator == 20);
  CHECK(bound_values(std::array{0.5, 0.125}, Notation::kDecimal).error == 0);
  CHECK(bound_values(std::array{0.1 + 0.2}, Notation::kDecimal).denominator == 0);
  CHECK(bound_values(std::array{0.1}, Notation::kBinary).error == 0);
  CHECK(bound_values(std::array{0.75, 2.0}, Notation::kBinary).denominator == 4);
}

}  // namespace
}  // namespace ftpl
