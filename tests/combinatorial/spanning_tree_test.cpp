#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "combinatorial/domains.h"
#include "combinatorial/solver_conformance.h"

namespace ftpl {
namespace {

Graph make_numbered_graph(std::size_t node_count, std::vector<GraphEdge> edges) {
  Graph graph{.edges = std::move(edges)};
  for (std::size_t v = 0; v < node_count; ++v) graph.node_names.push_back(std::to_string(v));
  return graph;
}

// A random tree, and then random edges, which may be loops or parallel.
Graph draw_connected_graph(std::size_t node_count, std::size_t edge_count,
                           std::mt19937_64& generator) {
  std::vector<GraphEdge> edges;
  for (std::size_t v = 1; v < node_count; ++v) edges.push_back({generator() % v, v});
  while (edges.size() < edge_count)
    edges.push_back({generator() % node_count, generator() % node_count});
  std::ranges::shuffle(edges, generator);
  return make_numbered_graph(node_count, std::move(edges));
}

// The solver then uses the adjacency matrix.
void remove_loops_and_parallel_edges(Graph& graph) {
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  std::erase_if(graph.edges, [&](const GraphEdge& edge) {
    return edge.from == edge.to || !pairs.emplace(std::minmax(edge.from, edge.to)).second;
  });
}

// The least, over walks from `source`, of the greatest weight on the walk, by relaxation.
std::vector<double> find_bottlenecks(const Graph& graph, std::span<const double> weights,
                                     std::size_t source) {
  std::vector<double> bottlenecks(graph.get_node_count(), HUGE_VAL);
  bottlenecks[source] = -HUGE_VAL;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t e = 0; e < weights.size(); ++e) {
      const auto [low, high] =
          std::minmax(bottlenecks[graph.edges[e].from], bottlenecks[graph.edges[e].to]);
      if (std::max(low, weights[e]) >= high) continue;
      bottlenecks[bottlenecks[graph.edges[e].from] == high ? graph.edges[e].from
                                                           : graph.edges[e].to] =
          std::max(low, weights[e]);
      has_changed = true;
    }
  }
  return bottlenecks;
}

std::vector<Solution> list_trees_by_mask(const Graph& graph) {
  std::vector<Solution> trees;
  for (std::size_t mask = 0; mask < std::size_t{1} << graph.edges.size(); ++mask) {
    if (static_cast<std::size_t>(std::popcount(mask)) + 1 != graph.get_node_count()) continue;
    Solution tree;
    std::vector<double> weights;
    for (std::size_t e = 0; e < graph.edges.size(); ++e) {
      tree.push_back(mask >> e & 1);
      weights.push_back(tree.back() == 1 ? 0 : HUGE_VAL);
    }
    if (std::ranges::max(find_bottlenecks(graph, weights, 0)) <= 0) trees.push_back(tree);
  }
  return trees;
}

SolutionCount count_complete_graph_trees(std::size_t node_count) {
  std::vector<GraphEdge> edges;
  for (std::size_t a = 0; a < node_count; ++a) {
    for (std::size_t b = 0; b < a; ++b) edges.push_back({a, b});
  }
  const auto domain = make_spanning_tree_domain(make_numbered_graph(node_count, edges));
  return domain->make_solver(CostLayout(edges.size())).value()->get_solutions().count_solutions();
}

TEST_CASE("spanning tree solver matches brute force with loops, bridges and parallel edges") {
  std::mt19937_64 generator(5);
  std::vector<Graph> graphs{
      make_numbered_graph(1, {{0, 0}}), make_numbered_graph(3, {{0, 1}, {2, 1}}),
      make_numbered_graph(2, {{0, 1}, {1, 1}, {1, 0}, {0, 1}}),
      make_numbered_graph(5, {{0, 1}, {1, 2}, {2, 0}, {2, 3}, {3, 4}, {4, 2}})};
  for (std::size_t trial = 0; trial < 8; ++trial)
    graphs.push_back(draw_connected_graph(4 + trial / 2, 7 + trial / 2, generator));
  for (std::size_t i = graphs.size() - 4; i < graphs.size(); i += 2)
    remove_loops_and_parallel_edges(graphs[i]);
  for (const Graph& graph : graphs) {
    check_solver_conformance(*make_spanning_tree_domain(graph), CostLayout(graph.edges.size()),
                             list_trees_by_mask(graph), {.seed = generator()});
  }
}

TEST_CASE("an edge's breakpoint is the bottleneck between its ends in the graph without it") {
  std::mt19937_64 generator(6);
  for (const auto& [node_count, edge_count] : std::vector<std::pair<std::size_t, std::size_t>>{
           {12, 150}, {27, 200}, {40, 70}, {64, 100}, {65, 200}, {140, 180}, {300, 330}}) {
    Graph graph = draw_connected_graph(node_count, edge_count, generator);
    if (node_count < 50) remove_loops_and_parallel_edges(graph);
    const std::size_t d = graph.edges.size();
    const auto domain = make_spanning_tree_domain(graph);
    // The outlier puts most weights in one bucket of the radix sort.
    std::vector<double> costs(d + 1);
    for (double& cost : costs) cost = static_cast<double>(generator() % 500);
    if (node_count % 2 == 1) costs[0] = 1e9;
    const std::vector<std::span<const double>> cost_rows{costs};
    const std::vector<double> bonuses(d);
    std::vector<double> breakpoints(d);
    domain->make_solver(CostLayout(d))
        .value()
        ->find_breakpoints({cost_rows, bonuses, 1}, breakpoints);
    for (std::size_t e = 0; e < d; ++e) {
      std::vector<double> weights(costs.begin(), costs.end() - 1);
      weights[e] = HUGE_VAL;
      CHECK(breakpoints[e] ==
            costs[e] - find_bottlenecks(graph, weights, graph.edges[e].from)[graph.edges[e].to]);
    }
  }
}

TEST_CASE("tree counts follow Cayley's formula, and are marked lower bounds on large graphs") {
  const SolutionCount exact = count_complete_graph_trees(20);
  CHECK(exact.count == pow(Integer(20), 18));
  CHECK_FALSE(exact.is_lower_bound);
  const SolutionCount bound = count_complete_graph_trees(210);
  CHECK(bound.is_lower_bound);
  CHECK(bound.count <= pow(Integer(210), 208));
  CHECK(bound.count > pow(Integer(10), 100));
}

TEST_CASE("a disconnected graph is refused with an unreachable node") {
  CHECK_THROWS_WITH_AS(make_spanning_tree_domain(make_numbered_graph(4, {{0, 1}, {2, 3}})),
                       doctest::Contains("node \"2\" is unreachable from node \"0\""), InputError);
}

}  // namespace
}  // namespace ftpl
