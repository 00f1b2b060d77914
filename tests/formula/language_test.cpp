#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <random>
#include <utility>

#include "base/error.h"
#include "formula/formula.h"

namespace ftpl {
namespace {

const std::vector<std::string> kNames{"w1", "eta", "größe"};

double evaluate_with_defaults(const std::string& text) {
  return Formula(text, kNames).evaluate(std::vector{2.0, 0.5, 7.0});
}

std::string get_error_message(const std::string& text) {
  try {
    evaluate_with_defaults(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string repeat_text(const std::string& token, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += token;
  return text;
}

}  // namespace

TEST_CASE("the parser handles precedence, alternative spellings and functions") {
  // clang-format off
  const std::pair<std::string, double> cases[] = {
      {"-3^2", -9}, {"2^3^2", 512}, {"2**3", 8}, {"2^-1", 0.5}, {"-2^-2", -0.25}, {"2*3**2", 18},
      {"(-2)^3", -8}, {"3^4", 81}, {"2^2^0", 2}, {"2^(4)", 16}, {"4^2.5", 32},
      {"8/4/2", 1}, {"8-4-2", 2}, {"1/2*4", 2}, {"2--3", 5}, {"+2*-3", -6}, {"1e16+1-1e16", 0},
      {".5 + 5. + 1E1 + 010 + 25e-2", 25.75}, {"0e999999999999999999999", 0},
      {"1+1 == 2", 1}, {"2 < 2", 0}, {"2 <= 2", 1}, {"3 > 2", 1}, {"2 >= 3", 0}, {"2 != 3", 1},
      {"1 || 0 && 0", 1}, {"2 && 3", 1}, {"0 || 5", 1}, {"!0 + !7", 1}, {"(3 > 2) > 1", 0},
      {"1 ? 2 : 0 ? 3 : 4", 2}, {"0 ? 2 : 0 ? 3 : 4", 4}, {"1 ? 0 ? 2 : 3 : 4", 3},
      {"w1 > 1 ? 10 : 20 + 1", 10}, {" w1\t*\r\n größe ", 14}, {"2\u00A0× 3 − 1 ≤ 5", 1},
      {"cos(pi) + cos(π)", -2}, {"min(3, 1, 2) + max (4, 6, 5, 0) + max(1)", 8},
      {"mod(-1, 3)", 2}, {"mod(1, -3)", -2}, {"round(2.5) - round(-0.5)", 4}, {"sign(-3) + sign(0)", -1},
      {"floor(-1.5) * ceil(1.5) * trunc(-1.5)", 4}, {"relu(-1) + relu(3)", 3}, {"sigmoid(0)", 0.5},
      {"sigmoid(-1000)", 0}, {"clip(5, 0, 1) + clamp(-5, -2, 1)", -1}, {"hypot(3, 4)", 5},
      {"log2(8) + log10(100) + pow(2, 5)", 37}, {"ln(7) == log(7)", 1}};
  // clang-format on
  for (const auto& test : cases) {
    CAPTURE(test.first);
    CHECK(evaluate_with_defaults(test.first) == test.second);
  }
  CHECK(evaluate_with_defaults("log(100)") == doctest::Approx(4.605170185988092).epsilon(1e-15));
}

TEST_CASE("a syntax error names the column and the cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"0,5*w1", "column 2: expected an operator or the end, found \",\": a comma"},
      {"exp(0,5)", "column 1: 'exp' takes 1 argument, not 2 (a comma"},
      {"w1 = 1", "write '==' to compare"},
      {"0 < w1 < 1", "column 8: comparisons do not chain"},
      {"1 == 1 != 0", "comparisons do not chain"},
      {"2 w1", "write '*' to multiply"},
      {"2e", "write '*' to multiply"},
      {"w1(2)", "'w1' is not a function"},
      {"sin w1", "'sin' is a function"},
      {"größe + eat", "column 9: unknown name 'eat' (did you mean 'eta'?)"},
      {"1 +\n sqr(2)", "line 2, column 2: unknown function 'sqr' (did you mean 'sqrt'?)"},
      {"", "column 1: expected a number, a name or '(', but the formula ends"},
      {"(1 + 2", "column 7: expected an operator or ')'"},
      {"1 + 2)", "column 6"},
      {"max()", "column 5: expected a number"},
      {"clip(1, 2)", "takes 3 arguments, not 2"},
      {"1 ? 2", "expected an operator or ':'"},
      {"w1 & 1", "'&&'"},
      {"e^w1", "exp(x)"},
      {"1e999", "range of doubles"},
      {"1e-999", "range of doubles"},
      {"1.2.3", "column 4"},
      {"nan", "unknown name"},
      {"1 + \xFF", "found \"\\xff\""}};
  for (const auto& test : cases) {
    const std::string message = get_error_message(test.first);
    CAPTURE(message);
    CHECK(message.contains(test.second));
  }
}

TEST_CASE("long formulas parse, and those above the limits give a short error") {
  std::vector<std::string> names;
  std::vector<double> values;
  std::string sum = "0";
  for (int k = 1; k <= 5000; ++k) {
    names.push_back(fmt::format("w{}", k));
    values.push_back(k);
    sum += fmt::format(" + 2*w{}", k);
  }
  CHECK(Formula(sum, names).evaluate(values) == 5000 * 5001);
  CHECK(evaluate_with_defaults(repeat_text("abs(", 200) + "1" + repeat_text(")", 200)) == 1);
  for (const char* opening : {"(", "-", "!", "+", "2^", "abs(", "1?", "1?1:"}) {
    const std::string message = get_error_message(repeat_text(opening, 100000) + "1");
    CHECK(message.ends_with("nested more than 200 levels deep"));
    CHECK(message.size() < 200);
  }
  CHECK(get_error_message(repeat_text("1+", 500000) + "1").ends_with("expected at most 1000000"));
}

TEST_CASE("a formula reports its used variables and the sides of its comparison") {
  const Formula claim("( (w1 < 3) + 1 >= 2 * (eta != 1) )", kNames);
  CHECK(claim.uses(1));
  CHECK_FALSE(claim.uses(2));
  const Comparison sides = claim.comparison().value();
  CHECK(sides.left.text() == "(w1 < 3) + 1");
  CHECK(sides.right.text() == "2 * (eta != 1)");
  CHECK(sides.relation == Relation::kGreaterEqual);
  CHECK_FALSE(sides.left.uses(1));
  for (const char* text :
       {"w1", "(w1 < 1) * 2", "w1 < 1 && eta < 1", "1 ? 1 : w1 < 1", "!(w1 < 1)"}) {
    CHECK_FALSE(Formula(text, kNames).comparison());
  }
}

TEST_CASE("random text gives an error with a column, or the same value in parentheses") {
  const std::vector<std::string> tokens{"w1",
                                        "eta",
                                        "1",
                                        "2",
                                        "0.5",
                                        "1e3",
                                        "pi",
                                        "+",
                                        "-",
                                        "*",
                                        "/",
                                        "^",
                                        "(",
                                        ")",
                                        "<",
                                        "==",
                                        "&&",
                                        "||",
                                        "?",
                                        ":",
                                        "!",
                                        ",",
                                        " ",
                                        "max(",
                                        "sum(",
                                        " for k in ",
                                        "k",
                                        "w[",
                                        "]",
                                        "%",
                                        "sin(",
                                        ".",
                                        "e",
                                        "=",
                                        "≤",
                                        "\xE2",
                                        std::string(1, '\0')};
  std::mt19937_64 generator(3);
  int accepted = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text;
    for (auto count = 1 + generator() % 7; count > 0; --count)
      text += tokens[generator() % tokens.size()];
    CAPTURE(text);
    const std::string message = get_error_message(text);
    if (message != "accepted") {
      REQUIRE(message.contains(", column "));
      continue;
    }
    ++accepted;
    const double value = evaluate_with_defaults(text);
    const double parenthesized = evaluate_with_defaults("1 * (" + text + ")");
    REQUIRE((value == parenthesized || (std::isnan(value) && std::isnan(parenthesized))));
  }
  CHECK(accepted > 500);
}

}  // namespace ftpl
