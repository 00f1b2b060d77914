#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "formula/exact.h"
#include "formula/formula.h"
#include "formula/robust_formula.h"

namespace ftpl {
namespace {

// w = (2, 3, 5, 7), t = 3, x1 = 10, x2 = 20.
const std::vector<double> kIndexedArguments{2, 3, 5, 7, 3, 10, 20};

Formula parse_indexed(const std::string& text) {
  FormulaSymbols symbols = make_coordinate_symbols('w', 4);
  for (const char* name : {"t", "x1", "x2"}) symbols.add_variable(name);
  return {text, symbols};
}

std::string get_indexed_error(const std::string& text) {
  try {
    parse_indexed(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("indices and comprehensions have the same value in every evaluator") {
  const std::pair<std::string, double> cases[] = {
      {"w[1] + w1 + w [ d ]", 11},
      {"sum(w[k] for k in 1:d)", 17},
      {"prod(w[k] for k in 2 : d - 1)", 15},
      {"min(w[k] - k^2 for k in 1:d) + max(-w[k] for k in 2:3)", -12},
      {"sum(w[k+1] - w[k]^2 for k in 1:d-1)", -23},
      {"sum(sum(w[i] * w[j] for j in i+1:d) for i in 1:d)", 101},
      {"sum(sum(k for k in 1:k) for k in 1:3)", 10},
      {"sum(t for t in -1:3) + t", 8},
      {"sum(w[9] for k in 1:0) + 3 * prod(w[9] for k in 5:2)", 3},
      {"sum(k > 1 ? w[k-1] : 0 for k in 1:d)", 10},
      {"sum(k < d && w[k+1] > 3 for k in 1:d)", 2},
      {"sum(k == d || w[k+1] > 5 for k in 1:d)", 2},
      {"sum(w[1 + k % d] * k for k in 1:d)", 42},
      {"sum(w[ceil(k / 2)] for k in 1:d)", 10},
      {"sum(w[k] for k in 1:sum(j for j in 1:2))", 10},
      {"sum(clip(w[k], k + 2, 5) for k in 1:2)", 7},
      {"w[0.1 * 3 * 10] + w[sqrt(d)]", 8},
      {"sum(x[k] * w[k] for k in 1:2)", 80},
      {"w[t] + w[1 + t % d] + x[t - 1]", 32},
      {"w[w[1]]", 3},
      {"t > 3 ? w[t + 2] : 1", 1},
      {"-1 % 3 + 7 % 4 * 2", 8}};
  std::vector<Interval> intervals;
  std::vector<ExactReal> exact;
  std::vector<std::vector<double>> columns;
  for (const double value : kIndexedArguments) {
    intervals.push_back(Interval::point(value));
    exact.emplace_back(value);
    columns.emplace_back(columns.size() % 2 == 0 ? 600 : 1, value);
  }
  const std::vector<Argument> arguments(columns.begin(), columns.end());
  for (const auto& test : cases) {
    CAPTURE(test.first);
    const Formula formula = parse_indexed(test.first);
    CHECK(formula.evaluate(kIndexedArguments) == test.second);
    CHECK(formula.enclose(intervals) == Interval::point(test.second));
    CHECK(compare_exactly(evaluate_exactly(formula, exact), ExactReal(test.second)) == 0);
    std::vector<double> values(600);
    formula.evaluate(arguments, values);
    CHECK(values == std::vector(600, test.second));
  }
}

TEST_CASE("the gradient passes through sums and indices that vary") {
  std::vector<double> gradient(4);
  parse_indexed("sum(k * w[k]^2 for k in 1:d) + 100 * w[t]").gradient(kIndexedArguments, gradient);
  CHECK(gradient == std::vector<double>{4, 12, 130, 56});
}

TEST_CASE("keywords are ordinary names outside a comprehension") {
  const Formula formula("sum + prod * for - in + sum(for for in in 1:2)",
                        {"sum", "prod", "for", "in"});
  CHECK(formula.evaluate(std::vector<double>{1, 2, 3, 4}) == 9);
}

TEST_CASE("an invalid index or range names the column, the cause and the index values") {
  const std::pair<std::string, std::string> cases[] = {
      {"sum(w[k+1] for k in 1:d)",
       "column 5: the index of w[k+1] is 5; expected an integer from 1 to 4 (at k = 4)"},
      {"sum(sum(w[i/j] for j in 1:i) for i in 1:d)",
       "is 1.5; expected an integer from 1 to 4 (at i = 3, j = 2)"},
      {"w[0]", "the index of w[0] is 0"},
      {"w[1/0]", "is undefined"},
      {"w[1e300]", "is 1e+300"},
      {"x[3]", "the index of x[3] is 3"},
      {"t[1]", "column 1: 't' takes no index"},
      {"w + 1", "write w1 or w[k]"},
      {"w5", "unknown name 'w5'"},
      {"w01", "unknown name 'w01'"},
      {"w[1, 2]", "a name takes one index"},
      {"w[1", "expected an operator or ']'"},
      {"sum(w[j] for k in 1:0)", "column 7: unknown name 'j'"},
      {"sum(k for k in 1:k)", "column 18: unknown name 'k'"},
      {"sum(w[k] for k in 1:t)", "column 21: a range may depend only on"},
      {"sum(w[k] for k in 1:d/3)", "column 21: the end of the range is 1.33"},
      {"1 + max(w[k] for k in 2:1)", "column 5: 'max' of the empty range 2:1"},
      {"sum(w1, w2)", "write sum(w[k] for k in 1:d)"},
      {"abs(w[k] for k in 1:d)", "'for' needs sum, prod, min or max"},
      {"sum(w[k] for k = 1:d)", "expected 'in'"},
      {"sum(w[k] for 1 in 1:d)", "expected the name of an index"},
      {"sum(w[i] for i in 1:d for j in 1:d)", "a comprehension has one 'for'"},
      {"sum(k for k in 1:1e15)", "expands to more than 4000000 operations"},
      {"sum(sum(0 for j in 1:3999000) for i in 1:1000)", "expands to more than"}};
  for (const auto& test : cases) {
    const std::string message = get_indexed_error(test.first);
    CAPTURE(message);
    CHECK(message.contains(test.second));
  }
}

TEST_CASE("an index that varies is decided exactly") {
  std::vector<ExactVariable> meanings(7, describe_integers(1, 20));
  const auto evaluate_robustly = [&](const std::string& text) {
    const RobustFormula formula(parse_indexed(text), meanings);
    std::vector<Argument> arguments;
    for (const double& value : kIndexedArguments) arguments.emplace_back(&value, 1);
    double result = 0;
    formula.evaluate(arguments, {&result, 1});
    return std::pair(result, formula.find_invalid_index(kIndexedArguments).value_or(""));
  };
  CHECK(evaluate_robustly("w[t * 0.1 * 10]").first == 5);
  CHECK(evaluate_robustly("w[t + 1e17 - 1e17]").first == 5);
  CHECK(std::isnan(evaluate_robustly("w[t + 1e-30]").first));
  const auto [value, message] = evaluate_robustly("sum(0 * w[t + k] for k in 1:2)");
  CHECK(std::isnan(value));
  CHECK(message == "the index of w[t + k] (at k = 2) is 5; expected an integer from 1 to 4");
  CHECK(evaluate_robustly("t < 3 ? w[t + 2] : 1").second.empty());
}

TEST_CASE("long sums and argument lists expand without deep recursion") {
  constexpr std::size_t kSize = 30'000;
  const FormulaSymbols symbols = make_coordinate_symbols('w', kSize);
  const std::vector<double> ones(kSize, 1);
  CHECK(Formula("sum(k * w[k] for k in 1:d)", symbols).evaluate(ones) == kSize * (kSize + 1) / 2);
  std::string maximum = "max(0";
  for (std::size_t k = 1; k <= kSize; ++k) maximum += fmt::format(",w{}", k);
  CHECK(Formula(maximum + ")", symbols).evaluate(ones) == 1);
}

}  // namespace ftpl
