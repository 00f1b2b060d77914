// Parses delimited text with a row (from, to) per edge. docs/domains.md has the rules.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/files.h"
#include "io/table_layout.h"

namespace ftpl {

struct EdgeList {
  std::vector<std::array<std::string, 2>> edges{};  // node names
  TableSummary summary{};
};

// The name of a node that is typed as `text`. "3.0" and "3.000e+00" name the node "3".
std::string normalize_node_name(std::string_view text);

// `known_nodes` are names that the caller expects among the nodes, which helps to detect a header.
EdgeList parse_csv_edge_list(const FileBytes& file, const TableLayout& layout,
                             std::span<const std::string> known_nodes);

}  // namespace ftpl
