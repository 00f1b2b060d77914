// A multigraph whose edge k is coordinate k of a domain. Node and edge indices are zero-based.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ftpl {

struct GraphEdge {
  std::size_t from = 0;
  std::size_t to = 0;
};

// Loops and parallel edges may occur.
struct Graph {
  std::vector<std::string> node_names{};  // distinct; as the user typed them
  std::vector<GraphEdge> edges{};         // 1 to kMaxDimension

  std::size_t get_node_count() const { return node_names.size(); }
  // `node "a"`, for messages.
  std::string describe_node(std::size_t node) const;
  // `edge 3 ("a", "b")` for k = 2, for messages.
  std::string describe_edge(std::size_t k) const;
};

}  // namespace ftpl
