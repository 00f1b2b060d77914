#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "combinatorial/greedy/index_sorter.h"
#include "combinatorial/greedy/tree_search.h"
#include "combinatorial/separable_costs.h"

namespace ftpl {
namespace {

class KruskalSearch final : public TreeSearch {
 public:
  KruskalSearch(const Multigraph& graph, std::size_t bridge_count);

  std::span<const std::uint32_t> find_tree(const double* costs, const double* bonuses) override;
  bool is_unique(double margin) override;
  void find_replacements(double* replacements) override;

 private:
  // A component of Kruskal's algorithm is a linked list, named by its first node.
  struct ListNode {
    std::uint32_t next = 0;
    std::uint32_t last = 0;  // of the list that starts here
    std::uint32_t size = 0;  // likewise
  };
  struct RootedNode {
    std::uint32_t degree = 0;
    std::uint32_t parent = 0;
    std::uint32_t parent_edge = 0;
    std::uint32_t height_order = 0;  // greater than that of each descendant
  };

  void tabulate_path_maxima();
  double get_path_maximum(UndirectedEdge edge) const;
  void root_tree();

  const Multigraph& graph_;
  std::size_t bridge_count_;
  IndexSorter sorter_;
  std::vector<double> weights_;
  std::vector<std::uint32_t> tree_edges_;
  std::vector<std::uint32_t> other_edges_;  // in increasing order of weight
  std::vector<std::uint32_t> components_;
  std::vector<ListNode> lists_;
  std::vector<double> link_weights_;      // of the edge that linked each node to the next
  std::vector<std::uint32_t> positions_;  // in the final list
  std::vector<double> range_maxima_;      // row r: the maxima of 2^r consecutive link weights
  std::vector<RootedNode> rooted_;
  DisjointSets covered_;
};

KruskalSearch::KruskalSearch(const Multigraph& graph, std::size_t bridge_count)
    : graph_(graph),
      bridge_count_(bridge_count),
      weights_(graph.edges.size()),
      tree_edges_(graph.node_count - 1),
      other_edges_(graph.edges.size() - tree_edges_.size()),
      components_(graph.node_count),
      lists_(graph.node_count),
      link_weights_(graph.node_count),
      positions_(graph.node_count),
      range_maxima_(link_weights_.size() *
                    static_cast<std::size_t>(std::bit_width(graph.node_count))),
      rooted_(graph.node_count),
      covered_(graph.node_count) {}

std::span<const std::uint32_t> KruskalSearch::find_tree(const double* costs,
                                                        const double* bonuses) {
  for (std::size_t e = 0; e < weights_.size(); ++e) weights_[e] = costs[e] - bonuses[e];
  const std::span<const std::uint32_t> order = sorter_.sort(weights_);
  for (std::uint32_t v = 0; v < graph_.node_count; ++v) {
    components_[v] = v;
    lists_[v] = {v, v, 1};
  }
  std::uint32_t* other_edge = other_edges_.data();
  auto next_edge = order.begin();
  for (std::uint32_t& tree_edge : tree_edges_) {
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    for (;; *other_edge++ = tree_edge) {
      tree_edge = *next_edge++;
      a = components_[graph_.edges[tree_edge].first];
      b = components_[graph_.edges[tree_edge].second];
      if (a != b) break;
    }
    const std::uint32_t larger = lists_[a].size < lists_[b].size ? b : a;
    const std::uint32_t smaller = a ^ b ^ larger;
    for (std::uint32_t v = smaller, count = lists_[smaller].size; count-- > 0; v = lists_[v].next)
      components_[v] = larger;
    ListNode& list = lists_[larger];
    link_weights_[list.last] = weights_[tree_edge];
    lists_[list.last].next = smaller;
    list.last = lists_[smaller].last;
    list.size += lists_[smaller].size;
  }
  std::copy(next_edge, order.end(), other_edge);
  return tree_edges_;
}

// Every component was a segment of the final list. So the greatest weight on the tree path between
// two nodes is the greatest link weight between their positions, which a sparse table gives.
void KruskalSearch::tabulate_path_maxima() {
  const std::size_t n = graph_.node_count;
  for (std::uint32_t position = 0, v = components_[0]; position < n; ++position) {
    positions_[v] = position;
    range_maxima_[position] = link_weights_[v];
    v = lists_[v].next;
  }
  double* row = range_maxima_.data();
  for (std::size_t half = 1; 2 * half < n; half *= 2, row += n) {
    for (std::size_t i = 0; i + 2 * half < n; ++i) row[n + i] = std::max(row[i], row[i + half]);
  }
}

double KruskalSearch::get_path_maximum(UndirectedEdge edge) const {
  if (edge.is_loop()) return -HUGE_VAL;
  const std::uint32_t a = positions_[edge.first];
  const std::uint32_t b = positions_[edge.second];
  const std::uint32_t first = std::min(a, b);
  const std::uint32_t end = a ^ b ^ first;
  const auto power = static_cast<std::size_t>(std::bit_width(end - first) - 1);
  const double* row = &range_maxima_[power * graph_.node_count];
  return std::max(row[first], row[end - (1U << power)]);
}

bool KruskalSearch::is_unique(double margin) {
  tabulate_path_maxima();
  return std::ranges::all_of(other_edges_, [&](std::uint32_t e) {
    return graph_.edges[e].is_loop() ||
           is_gap_above(get_path_maximum(graph_.edges[e]), weights_[e], margin);
  });
}

// Removes leaves until one node remains. A node holds the exclusive or of its remaining neighbours
// and edges, which for a leaf are its parent and the edge to it.
void KruskalSearch::root_tree() {
  std::ranges::fill(rooted_, RootedNode{});
  for (const std::uint32_t e : tree_edges_) {
    const UndirectedEdge edge = graph_.edges[e];
    for (const std::uint32_t v : {edge.first, edge.second}) {
      ++rooted_[v].degree;
      rooted_[v].parent ^= edge.get_opposite(v);
      rooted_[v].parent_edge ^= e;
    }
  }
  std::uint32_t* const leaves = positions_.data();
  std::uint32_t leaf_count = 0;
  for (std::uint32_t v = 0; v < graph_.node_count; ++v) {
    leaves[leaf_count] = v;
    leaf_count += rooted_[v].degree == 1 ? 1 : 0;
  }
  for (std::uint32_t i = 0; i + 1 < graph_.node_count; ++i) {
    RootedNode& leaf = rooted_[leaves[i]];
    RootedNode& parent = rooted_[leaf.parent];
    leaf.height_order = i;
    parent.height_order = graph_.node_count;
    parent.parent ^= leaves[i];
    parent.parent_edge ^= leaf.parent_edge;
    if (leaf_count == graph_.node_count) continue;
    leaves[leaf_count] = leaf.parent;
    leaf_count += --parent.degree == 1 ? 1 : 0;
  }
}

// Each other edge, in increasing order of weight, replaces the edges of its tree path that no
// earlier one does. Union-find contracts those.
void KruskalSearch::find_replacements(double* replacements) {
  tabulate_path_maxima();
  for (const std::uint32_t e : other_edges_) replacements[e] = get_path_maximum(graph_.edges[e]);
  for (const std::uint32_t e : tree_edges_) replacements[e] = HUGE_VAL;
  root_tree();
  covered_.reset();
  std::size_t uncovered_count = tree_edges_.size() - bridge_count_;
  for (auto e = other_edges_.begin(); uncovered_count > 0; ++e) {
    std::uint32_t a = covered_.find_root(graph_.edges[*e].first);
    std::uint32_t b = covered_.find_root(graph_.edges[*e].second);
    for (; a != b; --uncovered_count) {
      const std::uint32_t lower = rooted_[a].height_order < rooted_[b].height_order ? a : b;
      b ^= a ^ lower;
      replacements[rooted_[lower].parent_edge] = weights_[*e];
      a = covered_.find_root(rooted_[lower].parent);
      covered_.merge(lower, a);
    }
  }
}

}  // namespace

std::unique_ptr<TreeSearch> make_kruskal_search(const Multigraph& graph, std::size_t bridge_count) {
  return std::make_unique<KruskalSearch>(graph, bridge_count);
}

}  // namespace ftpl
