#include "combinatorial/graph.h"

#include <fmt/format.h>

namespace ftpl {

std::string Graph::describe_node(std::size_t node) const {
  return fmt::format("node {:?}", node_names[node]);
}

std::string Graph::describe_edge(std::size_t k) const {
  return fmt::format("edge {} ({:?}, {:?})", k + 1, node_names[edges[k].from],
                     node_names[edges[k].to]);
}

}  // namespace ftpl
