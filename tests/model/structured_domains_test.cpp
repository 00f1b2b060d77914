#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "bad_input.h"
#include "io/config_node.h"
#include "model/domain/exact_coordinates.h"
#include "model/domain_definition.h"
#include "model/load.h"
#include "model/section_readers.h"
#include "model/structure/enumeration.h"
#include "model/structure/structured_problem.h"

namespace ftpl {
namespace {

Problem read_routed_problem(const std::string& domain_keys, const std::string& loss_keys,
                            Route route = Route::kAutomatic) {
  const std::string toml = "[domain]\n" + domain_keys + "\n[losses]\n" + loss_keys;
  return read_problem(ConfigNode::parse(toml, "test", {}), {{}, {}, {}, route});
}

std::string make_constant_linear_key(std::size_t dimension) {
  return fmt::format("linear = [[{}]]", fmt::join(std::vector(dimension, 1), ","));
}

Domain list_test_points(const std::string& domain_keys) {
  return *read_routed_problem(domain_keys, "formula = '0'\nrounds = 1").domain;
}

TEST_CASE("each combinatorial domain lists its points in increasing lexicographic order") {
  const std::vector<std::pair<std::string, std::vector<std::vector<double>>>> cases{
      {"simplex = 2\nresolution = 2", {{0, 1}, {0.5, 0.5}, {1, 0}}},
      {"knapsack = [2, 1, 2]\ncapacity = 3",
       {{0, 0, 0}, {0, 0, 1}, {0, 1, 0}, {0, 1, 1}, {1, 0, 0}, {1, 1, 0}}},
      {"assignment = 2", {{0, 1, 1, 0}, {1, 0, 0, 1}}},
      {"ranking = 3", {{1, 2, 3}, {1, 3, 2}, {2, 1, 3}, {2, 3, 1}, {3, 1, 2}, {3, 2, 1}}},
      {"paths = [['s', 1], ['1', 't'], ['s', 't']]\nsource = 's'\ntarget = 't'",
       {{0, 0, 1}, {1, 1, 0}}},
      {"spanning_trees = [[0, 1], [1, 2], [0, 2]]", {{0, 1, 1}, {1, 0, 1}, {1, 1, 0}}},
  };
  for (const auto& [keys, expected] : cases) {
    CAPTURE(keys);
    const Domain domain = list_test_points(keys);
    REQUIRE(domain.size() == expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i)
      CHECK(get_point_coordinates(domain, i) == expected[i]);
  }
  CHECK(get_exact_coordinate(list_test_points("simplex = 2\nresolution = 3"), 1, 0).to_rational() ==
        Rational(1, 3));
}

TEST_CASE("the point count of a domain is known up to the requested count") {
  // Cayley's formula gives 5^3 trees. The knapsack holds 1 + 6 + 15 + 20 subsets of at most 3
  // items.
  for (const auto& [keys, count] : std::vector<std::pair<std::string, double>>{
           {"spanning_trees = [[0,1], [0,2], [0,3], [0,4], [1,2], [1,3], [1,4], [2,3], [2,4], "
            "[3,4]]",
            125},
           {"spanning_trees = [[0, 1], [0, 1], [1, 2], [2, 1], [2, 1]]", 6},
           {"knapsack = [2, 2, 2, 2, 2, 2]\ncapacity = 7", 42},
           {"knapsack = [0, 1, 2]\ncapacity = 3", 8}}) {
    std::vector<TableSummary> tables;
    CHECK(read_domain_definition(ConfigNode::parse(keys, "test", {}), {}, tables)
              .count_points(count) == count);
  }
}

TEST_CASE("a bad setting of a combinatorial domain is named") {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"knapsack = [1, 2.5]\ncapacity = 3", "item 2 has the weight 2.5"},
           {"knapsack = [1, -2]\ncapacity = 3", "item 2 has the weight -2"},
           {"knapsack = [1, 2]", "capacity"},
           {"ranking = 3\ncapacity = 3", "this key needs knapsack"},
           {"ranking = 3\nassignment = 3", "does not go with ranking"},
           {"ranking = 3\nsize = 3", "does not go with ranking"},
           {"ranking = 3\ndimension = 4", "3, the points' number of coordinates"},
           {"assignment = 317", "from 1 to 316"},
           {"simplex = 3\nchoose = 2\nresolution = 2", "does not go with resolution"},
           {"paths = [[0, 1], [1]]\nsource = 0\ntarget = 1", "edge 2 as [from, to]"},
           {"paths = [[0, 1.5]]\nsource = 0\ntarget = 1", "found 1.5"},
           {"paths = [[0, 1]]\nsource = 0\ntarget = 2", "no edge has the node \"2\""},
           {"paths = [[0, 1]]\nsource = 0\ntarget = 0", "a node other than the source"},
           {"spanning_trees = []", "expected 1 to 100000 edges"},
       }) {
    check_input_error([&] { list_test_points(keys); }, message);
  }
}

TEST_CASE("large problems are structured, and are enumerated on demand if their points fit") {
  CHECK(!read_routed_problem("simplex = 16\nchoose = 8", make_constant_linear_key(16))
             .is_structured());
  CHECK(read_routed_problem("simplex = 30\nchoose = 3", make_constant_linear_key(30))
            .is_structured());
  CHECK(!read_routed_problem("dimension = 2\nlower = 0\nupper = 1\nsize = 801",
                             make_constant_linear_key(2))
             .is_structured());
  Problem problem = read_routed_problem("simplex = 1100", make_constant_linear_key(1100));
  REQUIRE(problem.is_structured());
  require_enumeration(problem, "the test");
  CHECK(problem.domain->size() == 1100);
  CHECK(problem.losses->rounds() == 1);

  const std::string large = "simplex = 1000\nchoose = 10";
  problem = read_routed_problem(large, make_constant_linear_key(1000), Route::kEnumerated);
  CHECK(!try_enumeration(problem));
  check_input_error([&] { require_enumeration(problem, "the test"); },
                    "the test needs a list of the points");
  check_input_error([&] { read_routed_problem(large, "table = [[1, 2]]"); },
                    "because the losses are `table`");
}

TEST_CASE("the dimension override applies to grids only") {
  const auto parse = [](const std::string& keys) {
    return parse_problem("[domain]\n" + keys + "\n[losses]\nformula = 'w1'\nrounds = 1", {},
                         {{}, {}, 3});
  };
  CHECK(parse("dimension = 1\nlower = 0\nupper = 1\nsize = 2").domain->size() == 8);
  check_input_error([&] { parse("lower = [0, 0]\nupper = 1\nsize = 2"); }, "each of the 3");
  check_input_error([&] { parse("simplex = 2"); }, "no dimension to set");
}

TEST_CASE("the digest of a structure covers its domain and its losses") {
  const auto digest = [](const char* domain_keys, const char* loss_keys) {
    return compute_structure_digest(
        *read_routed_problem(domain_keys, loss_keys, Route::kStructured).structure);
  };
  const char* losses = "linear = [[1, 2, 3], [4, 5, 6]]";
  CHECK(digest("simplex = 3", losses) == digest("simplex = 3", losses));
  CHECK(digest("simplex = 3", losses) != digest("simplex = 3\nchoose = 2", losses));
  CHECK(digest("simplex = 3", losses) != digest("simplex = 3", "linear = [[1, 2, 3], [4, 5, 7]]"));
}

TEST_CASE("cumulative linear costs equal the rational sums, within the stated error when rounded") {
  constexpr std::size_t kRoundCount = 40;
  std::mt19937 generator(1);
  // Two decimals can be recovered from the sums. A third of 15 decimals must be evaluated.
  for (const auto& [digit_count, divisor] : {std::pair(2, 1), std::pair(15, 3)}) {
    for (const char* domain_keys :
         {"simplex = 3", "ranking = 3", "lower = [-0.3, 2, 1]\nupper = [0.7, 2, 2]\nsize = 4"}) {
      CAPTURE(domain_keys);
      std::vector<std::string> rows;
      std::vector<std::vector<Rational>> totals{{0, 0, 0}};
      for (std::size_t round = 1; round <= kRoundCount; ++round) {
        std::vector<std::string> cells;
        totals.push_back(totals.back());
        for (Rational& total : totals.back()) {
          cells.push_back(fmt::format("{:.{}f}", std::ldexp(generator(), -32), digit_count));
          total += parse_decimal(cells.back()) / divisor;
        }
        rows.push_back(fmt::format("[{}]", fmt::join(cells, ",")));
      }
      const Problem problem =
          read_routed_problem(domain_keys,
                              fmt::format("linear = [{}]\n{}", fmt::join(rows, ","),
                                          divisor == 1 ? "" : "transform = 'x / 3'"),
                              Route::kStructured);
      const StructuredProblem& structure = *problem.structure;
      std::shared_ptr<const CostVector> costs;
      for (const std::size_t round : {1UZ, 2UZ, 3UZ, 38UZ, kRoundCount + 1}) {
        costs = structure.losses->get_cumulative_loss(round, costs.get());
        const auto restarted = structure.losses->get_cumulative_loss(round, nullptr);
        CHECK(std::ranges::equal(costs->get_rounded(), restarted->get_rounded()));
        CHECK(costs->get_cost_error() == restarted->get_cost_error());
        CHECK(costs->get_cost_error() < 1e-12);
        Rational constant;
        Rational max_error;
        for (std::size_t k = 0; k < 3; ++k) {
          const LevelAxis& axis = structure.domain->get_axis(k);
          const Rational slope = totals[round - 1][k] * axis.step.to_rational();
          CHECK(costs->get_exact()[k].to_rational() == slope);
          constant += totals[round - 1][k] * axis.lower.to_rational();
          max_error +=
              abs(slope - Rational(costs->get_rounded()[k])) * (axis.get_level_count() - 1);
        }
        CHECK(costs->get_exact()[3].to_rational() == constant);
        CHECK(max_error + abs(constant - Rational(costs->get_rounded()[3])) <=
              Rational(costs->get_cost_error()));
      }
    }
  }
}

TEST_CASE("cumulative costs do not lose small terms, and report overflow") {
  const auto sum_rounds = [](const char* rows) {
    const auto losses =
        read_routed_problem("simplex = 2", rows, Route::kStructured).structure->losses;
    return losses->get_cumulative_loss(losses->rounds() + 1, nullptr);
  };
  CHECK(sum_rounds("linear = [[1e30, 0], [1, 0], [-1e30, 0]]")->get_rounded()[0] == 1);
  CHECK(sum_rounds("linear = [[0.5, 3], [1, -2]]")->get_cost_error() == 0);
  check_input_error([&] { sum_rounds("linear = [[1e308, 0], [1e308, 0]]"); }, "the largest double");
}

}  // namespace
}  // namespace ftpl
