#include "combinatorial/greedy/forest_solutions.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "combinatorial/separable_costs.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// In rational operations times the 64-bit words of their operands: about 50 ms.
constexpr std::size_t kMaxForestCountingWork = 200'000;

// The matrix-tree theorem: the count is the product of the pivots of the Laplacian, whose nodes are
// eliminated in order of least degree. Returns nothing beyond kMaxForestCountingWork.
std::optional<Integer> count_forests(const Multigraph& graph, const EdgeBlocks& blocks) {
  std::size_t work = 0;
  for (const std::uint32_t size : blocks.sizes) work += size > 1 ? std::size_t{10} * size : 0;
  if (work > kMaxForestCountingWork) return std::nullopt;
  std::vector<std::map<std::uint32_t, Rational>> weights(graph.node_count);
  for (std::size_t e = 0; e < graph.edges.size(); ++e) {
    if (blocks.is_alone(e)) continue;
    const auto [a, b] = graph.edges[e];
    weights[b][a] = ++weights[a][b];
  }
  std::set<std::pair<std::size_t, std::uint32_t>> by_degree;
  for (std::uint32_t v = 0; v < graph.node_count; ++v) {
    if (!weights[v].empty()) by_degree.emplace(weights[v].size(), v);
  }
  Rational count = 1;
  while (!by_degree.empty()) {
    const auto [degree, v] = by_degree.extract(by_degree.begin()).value();
    if (degree == 0) continue;
    Rational pivot = 0;
    for (const auto& [a, weight] : weights[v]) pivot += weight;
    work += degree * degree * mpz_size(mpq_numref(pivot.backend().data()));
    if (work > kMaxForestCountingWork) return std::nullopt;
    count *= pivot;
    for (const auto& [a, weight] : weights[v]) by_degree.erase({weights[a].size(), a});
    for (const auto& [a, weight] : weights[v]) {
      weights[a].erase(v);
      const Rational share = weight / pivot;
      for (auto b = weights[v].upper_bound(a); b != weights[v].end(); ++b)
        weights[b->first][a] = weights[a][b->first] += share * b->second;
      by_degree.emplace(weights[a].size(), a);
    }
  }
  return Integer(numerator(count));
}

// A block has at least as many spanning trees as edges. Also, each node of a search order may
// choose any edge to an earlier node.
Integer bound_forest_count(const Multigraph& graph, const EdgeBlocks& blocks) {
  Integer by_blocks = 1;
  for (const std::uint32_t size : blocks.sizes) by_blocks *= size;
  Integer by_nodes = 1;
  const IncidenceLists incidence(graph);
  std::vector<bool> is_reached(graph.node_count);
  for (std::uint32_t root = 0; root < graph.node_count; ++root) {
    std::vector<std::uint32_t> queue{root};
    for (std::size_t i = 0; i < queue.size(); ++i) {
      const std::uint32_t v = queue[i];
      if (is_reached[v]) continue;
      is_reached[v] = true;
      std::size_t choice_count = 0;
      for (const std::uint32_t e : incidence.get_edges(v)) {
        queue.push_back(graph.edges[e].get_opposite(v));
        choice_count += is_reached[queue.back()] ? 1 : 0;
      }
      if (choice_count > 1) by_nodes *= choice_count;
    }
  }
  return std::max(by_blocks, by_nodes);
}

}  // namespace

// Kruskal's algorithm by classes of equal cost. A class joins new nodes, which stand for the
// components of the cheaper edges.
SolutionSet::Result ForestSolutions::keep_minimizers(const CostLayout& layout,
                                                     std::span<const Integer> costs) const {
  const auto separable = SeparableCosts::make(layout, costs);
  if (!separable) return std::unexpected(separable.error());
  std::vector<Integer> storage;
  const std::span<const Integer> slopes = separable->get_slopes(storage);
  std::vector<std::uint32_t> order;
  for (std::uint32_t e = 0; e < graph_.edges.size(); ++e) {
    if (!graph_.edges[e].is_loop()) order.push_back(e);
  }
  std::ranges::stable_sort(order,
                           [&](std::uint32_t a, std::uint32_t b) { return slopes[a] < slopes[b]; });

  Multigraph minor{.node_count = 1, .edges = std::vector<UndirectedEdge>(graph_.edges.size())};
  DisjointSets components(graph_.node_count);
  std::vector<std::uint32_t> new_nodes(graph_.node_count);
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    const std::uint32_t first_new_node = minor.node_count;
    for (; end < order.size() && slopes[order[end]] == slopes[order[first]]; ++end) {
      const std::uint32_t a = components.find_root(graph_.edges[order[end]].first);
      const std::uint32_t b = components.find_root(graph_.edges[order[end]].second);
      if (a == b) continue;
      if (new_nodes[a] < first_new_node) new_nodes[a] = minor.node_count++;
      if (new_nodes[b] < first_new_node) new_nodes[b] = minor.node_count++;
      minor.edges[order[end]] = {new_nodes[a], new_nodes[b]};
    }
    for (std::size_t i = first; i < end; ++i)
      components.merge(graph_.edges[order[i]].first, graph_.edges[order[i]].second);
  }
  return std::make_unique<ForestSolutions>(std::move(minor));
}

Solution ForestSolutions::get_extreme(LexicographicEnd end) const {
  std::vector<std::uint32_t> order(graph_.edges.size());
  std::iota(order.begin(), order.end(), 0U);
  if (end == LexicographicEnd::kLeast) std::ranges::reverse(order);
  return find_greedy_forest(graph_, order);
}

std::vector<LevelRange> ForestSolutions::get_level_ranges() const {
  const EdgeBlocks blocks = find_edge_blocks(graph_);
  std::vector<LevelRange> ranges(graph_.edges.size());
  for (std::size_t e = 0; e < ranges.size(); ++e) {
    if (!graph_.edges[e].is_loop()) ranges[e] = {blocks.is_alone(e) ? 1U : 0U, 1};
  }
  return ranges;
}

SolutionCount ForestSolutions::count_solutions() const {
  const EdgeBlocks blocks = find_edge_blocks(graph_);
  if (auto count = count_forests(graph_, blocks)) return {std::move(*count)};
  return {bound_forest_count(graph_, blocks), true};
}

// Wilson's algorithm, which adds loop-erased random walks, on the graph without its bridges.
std::expected<Solution, NotApplicable> ForestSolutions::draw_solution(
    const RandomIntegerSource& draw_below) const {
  const EdgeBlocks blocks = find_edge_blocks(graph_);
  Solution forest(graph_.edges.size());
  Multigraph cyclic = graph_;
  DisjointSets components(graph_.node_count);
  for (std::size_t e = 0; e < forest.size(); ++e) {
    UndirectedEdge& edge = cyclic.edges[e];
    if (blocks.is_alone(e)) forest[e] = std::exchange(edge, {}).is_loop() ? 0 : 1;
    components.merge(edge.first, edge.second);
  }

  std::uint64_t bits = 0;
  int bit_count = 0;
  const auto draw_index = [&](std::size_t size) {
    for (const auto width = static_cast<int>(std::bit_width(size - 1));;) {
      if (bit_count < width) {
        Cancellation::check();
        bit_count = 60;
        bits = draw_below(std::uint64_t{1} << bit_count).convert_to<std::uint64_t>();
      }
      const std::uint64_t index = bits & ((std::uint64_t{1} << width) - 1);
      bits >>= width;
      bit_count -= width;
      if (index < size) return index;
    }
  };
  const IncidenceLists incidence(cyclic);
  std::vector<std::uint8_t> is_attached(graph_.node_count);
  for (std::uint32_t v = 0; v < graph_.node_count; ++v)
    is_attached[v] = components.find_root(v) == v;
  std::vector<std::uint32_t> last_exit(graph_.node_count);
  for (std::uint32_t start = 0; start < graph_.node_count; ++start) {
    for (std::uint32_t v = start; !is_attached[v]; v = cyclic.edges[last_exit[v]].get_opposite(v)) {
      const auto edges = incidence.get_edges(v);
      last_exit[v] = edges[draw_index(edges.size())];
    }
    for (std::uint32_t v = start; !is_attached[v]; v = cyclic.edges[last_exit[v]].get_opposite(v)) {
      is_attached[v] = 1;
      forest[last_exit[v]] = 1;
    }
  }
  return forest;
}

// Deletion and contraction. A contracted edge remains as a bridge to a leaf.
BranchingSolutions::Branches ForestSolutions::split() const {
  const EdgeBlocks blocks = find_edge_blocks(graph_);
  std::size_t e = 0;
  while (e < graph_.edges.size() && blocks.is_alone(e)) ++e;
  Branches branches;
  if (e == graph_.edges.size()) return branches;
  const UndirectedEdge chosen = graph_.edges[e];
  Multigraph minor = graph_;
  minor.edges[e] = {};
  branches.push_back(std::make_unique<ForestSolutions>(minor));
  for (UndirectedEdge& edge : minor.edges) {
    if (edge.first == chosen.second) edge.first = chosen.first;
    if (edge.second == chosen.second) edge.second = chosen.first;
  }
  minor.edges[e] = chosen;
  branches.push_back(std::make_unique<ForestSolutions>(std::move(minor)));
  return branches;
}

}  // namespace ftpl
