#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "formula/formula.h"
#include "formula/functions.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

Formula make_xyz_formula(const std::string& text) { return {text, {"x", "y", "z"}}; }

// One formula for each row of the function table, and for each construct derived from them.
std::vector<std::string> list_operations() {
  std::vector<std::string> texts{
      "-x",         "!x",         "x^2",        "x^3",           "x^4",       "x^5",    "x^-2",
      "x^-3",       "relu(x)",    "sigmoid(x)", "clip(x, y, z)", "x ? y : z", "x && y", "x || y",
      "1 - exp(x)", "exp(x) - 1", "log(1 + x)", "log(x + 1)",    "log(1 - x)"};
  for (const formula::Function& function : formula::get_functions()) {
    if (function.name.find_first_of("+-*/^!<>=") == std::string_view::npos) {
      texts.push_back(fmt::format("{}({})", function.name, function.arity == 1 ? "x" : "x, y"));
    } else if (function.arity == 2) {
      texts.push_back(fmt::format("x {} y", function.name));
    }
  }
  return texts;
}

double draw_edge_value(std::mt19937_64& generator) {
  const double special[] = {0.0, -0.0, 1, -1, 2, HUGE_VAL, -HUGE_VAL, NAN, 1e-310, 1e300};
  if (generator() % 3 == 0) return special[generator() % std::size(special)];
  return std::uniform_real_distribution<double>(-3, 3)(generator);
}

// Bit k of `scalar_mask` makes variable k a single, broadcast value.
bool arrays_match_scalars(const Formula& formula, std::size_t size, unsigned scalar_mask,
                          std::mt19937_64& generator) {
  std::vector<std::vector<double>> columns(3);
  for (unsigned k = 0; k < 3; ++k) {
    columns[k].resize((scalar_mask >> k & 1U) != 0 ? 1 : size);
    std::ranges::generate(columns[k], [&] { return draw_edge_value(generator); });
  }
  std::vector<double> result(size);
  formula.evaluate(std::vector<Argument>(columns.begin(), columns.end()), result);
  for (std::size_t i = 0; i < size; ++i) {
    const auto at = [&](int k) { return columns[k][i % columns[k].size()]; };
    if (!is_same_double(result[i], formula.evaluate(std::array{at(0), at(1), at(2)}))) return false;
  }
  return true;
}

}  // namespace

TEST_CASE("array and scalar evaluation are bit-identical on every SIMD target") {
  std::vector<std::string> texts = list_operations();
  texts.insert(texts.end(), {"x", "3", "(max(x*y + z*x, 0) - y)^2", "x*y + z",
                             "(x+y)*(y+z) - clip(x*z, y-1, (z+x)/(x-y))",
                             "sin(x*z) > 0 || y+z < 1 ? exp(y*y) - x*x : sigmoid(z+1) * (x+2)"});
  for_each_simd_target([&] {
    std::mt19937_64 generator(4);
    for (const std::string& text : texts) {
      CAPTURE(text);
      const Formula formula = make_xyz_formula(text);
      for (unsigned scalar_mask = 0; scalar_mask < 8; ++scalar_mask) {
        for (const std::size_t size : {0, 1, 2, 5, 67})
          CHECK(arrays_match_scalars(formula, size, scalar_mask, generator));
      }
      CHECK(arrays_match_scalars(formula, 1025, 2, generator));
    }
  });
}

TEST_CASE("the result may alias an argument") {
  std::vector<double> values(1001, 3);
  Formula("x * x - x", {"x"}).evaluate(std::array{Argument(values)}, values);
  CHECK(values == std::vector<double>(1001, 6));
}

TEST_CASE("NaN propagates except from an untaken branch") {
  for (const std::string& text : list_operations()) {
    CAPTURE(text);
    const Formula formula = make_xyz_formula(text);
    const bool branches = text.find_first_of("?&|") != std::string::npos;
    for (std::size_t k = 0; k < (branches ? 1 : 3); ++k) {
      for (const double other : {0.0, 1.0, -1.0, HUGE_VAL}) {
        std::array arguments{other, other, other};
        arguments.at(k) = NAN;
        if (formula.uses(k)) CHECK(std::isnan(formula.evaluate(arguments)));
      }
    }
  }
  const std::array arguments{-1.0, 0.0, 0.0};
  CHECK(make_xyz_formula("x > 0 ? log(x) : 7").evaluate(arguments) == 7);
  CHECK(make_xyz_formula("x > 0 && log(x) < 1").evaluate(arguments) == 0);
  CHECK(make_xyz_formula("x < 0 || log(x) < 1").evaluate(arguments) == 1);
  CHECK(std::isnan(make_xyz_formula("x < 0 && log(x) < 1").evaluate(arguments)));
}

TEST_CASE("an enclosure contains the values at points of its argument intervals") {
  std::mt19937_64 generator(5);
  const auto draw_quarters = [&](unsigned count) {
    return static_cast<double>(generator() % count) / 4;
  };
  for (const std::string& text : list_operations()) {
    CAPTURE(text);
    const Formula formula = make_xyz_formula(text);
    int bounded_count = 0;
    for (int trial = 0; trial < 400; ++trial) {
      std::array<Interval, 3> box;
      for (Interval& side : box) {
        side.lower = draw_quarters(33) - 4;
        side.upper = side.lower + draw_quarters(trial % 2 == 0 ? 2 : 24);
      }
      const Interval enclosure = formula.enclose(box);
      if (std::isinf(enclosure.width())) continue;
      ++bounded_count;
      for (int draw = 0; draw < 10; ++draw) {
        const auto draw_inside = [&](int k) {
          return box.at(k).lower + box.at(k).width() * draw_quarters(5);
        };
        const double value =
            formula.evaluate(std::array{draw_inside(0), draw_inside(1), draw_inside(2)});
        const double rounding = 1e-15 * std::max(1.0, std::abs(value));
        REQUIRE(Interval{enclosure.lower - rounding, enclosure.upper + rounding}.contains(value));
      }
    }
    CHECK(bounded_count > 20);
  }
}

TEST_CASE("every gradient agrees with central differences") {
  for (const std::string& text : list_operations()) {
    CAPTURE(text);
    const Formula formula = make_xyz_formula(text);
    int defined_count = 0;
    for (const auto& point : {std::array{0.3, 0.7, 0.9}, {1.7, 0.6, 2.1}, {-0.4, 1.3, 0.2}}) {
      std::array<double, 3> gradient{};
      if (std::isnan(formula.gradient(point, gradient))) continue;
      ++defined_count;
      for (std::size_t k = 0; k < 3; ++k) {
        const auto evaluate_shifted = [&](double step) {
          auto moved = point;
          moved.at(k) += step;
          return formula.evaluate(moved);
        };
        CHECK(gradient.at(k) ==
              doctest::Approx((evaluate_shifted(1e-6) - evaluate_shifted(-1e-6)) / 2e-6)
                  .epsilon(1e-7));
      }
    }
    CHECK(defined_count > 0);
  }
}

TEST_CASE("gradients match closed forms, including at nondifferentiable points") {
  using Pair = std::array<double, 2>;
  const std::pair<std::string, Pair> cases[] = {{"(max(2*x + 3*y, 0) - z)^2", {12, 18}},
                                                {"x*x*y + x/y + z", {4.5, 0.75}},
                                                {"abs(x - 1)", {0, 0}},
                                                {"max(2*x, y)", {1, 0.5}},
                                                {"sqrt((x-1)^2 + (y-2)^2)", {0, 0}},
                                                {"hypot(x-1, y-2)", {0, 0}},
                                                {"x > 0 ? 3*y : log(-x)", {0, 3}},
                                                {"(-x)^z", {-5, 0}},
                                                {"sigmoid(-1000*x)", {0, 0}}};
  for (const auto& test : cases) {
    CAPTURE(test.first);
    const Formula formula = make_xyz_formula(test.first);
    const std::array point{1.0, 2.0, 5.0};
    Pair gradient{9, 9};
    CHECK(formula.gradient(point, gradient) == formula.evaluate(point));
    CHECK(gradient == test.second);
  }
}

}  // namespace ftpl
