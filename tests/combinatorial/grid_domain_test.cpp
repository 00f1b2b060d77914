#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "combinatorial/domains.h"
#include "combinatorial/level_points.h"
#include "combinatorial/solver_conformance.h"

namespace ftpl {
namespace {

struct GridShape {
  std::vector<Level> level_counts;
  std::vector<std::vector<std::size_t>> scopes;

  StructuredDomainPointer make_domain() const {
    std::vector<std::shared_ptr<const LevelAxis>> axes;
    for (const Level count : level_counts) {
      axes.push_back(make_level_axis(-1, count == 1 ? 0 : Rational(1 + axes.size() % 3, 4), count));
    }
    return make_grid_domain(std::move(axes));
  }

  CostLayout make_layout() const {
    CostLayout layout(level_counts.size());
    for (const auto& scope : scopes) {
      std::vector<Level> counts;
      for (const std::size_t k : scope) counts.push_back(level_counts[k]);
      layout.add_factor(scope, counts);
    }
    return layout;
  }
};

const std::vector<GridShape>& get_small_grids() {
  static const std::vector<GridShape> grids = {
      {{3, 1, 4}, {}},
      {{1}, {}},
      {{12}, {{0}}},
      {{5, 3, 2}, {{0}, {1}}},
      {{3, 4, 2, 3}, {{0, 1}, {1, 2}, {2, 3}, {1}}},                     // chain
      {{2, 3, 2, 2, 2}, {{0, 1, 2}, {1, 2, 3}, {2, 3, 4}}},              // band
      {{2, 2, 3, 2, 2}, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {0, 4}, {2}}},  // ring
      {{3, 2, 2, 2, 2}, {{0, 1}, {0, 2}, {0, 3}, {0, 4}}},               // star
      {{2, 2, 2, 2, 2, 2}, {{0, 3}, {0, 4}, {1, 3}, {1, 5}, {2, 4}, {2, 5}, {3, 4, 5}}},
      {{2, 1, 3, 1, 2, 3}, {{0, 1, 2}, {0, 2}, {1, 3}, {3, 4}, {1}}},
  };
  return grids;
}

TEST_CASE("grids match brute force for each shape of interaction") {
  for (std::uint64_t seed = 0; const GridShape& grid : get_small_grids()) {
    check_solver_conformance(*grid.make_domain(), grid.make_layout(),
                             list_level_points(grid.level_counts), {.seed = ++seed});
  }
}

TEST_CASE("a grid's index has the last coordinate fastest, up to the limit on points") {
  CHECK(GridShape{{3, 4, 5}, {}}.make_domain()->find_index(Solution{2, 1, 3}) == 48U);
  CHECK_FALSE(GridShape{std::vector<Level>(9, 9), {}}.make_domain()->find_index(Solution(9, 0)));
}

TEST_CASE("the elimination order keeps stars, trees and rings linear in the dimension") {
  constexpr std::size_t kDimension = 300;
  GridShape star{std::vector<Level>(kDimension, 3), {}};
  GridShape tree = star;
  GridShape ring = star;
  for (std::size_t k = 1; k < kDimension; ++k) {
    star.scopes.push_back({0, k});
    tree.scopes.push_back({(k - 1) / 2, k});
    ring.scopes.push_back({k - 1, k});
  }
  ring.scopes.push_back({0, kDimension - 1});
  for (const GridShape& grid : {star, tree, ring}) {
    const auto domain = grid.make_domain();
    CHECK(domain->make_solver(grid.make_layout()).value()->predict_query_work() < 30 * kDimension);
  }
}

TEST_CASE("too wide an interaction is rejected with its table size and the limit") {
  GridShape grid{std::vector<Level>(11, 9), {{0}}};
  for (std::size_t a = 1; a < 11; ++a) {
    for (std::size_t b = a + 1; b < 11; ++b) grid.scopes.push_back({a, b});
  }
  const RejectedFactor rejected = grid.make_domain()->make_solver(grid.make_layout()).error();
  CHECK(rejected.factor > 0);
  CHECK(rejected.reason.contains("10 coordinates, whose table has 3.4867844e+09 entries"));
  CHECK(rejected.reason.contains("100000000"));
}

}  // namespace
}  // namespace ftpl
