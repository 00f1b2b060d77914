// Undirected multigraphs with zero-based node and edge indices, and their connectivity.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "combinatorial/cost_layout.h"

namespace ftpl {

struct UndirectedEdge {
  std::uint32_t first = 0;
  std::uint32_t second = 0;

  bool is_loop() const { return first == second; }
  std::uint32_t get_opposite(std::uint32_t node) const { return first ^ second ^ node; }
};

struct Multigraph {
  std::uint32_t node_count = 0;
  std::vector<UndirectedEdge> edges{};
};

// The edges at each node, without loops.
class IncidenceLists {
 public:
  explicit IncidenceLists(const Multigraph& graph);
  std::span<const std::uint32_t> get_edges(std::uint32_t node) const {
    return std::span(edges_).subspan(offsets_[node], offsets_[node + 1] - offsets_[node]);
  }

 private:
  std::vector<std::uint32_t> offsets_;
  std::vector<std::uint32_t> edges_;
};

// Union-find with path halving.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parents_(size) { reset(); }
  void reset() { std::iota(parents_.begin(), parents_.end(), 0U); }

  std::uint32_t find_root(std::uint32_t node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }
  // The root of `target` becomes that of the union. Returns false if the sets were the same.
  bool merge(std::uint32_t source, std::uint32_t target) {
    source = find_root(source);
    target = find_root(target);
    parents_[source] = target;
    return source != target;
  }

 private:
  std::vector<std::uint32_t> parents_;
};

// The biconnected components. Two edges are in one block if a simple cycle contains both, so a loop
// or a bridge is alone in its block.
struct EdgeBlocks {
  std::vector<std::uint32_t> block_of_edge{};
  std::vector<std::uint32_t> sizes{};  // in edges

  bool is_alone(std::size_t edge) const { return sizes[block_of_edge[edge]] == 1; }
};

EdgeBlocks find_edge_blocks(const Multigraph& graph);

// Kruskal's algorithm: the indicator of each edge of `order` that closes no cycle with earlier
// ones.
Solution find_greedy_forest(const Multigraph& graph, std::span<const std::uint32_t> order);

// The other edges of a simple cycle through two distinct edges of one block.
std::vector<std::uint32_t> find_cycle_through(const Multigraph& graph, std::uint32_t source_edge,
                                              std::uint32_t target_edge);

}  // namespace ftpl
