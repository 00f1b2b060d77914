#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <random>
#include <vector>

#include "combinatorial/domains.h"
#include "combinatorial/solver_conformance.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

std::vector<Solution> list_subsets_by_mask(std::size_t dimension, std::size_t ones) {
  std::vector<Solution> points;
  for (std::size_t mask = 0; mask < std::size_t{1} << dimension; ++mask) {
    if (static_cast<std::size_t>(std::popcount(mask)) != ones) continue;
    Solution& point = points.emplace_back();
    for (std::size_t k = 0; k < dimension; ++k) point.push_back(mask >> k & 1);
  }
  return points;
}

TEST_CASE("top-k solver matches brute force") {
  for (const auto& [d, ones] : std::vector<std::pair<std::size_t, std::size_t>>{
           {1, 1}, {2, 1}, {4, 4}, {6, 3}, {7, 6}, {9, 2}, {13, 1}}) {
    check_solver_conformance(*make_subset_domain(d, ones), CostLayout(d),
                             list_subsets_by_mask(d, ones), {.seed = d});
  }
}

TEST_CASE("top-k indices follow decreasing lexicographic order up to 10^8 points") {
  std::vector<Solution> points = list_subsets_by_mask(8, 3);
  std::ranges::sort(points, std::greater());
  const auto domain = make_subset_domain(8, 3);
  CHECK(domain->has_descending_indices());
  for (std::size_t i = 0; i < points.size(); ++i) CHECK(domain->find_index(points[i]) == i);

  Solution last(14'142);  // 14142 * 14141 / 2 = 99,991,011 points
  last[14'140] = last[14'141] = 1;
  CHECK(make_subset_domain(14'142, 2)->find_index(last) == 99'991'010U);
  last.push_back(0);
  CHECK_FALSE(make_subset_domain(14'143, 2)->find_index(last).has_value());
}

TEST_CASE("top-k selection in high dimensions matches a sort on every SIMD target") {
  std::mt19937_64 generator(3);
  for (std::size_t trial = 0; trial < 60; ++trial) {
    const std::size_t d = 34 + generator() % 1500;
    const std::size_t ones = 1 + generator() % (trial % 2 == 0 ? 12 : d - 1);
    const std::size_t value_count = trial % 3 == 0 ? 40 : 1'000'000;
    const std::vector<double> costs(d + 1, 1);
    std::vector<double> bonuses(d);
    for (double& bonus : bonuses) bonus = static_cast<double>(generator() % value_count);
    std::vector<double> sorted = bonuses;
    std::ranges::sort(sorted, std::greater());
    std::vector<double> expected(d);
    for (std::size_t k = 0; k < d; ++k)
      expected[k] = sorted[bonuses[k] >= sorted[ones - 1] ? ones : ones - 1];

    const auto domain = make_subset_domain(d, ones);
    const auto solver = domain->make_solver(CostLayout(d)).value();
    const std::vector<std::span<const double>> cost_rows{costs};
    for_each_simd_target([&] {
      std::vector<double> breakpoints(d);
      Solution levels(d);
      solver->find_breakpoints({cost_rows, bonuses, 1}, breakpoints);
      solver->minimize({cost_rows, bonuses, 1}, 0, levels, {});
      CHECK(breakpoints == expected);
      std::vector<double> selected;
      for (std::size_t k = 0; k < d; ++k) selected.resize(selected.size() + levels[k], bonuses[k]);
      std::ranges::sort(selected, std::greater());
      CHECK(std::ranges::equal(selected, std::span(sorted).first(ones)));
    });
  }
}

}  // namespace
}  // namespace ftpl
