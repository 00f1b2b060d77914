// Reads knapsacks, assignments, rankings, and the domains of graphs.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "base/serialization.h"
#include "io/edge_list.h"
#include "model/domain_readers.h"

namespace ftpl {
namespace {

constexpr std::uint64_t kMaxKnapsackWeight = std::uint64_t{1} << 40U;

// Reads a list, or a table of one row or one column.
std::vector<std::uint64_t> read_item_weights(const DomainInput& input) {
  const ConfigNode& setting = input.setting;
  const NumericTable table = setting.table();
  if (!setting.is_list()) input.tables.push_back(table.summary());
  const std::size_t item_count = table.rows() * table.columns();
  if (std::min(table.rows(), table.columns()) != 1 || item_count > kMaxDimension) {
    setting.throw_error(
        fmt::format("expected one row or one column of 1 to {} weights, found {} rows of {}",
                    kMaxDimension, table.rows(), table.columns()));
  }
  std::vector<std::uint64_t> weights;
  for (const double weight : table.matrix().values) {
    if (weight < 0 || weight > kMaxKnapsackWeight || weight != std::floor(weight)) {
      setting.throw_error(
          fmt::format("item {} has the weight {}: expected a whole number from 0 to {}",
                      weights.size() + 1, weight, kMaxKnapsackWeight));
    }
    weights.push_back(static_cast<std::uint64_t>(weight));
  }
  return weights;
}

// A lower bound: every subset of the lightest items that fit together is a point.
double bound_knapsack_point_count(std::vector<std::uint64_t> weights, std::uint64_t capacity) {
  std::ranges::sort(weights);
  double count = 1;
  for (const std::uint64_t weight : weights) {
    if (weight > capacity) break;
    capacity -= weight;
    count *= 2;
  }
  return count;
}

// A lower bound for a connected graph: in breadth-first order, each node but the first may take any
// edge to an earlier node.
double bound_spanning_tree_count(const Graph& graph) {
  std::vector<std::vector<std::size_t>> neighbours(graph.get_node_count());
  for (const auto& [from, to] : graph.edges) {
    if (from == to) continue;
    neighbours[from].push_back(to);
    neighbours[to].push_back(from);
  }
  std::vector<std::size_t> order{0};
  std::vector<double> earlier_edge_counts(graph.get_node_count());
  earlier_edge_counts[0] = 1;
  double count = 1;
  for (std::size_t i = 0; i < order.size(); ++i) {
    count *= earlier_edge_counts[order[i]];
    for (const std::size_t neighbour : neighbours[order[i]]) {
      if (earlier_edge_counts[neighbour]++ == 0) order.push_back(neighbour);
    }
  }
  return count;
}

// Numbers the nodes in order of their first occurrence.
Graph read_graph(const DomainInput& input, std::span<const std::string> known_nodes) {
  EdgeList list = read_edge_list(input.setting, known_nodes);
  list.summary.key = input.section.name() + '.' + input.setting.name();
  input.tables.push_back(std::move(list.summary));
  Graph graph;
  std::map<std::string, std::size_t> node_indices;
  const auto find_or_add_node = [&](const std::string& name) {
    const auto [entry, is_new] = node_indices.emplace(name, graph.node_names.size());
    if (is_new) graph.node_names.push_back(name);
    return entry->second;
  };
  for (const auto& [from, to] : list.edges)
    graph.edges.push_back({find_or_add_node(from), find_or_add_node(to)});
  return graph;
}

std::size_t find_node(const Graph& graph, const ConfigNode& setting) {
  const std::string name = read_node_name(setting);
  const auto match = std::ranges::find(graph.node_names, name);
  if (match == graph.node_names.end()) {
    setting.throw_error(fmt::format("no edge has the node {}; the first is {}", quote_excerpt(name),
                                    graph.describe_edge(0)));
  }
  return static_cast<std::size_t>(match - graph.node_names.begin());
}

DomainDefinition define_domain(const DomainInput& input, std::uint64_t table_digest,
                               const std::function<StructuredDomainPointer()>& make_domain,
                               double min_point_count = 1) {
  DomainDefinition domain =
      define_structured_domain(input.setting.with_source_location(make_domain), min_point_count);
  domain.digest = table_digest;
  return domain;
}

}  // namespace

DomainDefinition read_knapsack(const DomainInput& input) {
  const std::vector<std::uint64_t> weights = read_item_weights(input);
  const std::uint64_t capacity =
      input.section.require("capacity").get_integer(0, kMaxKnapsackWeight);
  return define_domain(
      input, digest_values(weights), [&] { return make_knapsack_domain(weights, capacity); },
      bound_knapsack_point_count(weights, capacity));
}

DomainDefinition read_assignments(const DomainInput& input) {
  const auto max_size = static_cast<std::size_t>(std::sqrt(kMaxDimension));
  const std::size_t size = input.setting.get_integer(1, max_size);
  return define_domain(input, 0, [&] { return make_assignment_domain(size); });
}

DomainDefinition read_rankings(const DomainInput& input) {
  const std::size_t size = input.setting.get_integer(1, kMaxDimension);
  return define_domain(input, 0, [&] { return make_ranking_domain(size); });
}

DomainDefinition read_paths(const DomainInput& input) {
  const ConfigNode& source = input.section.require("source");
  const ConfigNode& target = input.section.require("target");
  const std::array terminals{read_node_name(source), read_node_name(target)};
  if (terminals[0] == terminals[1]) target.throw_unexpected_value("a node other than the source");
  const Graph graph = read_graph(input, terminals);
  const std::size_t source_index = find_node(graph, source);
  const std::size_t target_index = find_node(graph, target);
  return define_domain(input, digest_values(graph.node_names, graph.edges),
                       [&] { return make_path_domain(graph, source_index, target_index); });
}

DomainDefinition read_spanning_trees(const DomainInput& input) {
  const Graph graph = read_graph(input, {});
  return define_domain(
      input, digest_values(graph.edges), [&] { return make_spanning_tree_domain(graph); },
      bound_spanning_tree_count(graph));
}

}  // namespace ftpl
