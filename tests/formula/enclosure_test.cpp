#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "formula/formula.h"

namespace ftpl {
namespace {

Interval enclose_text(const std::string& text, Interval x = {}) {
  return Formula(text, {"x"}).enclose(std::array{x});
}

}  // namespace

TEST_CASE("enclosures contain the real value, and are a few ulp wide") {
  // From mpmath, at 60 digits.
  const std::pair<std::string, long double> cases[] = {
      {"0.1", 0.1L},
      {"pi", 3.141592653589793238462643L},
      {"1/3", 0.3333333333333333333333333L},
      {"sqrt(2)", 1.414213562373095048801689L},
      {"cbrt(5)", 1.709975946676696989353109L},
      {"exp(1)", 2.718281828459045235360287L},
      {"exp(-700)", 9.859676543759770856705373e-305L},
      {"log(3)", 1.098612288668109691395245L},
      {"log2(3)", 1.584962500721156181453739L},
      {"log10(3)", 0.4771212547196624372950279L},
      {"expm1(1e-9)", 1.000000000500000000166667e-9L},
      {"log1p(1e-9)", 9.999999995000000003333333e-10L},
      {"1 - exp(-1e-20)", 9.99999999999999999995e-21L},
      {"exp(1e-20) - 1", 1.000000000000000000005e-20L},
      {"log(1 + 1e-20)", 9.99999999999999999995e-21L},
      {"log(1 - 1e-20)", -1.000000000000000000005e-20L},
      {"sin(1)", 0.8414709848078965066525023L},
      {"sin(1e22)", -0.8522008497671888017727059L},
      {"cos(2)", -0.4161468365471423869975682L},
      {"tan(1.5)", 14.10141994717171938764608L},
      {"asin(0.5)", 0.5235987755982988730771072L},
      {"acos(0.5)", 1.047197551196597746154214L},
      {"atan(2)", 1.107148717794090503017065L},
      {"atan2(1, -2)", 2.677945044588987122248387L},
      {"sinh(1)", 1.175201193643801456882382L},
      {"cosh(-2)", 3.762195691083631459562213L},
      {"tanh(0.5)", 0.4621171572600097585023185L},
      {"asinh(2)", 1.443635475178810342493277L},
      {"acosh(2)", 1.316957896924816708625046L},
      {"atanh(0.5)", 0.5493061443340548456976226L},
      {"erf(1)", 0.8427007929497148693412206L},
      {"erfc(5)", 1.537459794428034850188343e-12L},
      {"hypot(1, 2)", 2.236067977499789696409174L},
      {"2^0.1", 1.071773462536293164213006L},
      {"3^1.5", 5.196152422706631880582339L},
      {"(-3)^-41", -2.741754446656653027094019e-20L},
      {"1.0009765625^1000", 2.654047871015733003720821L},
  };
  for (const auto& test : cases) {
    CAPTURE(test.first);
    const Interval enclosure = enclose_text(test.first);
    CHECK(enclosure.lower <= test.second);
    CHECK(test.second <= enclosure.upper);
    CHECK(enclosure.width() > 0);
    CHECK(enclosure.width() <
          200 * std::numeric_limits<long double>::epsilon() * std::abs(test.second) +
              1e-15 * std::abs(test.second));
  }
}

TEST_CASE("representable results have point enclosures") {
  const std::pair<std::string, double> cases[] = {{"0.375 * 8e0 / 1.5", 2},
                                                  {"0012.500e-1", 1.25},
                                                  {"exp(0) + cos(0) + log(1) + sin(0)", 2},
                                                  {"1 - exp(-x)", 0},
                                                  {"4^1.5 + 2^-2 + sqrt(9) + (-2)^5", -20.75},
                                                  {"0^0 + 0^0.1 + 1^pi", 2},
                                                  {"ceil(log2(1024)) + log10(1000)", 13},
                                                  {"mod(7, 3) + hypot(3, 4)", 6},
                                                  {"x == 0 ? 1 : 1 / x", 1},
                                                  {"x != 0 && 1 / x > 0", 0}};
  for (const auto& test : cases) {
    CAPTURE(test.first);
    CHECK(enclose_text(test.first) == Interval::point(test.second));
  }
}

TEST_CASE("enclosures over an interval include interior extrema") {
  CHECK(enclose_text("x^2", {-1, 2}) == Interval{0, 4});
  CHECK(enclose_text("sin(x)", {0, 2}) == Interval{0, 1});
  CHECK(enclose_text("cos(x)", {0, 4}) == Interval{-1, 1});
  CHECK(enclose_text("sin(pi)").contains(0));
  CHECK(enclose_text("exp(x)", {-HUGE_VAL, 0}) == Interval{0, 1});
  CHECK(enclose_text("exp(-20000)") == Interval{0, std::numeric_limits<double>::denorm_min()});
  CHECK(enclose_text("exp(20000)") == Interval{std::numeric_limits<double>::max(), HUGE_VAL});
  CHECK(enclose_text("x < 1 ? 5 : 3", {0, 2}) == Interval{3, 5});
}

TEST_CASE("a comparison encloses to true, false or [0, 1]") {
  CHECK(enclose_text("x <= 2", {1, 2}) == Interval{1, 1});
  CHECK(enclose_text("x > 2", {1, 2}) == Interval{0, 0});
  CHECK(enclose_text("x < 2", {1, 2}) == Interval{0, 1});
  CHECK(enclose_text("x == x", {1, 2}) == Interval{0, 1});
  CHECK(enclose_text("0.1 + 0.2 > 0.3") == Interval{0, 1});
  CHECK(enclose_text("x < 0.1", Interval::point(0.1)) == Interval{0, 0});
  CHECK(enclose_text("x > 0.1", Interval::point(0.1)) != Interval{0, 0});
}

TEST_CASE("a possibly undefined subexpression makes the whole enclosure indeterminate") {
  for (const std::string text :
       {"1 / x", "log(x)", "sqrt(x - 0.5)", "x^-1", "(x - 1)^0.5", "tan(2 * x)", "asin(2 * x)",
        "mod(1, x)", "atanh(x)", "log(1 - x)", "x < 0.5 ? log(x) : 0"}) {
    CAPTURE(text);
    CHECK(enclose_text("0 * min(sin(" + text + "), -5)", {0, 1}) == Interval{-HUGE_VAL, HUGE_VAL});
    CHECK(enclose_text("abs(" + text + ") >= 0", {0, 1}) == Interval{0, 1});
  }
  CHECK(enclose_text("abs(x) >= 0", {NAN, NAN}) == Interval{0, 1});
}

}  // namespace ftpl
