#include "combinatorial/greedy/multigraph.h"

#include <algorithm>
#include <limits>

namespace ftpl {
namespace {

constexpr std::uint32_t kUnvisitedNode = std::numeric_limits<std::uint32_t>::max();

}  // namespace

IncidenceLists::IncidenceLists(const Multigraph& graph) : offsets_(graph.node_count + 1) {
  for (const UndirectedEdge& edge : graph.edges) {
    if (edge.is_loop()) continue;
    ++offsets_[edge.first];
    ++offsets_[edge.second];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  edges_.resize(offsets_.back());
  for (auto e = static_cast<std::uint32_t>(graph.edges.size()); e-- > 0;) {
    if (graph.edges[e].is_loop()) continue;
    edges_[--offsets_[graph.edges[e].first]] = e;
    edges_[--offsets_[graph.edges[e].second]] = e;
  }
}

// Hopcroft and Tarjan's depth-first search, with an explicit stack.
EdgeBlocks find_edge_blocks(const Multigraph& graph) {
  struct Frame {
    std::uint32_t node;
    std::uint32_t parent_edge;
    std::uint32_t next_incidence;
    std::uint32_t lowpoint;  // the least depth that an edge from the subtree reaches
  };
  const IncidenceLists incidence(graph);
  EdgeBlocks blocks{.block_of_edge = std::vector<std::uint32_t>(graph.edges.size())};
  std::vector<std::uint32_t> open_edges;
  const auto close_block = [&](std::uint32_t first_edge) {
    blocks.sizes.push_back(0);
    for (std::uint32_t e = kUnvisitedNode; e != first_edge; open_edges.pop_back()) {
      e = open_edges.back();
      blocks.block_of_edge[e] = static_cast<std::uint32_t>(blocks.sizes.size() - 1);
      ++blocks.sizes.back();
    }
  };
  std::vector<std::uint32_t> depths(graph.node_count, kUnvisitedNode);
  std::vector<Frame> path;
  for (std::uint32_t root = 0; root < graph.node_count; ++root) {
    if (depths[root] != kUnvisitedNode) continue;
    depths[root] = 0;
    path.push_back({root, kUnvisitedNode, 0, 0});
    while (!path.empty()) {
      Frame& frame = path.back();
      const std::uint32_t depth = depths[frame.node];
      if (const auto edges = incidence.get_edges(frame.node); frame.next_incidence < edges.size()) {
        const std::uint32_t e = edges[frame.next_incidence++];
        const std::uint32_t neighbour = graph.edges[e].get_opposite(frame.node);
        if (depths[neighbour] == kUnvisitedNode) {
          open_edges.push_back(e);
          depths[neighbour] = depth + 1;
          path.push_back({neighbour, e, 0, depth + 1});
        } else if (e != frame.parent_edge && depths[neighbour] < depth) {
          open_edges.push_back(e);
          frame.lowpoint = std::min(frame.lowpoint, depths[neighbour]);
        }
        continue;
      }
      const Frame child = frame;
      path.pop_back();
      if (path.empty()) break;
      path.back().lowpoint = std::min(path.back().lowpoint, child.lowpoint);
      if (child.lowpoint + 1 >= depth) close_block(child.parent_edge);
    }
  }
  for (std::uint32_t e = 0; e < graph.edges.size(); ++e) {
    if (!graph.edges[e].is_loop()) continue;
    open_edges.push_back(e);
    close_block(e);
  }
  return blocks;
}

Solution find_greedy_forest(const Multigraph& graph, std::span<const std::uint32_t> order) {
  DisjointSets components(graph.node_count);
  Solution forest(graph.edges.size());
  for (const std::uint32_t e : order) {
    if (components.merge(graph.edges[e].first, graph.edges[e].second)) forest[e] = 1;
  }
  return forest;
}

// Two node-disjoint paths from the ends of one edge to those of the other, as a flow with unit node
// capacities: node v has an entry 2 v and an exit 2 v + 1.
std::vector<std::uint32_t> find_cycle_through(const Multigraph& graph, std::uint32_t source_edge,
                                              std::uint32_t target_edge) {
  struct Arc {
    std::uint32_t head;
    std::uint32_t edge;  // kUnvisitedNode unless it is the forward arc of an edge
    bool has_capacity;
  };
  const std::uint32_t source = 2 * graph.node_count;
  const std::uint32_t target = source + 1;
  std::vector<Arc> arcs;  // arc a ^ 1 is the reverse of arc a
  std::vector<std::vector<std::uint32_t>> outgoing(target + 1);
  const auto add_arc = [&](std::uint32_t tail, std::uint32_t head, std::uint32_t edge) {
    outgoing[tail].push_back(static_cast<std::uint32_t>(arcs.size()));
    arcs.push_back({head, edge, true});
    outgoing[head].push_back(static_cast<std::uint32_t>(arcs.size()));
    arcs.push_back({tail, kUnvisitedNode, false});
  };
  for (std::uint32_t v = 0; v < graph.node_count; ++v) add_arc(2 * v, 2 * v + 1, kUnvisitedNode);
  for (std::uint32_t e = 0; e < graph.edges.size(); ++e) {
    for (const std::uint32_t v : {graph.edges[e].first, graph.edges[e].second}) {
      if (e == source_edge) {
        add_arc(source, 2 * v, kUnvisitedNode);
      } else if (e == target_edge) {
        add_arc(2 * v + 1, target, kUnvisitedNode);
      } else if (!graph.edges[e].is_loop()) {
        add_arc(2 * v + 1, 2 * graph.edges[e].get_opposite(v), e);
      }
    }
  }
  for (int path = 0; path < 2; ++path) {
    std::vector<std::uint32_t> entering_arc(target + 1, kUnvisitedNode);
    std::vector<std::uint32_t> queue{source};
    for (std::size_t i = 0; i < queue.size(); ++i) {
      for (const std::uint32_t a : outgoing[queue[i]]) {
        if (!arcs[a].has_capacity || entering_arc[arcs[a].head] != kUnvisitedNode) continue;
        entering_arc[arcs[a].head] = a;
        queue.push_back(arcs[a].head);
      }
    }
    for (std::uint32_t v = target; v != source; v = arcs[entering_arc[v] ^ 1].head) {
      arcs[entering_arc[v]].has_capacity = false;
      arcs[entering_arc[v] ^ 1].has_capacity = true;
    }
  }
  // Follows the paths, because the flow may also contain cycles.
  std::vector<std::uint32_t> cycle;
  for (const std::uint32_t start :
       {graph.edges[source_edge].first, graph.edges[source_edge].second}) {
    for (std::uint32_t v = 2 * start; v != target;) {
      const Arc& arc = arcs[*std::ranges::find_if(
          outgoing[v], [&](std::uint32_t a) { return a % 2 == 0 && !arcs[a].has_capacity; })];
      if (arc.edge != kUnvisitedNode) cycle.push_back(arc.edge);
      v = arc.head;
    }
  }
  return cycle;
}

}  // namespace ftpl
