// A minimum spanning tree of a connected multigraph in floating point, and its sensitivity
// analysis. The weight of edge e is the rounded value of costs[e] - bonuses[e]; all else only
// compares weights.
//
// The replacement weight of an edge is the weight below which it is in the tree: the greatest on
// the tree path between its ends if it is not in the tree, and otherwise the least among the other
// edges across its cut. It is -inf for a loop and +inf for a bridge.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "combinatorial/greedy/multigraph.h"

namespace ftpl {

// One thread's memory. Its graph must outlive it.
class TreeSearch {
 public:
  virtual ~TreeSearch() = default;

  // Returns the edges of the tree. Call at most one of the other functions afterwards.
  virtual std::span<const std::uint32_t> find_tree(const double* costs, const double* bonuses) = 0;
  // As CombinatorialSolver::minimize's `is_unique`.
  virtual bool is_unique(double margin) = 0;
  // Writes the replacement weight of each edge.
  virtual void find_replacements(double* replacements) = 0;
};

// Kruskal's algorithm, in time about linear in the edges.
std::unique_ptr<TreeSearch> make_kruskal_search(const Multigraph& graph, std::size_t bridge_count);
// Prim's algorithm on the adjacency matrix, for a graph without loops and parallel edges. The time
// is quadratic in the nodes, but it is vectorized and has no branch on the weights.
std::unique_ptr<TreeSearch> make_prim_search(const Multigraph& graph);

}  // namespace ftpl
