// Reads the edges of a graph from a setting: inline rows, a file, or a file with its layout.
#pragma once

#include <span>
#include <string>

#include "io/config_node.h"
#include "io/csv/csv_edge_list.h"

namespace ftpl {

// A node is an integer or a name. The integer 3 and the name "3" are one node.
std::string read_node_name(const ConfigNode& setting);

// Returns 1 to kMaxDimension edges. `known_nodes` is as for parse_csv_edge_list.
EdgeList read_edge_list(const ConfigNode& setting, std::span<const std::string> known_nodes);

}  // namespace ftpl
