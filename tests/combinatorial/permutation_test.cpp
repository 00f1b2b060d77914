#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "combinatorial/domains.h"
#include "combinatorial/solver_conformance.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

std::vector<Solution> list_permutations(std::size_t n) {
  Solution permutation(n);
  std::iota(permutation.begin(), permutation.end(), 0U);
  std::vector<Solution> permutations;
  do {
    permutations.push_back(permutation);
  } while (std::next_permutation(permutation.begin(), permutation.end()));
  return permutations;
}

// The assignments that use only the entries for which is_allowed(row, column) holds.
std::unique_ptr<const SolutionSet> restrict_assignments(const CombinatorialSolver& solver,
                                                        std::size_t n,
                                                        bool (*is_allowed)(std::size_t,
                                                                           std::size_t)) {
  std::vector<Integer> costs(n * n + 1);
  for (std::size_t k = 0; k < n * n; ++k) costs[k] = is_allowed(k / n, k % n) ? 0 : 1;
  return solver.get_solutions().keep_minimizers(CostLayout(n * n), costs).value();
}

TEST_CASE("assignment solver matches brute force") {
  for (std::size_t n = 1; n <= 5; ++n) {
    std::vector<Solution> matrices;
    for (const Solution& columns : list_permutations(n)) {
      Solution& matrix = matrices.emplace_back(n * n);
      for (std::size_t row = 0; row < n; ++row) matrix[row * n + columns[row]] = 1;
    }
    check_solver_conformance(*make_assignment_domain(n), CostLayout(n * n), matrices,
                             {.seed = n, .trial_count = n < 5 ? 6U : 1U});
  }
}

TEST_CASE("ranking solver matches brute force on linear and tabulated costs") {
  for (std::size_t n = 1; n <= 5; ++n) {
    const auto domain = make_ranking_domain(n);
    const ConformanceOptions options{.seed = n, .trial_count = n < 5 ? 4U : 1U};
    CostLayout layout(n);
    check_solver_conformance(*domain, layout, list_permutations(n), options);
    for (std::size_t k = 1; k < n; ++k) layout.add_factor({k}, {static_cast<Level>(n)});
    if (n > 2) check_solver_conformance(*domain, layout, list_permutations(n), options);
  }
}

TEST_CASE(
    "large assignments have the same breakpoints on every SIMD target, at which exact solutions "
    "tie") {
  std::mt19937_64 generator(7);
  for (const std::size_t n : {7U, 8U, 13U, 26U}) {
    const std::size_t d = n * n;
    const auto domain = make_assignment_domain(n);
    const auto solver = domain->make_solver(CostLayout(d)).value();
    std::vector<double> first(d + 1);
    for (double& cost : first) cost = static_cast<double>(generator() % 1000);
    std::vector<double> second = first;
    for (double& cost : second) cost += static_cast<double>(generator() % 40);
    const std::vector<std::span<const double>> costs{first, second};
    const std::vector<double> bonuses(d);
    std::vector<double> reference;
    for_each_simd_target([&] {
      std::vector<double> breakpoints(2 * d);
      solver->find_breakpoints({costs, bonuses, 1}, breakpoints);
      if (reference.empty()) reference = breakpoints;
      CHECK(breakpoints == reference);
    });
    for (std::size_t index = 0; index < 2 * d; index += n - 2) {
      std::vector<Integer> exact(d + 1);
      for (std::size_t k = 0; k < d; ++k) exact[k] = std::lround(costs[index / d][k]);
      exact[index % d] -= std::lround(reference[index]);
      const auto tied = solver->get_solutions().keep_minimizers(CostLayout(d), exact).value();
      CHECK(tied->get_level_ranges()[index % d] == LevelRange{0, 1});
    }
    const SlopeBound slope = solver->bound_slope(first, std::vector<double>(d, 1));
    double difference = 0;
    double distance = 0;
    for (std::size_t k = 0; k < d; ++k) {
      difference += first[k] * slope.to[k] - first[k] * slope.from[k];
      distance += slope.to[k] == slope.from[k] ? 0 : 1;
    }
    CHECK(slope.upper == doctest::Approx(std::abs(difference) / distance).epsilon(1e-10));
  }
}

TEST_CASE("tied assignments are counted in sparse blocks, and bounded in large dense ones") {
  constexpr std::size_t kSize = 64;
  const auto domain = make_assignment_domain(kSize);
  const auto solver = domain->make_solver(CostLayout(kSize * kSize)).value();
  // A tridiagonal block of 40 rows has Fibonacci number 41 of matchings.
  const auto band = restrict_assignments(*solver, kSize, [](std::size_t row, std::size_t column) {
    return row == column ||
           (std::max(row, column) < 40 && std::max(row, column) == std::min(row, column) + 1);
  });
  CHECK(band->count_solutions().count == 165'580'141);
  CHECK_FALSE(band->count_solutions().is_lower_bound);

  const auto derangements = restrict_assignments(
      *solver, kSize, [](std::size_t row, std::size_t column) { return row != column; });
  const SolutionCount bound = derangements->count_solutions();
  CHECK(bound.is_lower_bound);
  CHECK(bound.count > 1'000'000);
  CHECK(3 * bound.count < solver->get_solutions().count_solutions().count);
  CHECK_FALSE(derangements->list_solutions(1000).has_value());
  const auto drawn = derangements->draw_solution([](const Integer&) { return Integer(0); });
  REQUIRE_FALSE(drawn.has_value());
  CHECK(drawn.error().reason.contains("64 interchangeable rows"));
}

TEST_CASE("a ranking rejects a term in two items, and a nonlinear term beyond 1000 items") {
  CostLayout coupled(3);
  coupled.add_factor({0}, {3});
  coupled.add_factor({0, 2}, {3, 3});
  const RejectedFactor rejected = make_ranking_domain(3)->make_solver(coupled).error();
  CHECK(rejected.factor == 1);
  CHECK(rejected.reason == "couples 2 items of a ranking");
  CostLayout tabulated(1001);
  tabulated.add_factor({0}, {1001});
  CHECK(make_ranking_domain(1001)->make_solver(tabulated).error().reason.contains("1000 items"));
}

}  // namespace
}  // namespace ftpl
