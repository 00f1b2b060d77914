// The part of a directed acyclic graph that lies on source-target paths, arranged for dynamic
// programming. LayeredGraphView describes the arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "combinatorial/graph.h"
#include "combinatorial/min_plus/min_plus.h"

namespace ftpl {

struct LayeredGraph {
  std::size_t edge_count = 0;                 // of the whole graph
  std::vector<std::uint32_t> unused_edges{};  // on no source-target path
  std::vector<PathArc> arcs{};
  std::vector<std::uint32_t> first_arcs{};
  std::vector<std::uint32_t> first_nodes{};
  std::vector<std::array<std::uint32_t, 2>> skip_slots{};
  std::size_t skip_orders = 0;

  std::size_t get_target() const { return first_arcs.size() - 1; }
  std::size_t get_max_path_length() const { return first_nodes.size() - 1; }
  // `node` must not be the target.
  std::span<const PathArc> get_arcs(std::size_t node) const {
    return {arcs.data() + first_arcs[node], arcs.data() + first_arcs[node + 1]};
  }
  LayeredGraphView get_view() const {
    return {arcs, first_arcs, first_nodes, skip_slots, skip_orders};
  }
};

// Throws InputError if `graph` has a cycle or no path from `source` to a distinct `target`.
LayeredGraph make_layered_graph(const Graph& graph, std::size_t source, std::size_t target);

// The greatest sum of |costs[edge]| over a path, rounded. Infinite if a cost is NaN.
double find_path_magnitude(const LayeredGraph& graph, std::span<const double> costs);

}  // namespace ftpl
