#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "bad_input.h"
#include "combinatorial/solution_set.h"
#include "io/config_node.h"
#include "model/load.h"
#include "model/losses/formula_losses.h"
#include "model/structure/summed_losses.h"

namespace ftpl {
namespace {

struct FormulaCase {
  std::string domain_keys;
  std::string formula;
  std::string loss_keys =
      "rounds = 4\nrandom = { c = 'uniform(-1, 1)', n = 'integer(-2, 2)', item = 'integer(1, 3)' }";
  std::filesystem::path directory{};

  Problem read(Route route) const {
    const std::string toml =
        fmt::format("[domain]\n{}\n[losses]\nformula = '{}'\n{}", domain_keys, formula, loss_keys);
    return read_problem(ConfigNode::parse(toml, "test", directory), {{}, {}, {}, route});
  }
};

// Checks that the cost of each point is `expected`, exactly and within the stated rounding error.
void check_cost_vector(const StructuredProblem& structure, const CostVector& costs,
                       const std::vector<Solution>& points,
                       const std::vector<ExactReal>& expected) {
  const CostLayout& layout = structure.losses->get_layout();
  std::vector<ExactReal> rounded;
  for (const double entry : costs.get_rounded()) rounded.emplace_back(entry);
  REQUIRE(costs.get_cost_error() < 1e-6);
  for (std::size_t i = 0; i < points.size(); ++i) {
    REQUIRE(compare_exactly(layout.compute_cost(costs.get_exact(), points[i]), expected[i]) == 0);
    const ExactReal error = layout.compute_cost<ExactReal>(rounded, points[i]) - expected[i];
    REQUIRE(compare_exactly(get_absolute(error), ExactReal(costs.get_cost_error())) != 1);
  }
}

// Checks list_entries, list_exact_entries and bound_rounding against each other and get_loss.
void check_round_entries(const SummedLosses& losses, std::size_t round) {
  const auto costs = losses.get_loss(round);
  const RoundingBound bound = losses.bound_rounding({round, 1});
  std::vector<CostEntry> entries;
  losses.list_entries(round, entries);
  std::vector<double> rounded(losses.get_layout().size());
  for (const auto& [index, value] : entries) rounded[index] = value;
  REQUIRE(std::ranges::equal(rounded, costs->get_rounded()));
  std::vector<ExactCostEntry> exact_entries;
  losses.list_exact_entries(round, rounded.size(), exact_entries);
  for (const auto& [index, value] : exact_entries) {
    REQUIRE(compare_exactly(value, costs->get_exact()[index]) == 0);
    REQUIRE(bound.range.contains(rounded[index]));
    const ExactReal error = get_absolute(value - ExactReal(rounded[index]));
    REQUIRE(compare_exactly(error, ExactReal(bound.error)) != 1);
  }
}

void check_routes_agree(const FormulaCase& test) {
  CAPTURE(test.domain_keys);
  CAPTURE(test.formula);
  const Problem listed = test.read(Route::kEnumerated);
  const Problem structured = test.read(Route::kStructured);
  REQUIRE(structured.is_structured());
  const StructuredProblem& structure = *structured.structure;
  const auto points =
      structure.solver->get_solutions().list_solutions(1000).value_or(std::vector<Solution>());
  REQUIRE(points.size() == listed.domain->size());
  std::map<std::vector<double>, std::size_t> indices;
  for (std::size_t i = 0; i < points.size(); ++i)
    indices[get_point_coordinates(*listed.domain, i)] = i;
  std::vector<ExactReal> totals(points.size());
  const std::size_t rounds = listed.losses->rounds();
  for (std::size_t round = 1; round <= rounds; ++round) {
    std::vector<ExactReal> expected;
    for (std::size_t i = 0; i < points.size(); ++i) {
      expected.push_back(listed.losses->evaluate_exactly(
          round, indices.at(structure.domain->get_point(points[i]))));
      totals[i] = totals[i] + expected.back();
    }
    check_cost_vector(structure, *structure.losses->get_loss(round), points, expected);
    check_round_entries(dynamic_cast<const SummedLosses&>(*structure.losses), round);
  }
  check_cost_vector(structure, *structure.losses->get_cumulative_loss(rounds + 1, nullptr), points,
                    totals);
}

// Generates rational formulas for d = 3, in which k stands for an index from 1 to 2.
class RandomFormulaSource {
 public:
  explicit RandomFormulaSource(std::uint64_t seed) : generator_(seed) {}

  // With `is_separable`, each term has one coordinate.
  std::string make_formula(bool is_separable) {
    is_separable_ = is_separable;
    return fmt::format("sum({} for k in 1:d-1)", make_sum(3));
  }

 private:
  std::string pick(const std::vector<std::string>& choices) {
    return choices[generator_() % choices.size()];
  }

  // Replaces each A by a call of `make_operand`, and each F by a factor without coordinates.
  std::string fill(const std::string& pattern, const std::function<std::string()>& make_operand) {
    std::string text;
    for (const char symbol : pattern) {
      if (symbol == 'A') {
        text += "(" + make_operand() + ")";
      } else if (symbol == 'F') {
        text += pick({"0.1", "3", "k", "t", "T", "d", "c", "c[k]", "c[k+1]", "n[k]", "n[item]",
                      "(0.1*t - 0.3)"});
      } else {
        text += symbol;
      }
    }
    return text;
  }

  std::string make_coordinate() {
    return pick({"w[k]", "w[k+1]", "w3", "w[item]", "w[1 + (t + k) % d]"});
  }

  std::string make_term(int depth, const std::string& coordinate) {
    if (depth == 0) return is_separable_ ? coordinate : make_coordinate();
    return fill(
        pick({"A", "A * A", "(A - F)^2", "abs(A + F)", "max(A, A, F)", "A + 0.2 <= 0.3 ? A : F",
              "floor(10 * A)", "1 / (2 * floor(A) - 1)", "A != 0 ? 1 / (0.1 + A^2) : F"}),
        [&] { return make_term(depth - 1, coordinate); });
  }

  std::string make_sum(int depth) {
    if (depth == 0) return make_term(static_cast<int>(generator_() % 3), make_coordinate());
    return fill(pick({"A", "A + A", "A - A", "-A + F", "F * A", "A * F", "A / (t + 2)",
                      "F > 0 ? A : A", "0.1 * t == 0.3 ? 0 : A", "sum(j * A for j in k:2)"}),
                [&] { return make_sum(depth - 1); });
  }

  std::mt19937_64 generator_;
  bool is_separable_ = false;
};

constexpr const char* kMixedGrid =
    "lower = [-0.1, 0, 0.3]\nupper = [0.3, 1, 0.7]\nsize = [3, 3, 2]";

TEST_CASE("the cost of each point is its enumerated loss, for random formulas") {
  RandomFormulaSource source(15);
  for (int trial = 0; trial < 12; ++trial) {
    check_routes_agree({kMixedGrid, source.make_formula(false)});
    check_routes_agree(
        {"lower = [0.1, 2, -1]\nupper = [0.1, 3, 1]\nsize = 2", source.make_formula(false)});
    check_routes_agree({"simplex = 3\nchoose = 2", source.make_formula(true)});
    check_routes_agree({"simplex = 3\nresolution = 3", source.make_formula(true)});
  }
}

TEST_CASE("the routes agree on irrational, singular and guarded terms") {
  for (const char* formula :
       {"sum(sin(c[k] + w[k]) * pi + exp(w[k] * w[1]) for k in 1:d)",
        "sum(c[k] * (w[k] > 0 ? w[k] * log(w[k]) : 0) for k in 1:d)",
        "sum(w[k] / c[k] for k in 1:d)", "sum(1 / (w[k] - c[k]) for k in 1:d)",
        "t > 1 ? w[t - 1] + w[t - 1]^2 * c[t - 1] : 7", "w[item * 0.1 * 10] * w[1 + abs(n[item])]",
        "0.5"}) {
    check_routes_agree({kMixedGrid, formula});
  }
}

TEST_CASE("Rosenbrock's loss has its directly computed value, and invariant factors come last") {
  const FormulaCase test{"dimension = 40\nlower = -1\nupper = 1\nsize = 7",
                         "sum((w[k+1] - w[k]^2)^2 + (t / 10 - w[k])^2 for k in 1:d-1)"};
  const Problem problem = test.read(Route::kAutomatic);
  const auto& losses = dynamic_cast<const SummedLosses&>(*problem.structure->losses);
  CHECK(losses.get_first_invariant_index() == 41 + 39 * 7);
  CHECK(losses.get_layout().size() == 41 + 39 * 7 + 39 * 49);
  Solution levels;
  std::vector<Rational> point;
  for (int k = 0; k < 40; ++k) {
    levels.push_back(k * k % 7);
    point.emplace_back(k * k % 7 - 3, 3);
  }
  Rational expected;
  for (int t = 1; t <= 4; ++t) {
    for (std::size_t k = 0; k < 39; ++k) {
      const Rational valley = point[k + 1] - point[k] * point[k];
      const Rational offset = Rational(t, 10) - point[k];
      expected += valley * valley + offset * offset;
    }
  }
  check_cost_vector(*problem.structure, *losses.get_cumulative_loss(5, nullptr), {levels},
                    {expected});
}

TEST_CASE("a data column indexes the coordinates, and a round lists only its own entry") {
  const ScratchDirectory directory;
  directory.write("requests.csv", "item,price,bad\n7,0.1,1\n5000,0.2,2.5\n");
  FormulaCase test{"simplex = 5000\nchoose = 10", "-price * w[item]", "data = 'requests.csv'",
                   directory.path()};
  std::vector<CostEntry> entries;
  test.read(Route::kAutomatic).structure->losses->list_entries(2, entries);
  REQUIRE(entries.size() == 1);
  CHECK(entries[0].index == 4999);
  CHECK(entries[0].value == -0.2);

  test.domain_keys = "simplex = 7\nchoose = 2";
  std::vector<double> values(21);
  for (const auto& bad :
       {std::pair("w[item]",
                  "in round 2, the index of w[item] is 5000; expected an integer from 1 to 7"),
        std::pair("0 * w[bad]^2", "in round 2, the index of w[bad] is 2.5")}) {
    test.formula = bad.first;
    check_input_error([&] { test.read(Route::kStructured).structure->losses->get_loss(2); },
                      bad.second);
    check_input_error([&] { test.read(Route::kEnumerated).losses->evaluate(2, 0, values); },
                      bad.second);
  }
}

TEST_CASE("an indexed random variable is the same in every dimension, and independent") {
  const auto read_slopes = [](std::size_t dimension, std::size_t round) {
    const FormulaCase test{fmt::format("simplex = {}", dimension), "sum(c[k] * w[k] for k in 1:d)"};
    const auto costs = test.read(Route::kStructured).structure->losses->get_loss(round);
    return std::vector(costs->get_rounded().begin(), costs->get_rounded().end() - 1);
  };
  constexpr std::size_t kCount = 4000;
  const std::vector<double> first = read_slopes(kCount, 1);
  const std::vector<double> second = read_slopes(kCount, 2);
  CHECK(read_slopes(3, 2) == std::vector(second.begin(), second.begin() + 3));
  // Each sum has a standard deviation below 37, so the false-alarm rate is below 1e-6.
  double sum = 0;
  double round_product = 0;
  double index_product = 0;
  for (std::size_t k = 1; k < kCount; ++k) {
    sum += first[k];
    round_product += first[k] * second[k];
    index_product += first[k] * first[k - 1];
  }
  for (const double statistic : {sum, round_product, index_product})
    CHECK(std::abs(statistic) < 200);
}

TEST_CASE("a mask and an adaptive loss take indices and sums") {
  const FormulaCase test{
      "dimension = 3\nlower = 0\nupper = 0.2\nsize = 3\nwhere = 'sum(w[k] for k in 1:d) <= 0.3'",
      "sum(k * prev[k] for k in 1:d) + prev[t]"};
  const Problem problem = test.read(Route::kAutomatic);
  CHECK(problem.domain->size() == 1 + 3 + 6 + 7);  // with sums of 0, 0.1, 0.2 and 0.3
  const auto& losses = dynamic_cast<const FormulaLosses&>(*problem.losses);
  CHECK(losses.evaluate_adaptive_exactly(3, std::vector{0.1, 0.0, 0.2}, 0).to_rational() ==
        Rational(9, 10));
}

TEST_CASE("a user's variable hides d") {
  const FormulaCase test{"simplex = 3", "d * w1", "rounds = 1\nrandom = { d = 'integer(8, 8)' }"};
  CHECK(test.read(Route::kStructured).structure->losses->get_loss(1)->get_rounded()[0] == 8);
}

TEST_CASE("a refused loss quotes the term that prevents it") {
  const auto check_refusal = [](const FormulaCase& test, const std::string& message) {
    check_input_error([&] { test.read(Route::kAutomatic); }, message);
  };
  check_refusal(
      {"simplex = 500\nchoose = 20", "sum(c[k] * w[k] + (k > 6 ? w[k] * w[k-1] : 0) for k in 1:d)"},
      "the term w[k] * w[k-1] (at k = 7)");
  const std::string grid = "dimension = 50\nlower = 0\nupper = 1\nsize = 5";
  check_refusal({grid, "w1 + sum(w[k] for k in 1:d)^2"},
                "the term sum(w[k] for k in 1:d)^2 depends on 50 coordinates");
  check_refusal({grid, "sum(abs(w[k] - prev[k]) for k in 2:d)"}, "depends on prev2");
}

TEST_CASE("a term must be finite only at the levels that the domain's points take") {
  FormulaCase test{"knapsack = [1, 9, 2]\ncapacity = 3", "w1 + 1 / (1 - w2)"};
  check_routes_agree(test);
  test.formula = "sum(1 / (1 - w[k]) for k in 2:d)";
  check_input_error([&] { test.read(Route::kStructured).structure->losses->get_loss(1); },
                    "the term 1 / (1 - w[k]) (at k = 3) is infinite in round 1 where w3 = 1");
}

}  // namespace
}  // namespace ftpl
