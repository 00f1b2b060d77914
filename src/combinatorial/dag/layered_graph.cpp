#include "combinatorial/dag/layered_graph.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/error.h"

namespace ftpl {
namespace {

using OutgoingEdges = std::vector<std::vector<std::uint32_t>>;

// The nodes in reverse topological order, by depth-first search.
std::vector<std::size_t> list_nodes_in_postorder(const Graph& graph,
                                                 const OutgoingEdges& outgoing) {
  enum class Visit : char { kNew, kOpen, kClosed };
  std::vector<Visit> visits(outgoing.size(), Visit::kNew);
  std::vector<std::size_t> next_edges(outgoing.size(), 0);
  std::vector<std::size_t> postorder;
  std::vector<std::size_t> stack;
  for (std::size_t start = 0; start < outgoing.size(); ++start) {
    if (visits[start] == Visit::kNew) stack.push_back(start);
    while (!stack.empty()) {
      const std::size_t node = stack.back();
      visits[node] = Visit::kOpen;
      if (next_edges[node] == outgoing[node].size()) {
        visits[node] = Visit::kClosed;
        postorder.push_back(node);
        stack.pop_back();
        continue;
      }
      const std::size_t edge = outgoing[node][next_edges[node]++];
      const std::size_t head = graph.edges[edge].to;
      if (visits[head] == Visit::kOpen) {
        throw_input_error("{} {}, but the graph must be acyclic", graph.describe_edge(edge),
                          head == node ? "is a self-loop" : "closes a cycle");
      }
      if (visits[head] == Visit::kNew) stack.push_back(head);
    }
  }
  return postorder;
}

constexpr int kNoLayer = -1;

// The layer of each node, which is kNoLayer unless the node is on a source-target path.
std::vector<int> find_node_layers(const Graph& graph, const OutgoingEdges& outgoing,
                                  std::size_t source, std::size_t target) {
  const std::vector<std::size_t> postorder = list_nodes_in_postorder(graph, outgoing);
  std::vector<bool> reaches_target(outgoing.size(), false);
  reaches_target[target] = true;
  for (const std::size_t node : postorder) {
    for (const std::size_t edge : outgoing[node]) {
      if (reaches_target[graph.edges[edge].to]) reaches_target[node] = true;
    }
  }
  if (!reaches_target[source]) {
    throw_input_error("there is no path from the source, {}, to the target, {}",
                      graph.describe_node(source), graph.describe_node(target));
  }
  std::vector<int> layers(outgoing.size(), kNoLayer);
  layers[source] = 0;
  for (const std::size_t node : std::views::reverse(postorder)) {
    if (layers[node] == kNoLayer) continue;
    for (const std::size_t edge : outgoing[node]) {
      const std::size_t head = graph.edges[edge].to;
      if (reaches_target[head]) layers[head] = std::max(layers[head], layers[node] + 1);
    }
  }
  return layers;
}

void assign_skip_slots(const Graph& graph, std::span<const int> layers, LayeredGraph& layered) {
  const auto count_skipped_layers = [&](const PathArc& arc) {
    const GraphEdge& edge = graph.edges[arc.edge];
    return static_cast<std::size_t>(layers[edge.to] - layers[edge.from] - 1);
  };
  for (const PathArc& arc : layered.arcs) {
    layered.skip_orders =
        std::max<std::size_t>(layered.skip_orders, std::bit_width(count_skipped_layers(arc)));
  }
  for (const PathArc& arc : layered.arcs) {
    auto& slots = layered.skip_slots.emplace_back(std::array{kNoSkipSlot, kNoSkipSlot});
    const std::size_t skipped = count_skipped_layers(arc);
    if (skipped == 0) continue;
    const auto get_slot = [&](std::size_t layer) {
      return static_cast<std::uint32_t>(layer * layered.skip_orders + std::bit_width(skipped) - 1);
    };
    const std::size_t end = layers[graph.edges[arc.edge].to];
    slots[0] = get_slot(end - skipped);
    if (!std::has_single_bit(skipped)) slots[1] = get_slot(end - std::bit_floor(skipped));
  }
}

}  // namespace

LayeredGraph make_layered_graph(const Graph& graph, std::size_t source, std::size_t target) {
  if (source == target) {
    throw_input_error("the source and the target are both {}, but they must differ",
                      graph.describe_node(source));
  }
  OutgoingEdges outgoing(graph.get_node_count());
  for (std::uint32_t edge = 0; edge < graph.edges.size(); ++edge) {
    outgoing[graph.edges[edge].from].push_back(edge);
  }
  const std::vector<int> layers = find_node_layers(graph, outgoing, source, target);
  std::vector<std::size_t> nodes;
  for (std::size_t node = 0; node < layers.size(); ++node) {
    if (layers[node] != kNoLayer) nodes.push_back(node);
  }
  std::ranges::sort(nodes, {}, [&](std::size_t node) { return std::pair(layers[node], node); });
  std::vector<std::uint32_t> indices(layers.size());
  for (std::uint32_t i = 0; i < nodes.size(); ++i) indices[nodes[i]] = i;

  LayeredGraph layered{graph.edges.size()};
  for (const std::size_t node : nodes) {
    if (std::cmp_equal(layers[node], layered.first_nodes.size())) {
      layered.first_nodes.push_back(indices[node]);
    }
    layered.first_arcs.push_back(static_cast<std::uint32_t>(layered.arcs.size()));
    for (const std::uint32_t edge : outgoing[node]) {
      const std::size_t head = graph.edges[edge].to;
      if (layers[head] != kNoLayer) layered.arcs.push_back({edge, indices[head]});
    }
  }
  for (std::uint32_t edge = 0; edge < graph.edges.size(); ++edge) {
    if (layers[graph.edges[edge].from] == kNoLayer || layers[graph.edges[edge].to] == kNoLayer) {
      layered.unused_edges.push_back(edge);
    }
  }
  assign_skip_slots(graph, layers, layered);
  return layered;
}

double find_path_magnitude(const LayeredGraph& graph, std::span<const double> costs) {
  std::vector<double> magnitudes(graph.first_arcs.size(), 0);
  for (std::size_t node = graph.get_target(); node-- > 0;) {
    for (const auto [edge, head] : graph.get_arcs(node)) {
      if (std::isnan(costs[edge])) return HUGE_VAL;
      magnitudes[node] = std::max(magnitudes[node], std::abs(costs[edge]) + magnitudes[head]);
    }
  }
  return magnitudes[0];
}

}  // namespace ftpl
