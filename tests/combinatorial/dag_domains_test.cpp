#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "base/error.h"
#include "combinatorial/domains.h"
#include "combinatorial/level_points.h"
#include "combinatorial/solver_conformance.h"

namespace ftpl {
namespace {

Graph make_directed_graph(std::size_t node_count, std::vector<GraphEdge> edges) {
  Graph graph{{}, std::move(edges)};
  for (std::size_t node = 0; node < node_count; ++node) {
    graph.node_names.push_back(std::to_string(node));
  }
  return graph;
}

void append_paths(const Graph& graph, std::size_t node, std::size_t target, Solution& path,
                  std::vector<Solution>& paths) {
  if (node == target) paths.push_back(path);
  for (std::size_t k = 0; k < path.size(); ++k) {
    if (graph.edges[k].from != node) continue;
    path[k] = 1;
    append_paths(graph, graph.edges[k].to, target, path, paths);
    path[k] = 0;
  }
}

void check_path_domain(const Graph& graph, std::size_t source, std::size_t target,
                       std::uint64_t seed) {
  Solution path(graph.edges.size(), 0);
  std::vector<Solution> paths;
  append_paths(graph, source, target, path, paths);
  check_solver_conformance(*make_path_domain(graph, source, target), CostLayout(path.size()), paths,
                           {.seed = seed, .trial_count = seed == 0 ? 3U : 1U});
}

TEST_CASE("paths match brute force with parallel, unused, long and unavoidable edges") {
  check_path_domain(make_directed_graph(2, {{1, 0}}), 1, 0, 0);
  check_path_domain(
      make_directed_graph(
          8,
          {{3, 4}, {0, 1}, {2, 3}, {0, 1}, {1, 2}, {4, 5}, {3, 5}, {0, 2}, {6, 2}, {5, 7}, {1, 7}}),
      0, 5, 0);
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    std::mt19937_64 generator(seed);
    const std::size_t node_count = 4 + 2 * seed;
    std::vector<GraphEdge> edges;
    for (std::size_t node = 1; node < node_count; ++node) edges.push_back({node - 1, node});
    while (edges.size() < node_count + 6) {
      const std::size_t from = generator() % (node_count - 1);
      edges.push_back({from, from + 1 + generator() % (node_count - 1 - from)});
    }
    std::ranges::shuffle(edges, generator);
    check_path_domain(make_directed_graph(node_count, edges), 0, node_count - 1, seed);
  }
}

TEST_CASE("a defect of a path graph is reported with its edge or node") {
  const auto check_error = [](std::vector<GraphEdge> edges, std::size_t target, const char* text) {
    CHECK_THROWS_WITH_AS(make_path_domain(make_directed_graph(4, std::move(edges)), 0, target),
                         doctest::Contains(text), InputError);
  };
  check_error({{0, 1}, {1, 2}, {2, 1}}, 2, R"(edge 3 ("2", "1") closes a cycle)");
  check_error({{0, 1}, {3, 3}}, 1, R"(edge 2 ("3", "3") is a self-loop)");
  check_error({{0, 1}, {2, 1}}, 2, R"(no path from the source, node "0", to the target, node "2")");
  check_error({{0, 1}}, 0, R"(both node "0")");
}

TEST_CASE("2^150 tied paths are counted and ordered by edge number") {
  // 150 pairs of parallel edges in series, numbered from the target.
  std::vector<GraphEdge> edges;
  for (std::size_t node = 150; node > 0; --node) edges.insert(edges.end(), 2, {node - 1, node});
  const auto domain = make_path_domain(make_directed_graph(151, edges), 0, 150);
  const auto solver = domain->make_solver(CostLayout(300)).value();
  CHECK(solver->get_solutions().count_solutions().count == Integer(1) << 150);
  Solution expected(300);
  for (std::size_t k = 0; k < 300; ++k) expected[k] = k % 2;
  CHECK(solver->get_solutions().get_extreme(LexicographicEnd::kLeast) == expected);
}

TEST_CASE("knapsacks match brute force with zero, oversized and huge weights") {
  constexpr std::uint64_t kHuge = std::uint64_t{1} << 37U;
  const std::vector<std::pair<std::vector<std::uint64_t>, std::uint64_t>> knapsacks = {
      {{5, 3, 7, 2, 4, 3, 1}, 11},
      {{6, 0, 40, 9, 3, 0}, 13},
      {{4, 5}, 3},
      {{2, 1, 3, 2}, 100},
      {{0, 1}, 0},
      {{3}, 3},
      {{kHuge + 1, kHuge, 2 * kHuge - 1, 7, kHuge - 5}, 3 * kHuge}};
  for (std::uint64_t seed = 0; const auto& [weights, capacity] : knapsacks) {
    const auto fits = [&](const Solution& point) {
      return std::inner_product(point.begin(), point.end(), weights.begin(), std::uint64_t{0}) <=
             capacity;
    };
    check_solver_conformance(*make_knapsack_domain(weights, capacity), CostLayout(weights.size()),
                             list_level_points(std::vector<Level>(weights.size(), 2), fits),
                             {.seed = ++seed});
  }
}

TEST_CASE("a knapsack that needs checkpoints has the breakpoints of a top-k set") {
  constexpr std::size_t kItems = 1100;
  constexpr std::size_t kChosen = 500;
  const auto domain = make_knapsack_domain(std::vector<std::uint64_t>(kItems, 3), 3 * kChosen + 2);
  const auto solver = domain->make_solver(CostLayout(kItems)).value();
  std::vector<double> bonuses(kItems);
  std::iota(bonuses.begin(), bonuses.end(), 1);
  std::ranges::shuffle(bonuses, std::mt19937_64(1));
  const std::vector<double> costs(kItems + 1, 0);
  const std::vector<std::span<const double>> cost_vectors = {costs};
  std::vector<double> breakpoints(kItems);
  Solution levels(kItems);
  solver->find_breakpoints({cost_vectors, bonuses, 1}, breakpoints);
  solver->minimize({cost_vectors, bonuses, 1}, 0, levels, {});
  for (std::size_t k = 0; k < kItems; ++k) {
    const bool is_chosen = bonuses[k] > kItems - kChosen;
    CHECK(levels[k] == Level{is_chosen});
    CHECK(breakpoints[k] == kItems - kChosen + (is_chosen ? 0 : 1));
  }
}

TEST_CASE("a knapsack past the limit on states is refused" * doctest::test_suite("many draws")) {
  std::vector<std::uint64_t> weights;
  for (std::uint64_t item = 0; item < 20'000; ++item) weights.push_back(1 + item % 64);
  const auto make_solver = [&] {
    return make_knapsack_domain(weights, 300'000)->make_solver(CostLayout(20'000)).has_value();
  };
  CHECK_THROWS_WITH_AS(make_solver(), doctest::Contains("more than 50000000 states"), InputError);
}

TEST_CASE("compositions match brute force with linear costs and with tables") {
  const std::vector<std::pair<std::size_t, Level>> shapes = {{1, 3}, {2, 6}, {3, 4},
                                                             {4, 1}, {5, 3}, {6, 2}};
  for (std::uint64_t seed = 0; const auto& [dimension, resolution] : shapes) {
    const auto domain = make_composition_domain(dimension, resolution);
    const auto points = list_level_points(
        std::vector<Level>(dimension, resolution + 1), [&](const Solution& point) {
          return std::reduce(point.begin(), point.end()) == resolution;
        });
    CostLayout layout(dimension);
    check_solver_conformance(*domain, layout, points, {.seed = ++seed});
    if (resolution == 1) continue;
    for (std::size_t k = 0; k < dimension; ++k) {
      if (k != 3) layout.add_factor({k}, {resolution + 1});
    }
    check_solver_conformance(*domain, layout, points, {.seed = ++seed});
  }
}

TEST_CASE("a simplex rejects coupled coordinates, and tables past the limit") {
  const auto domain = make_composition_domain(1000, 1000);
  CostLayout layout(1000);
  CHECK(domain->make_solver(layout).has_value());
  layout.add_factor({5}, {1001});
  CHECK(domain->make_solver(layout).error().reason.contains("5e+08 transitions"));
  layout.add_factor({1, 2}, {1001, 1001});
  CHECK(domain->make_solver(layout).error().factor == 1);
}

}  // namespace
}  // namespace ftpl
