// Sparse bipartite graphs with as many rows as columns, and exact algorithms on their perfect
// matchings. A matching is the column of each row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "numeric/rational.h"

namespace ftpl {

using Matching = std::vector<std::uint32_t>;

// Compressed rows. The index of an edge is its position in `columns`.
struct BipartiteGraph {
  std::vector<std::uint32_t> offsets{0};
  std::vector<std::uint32_t> columns{};  // increasing within a row

  std::size_t get_size() const { return offsets.size() - 1; }
  std::span<const std::uint32_t> get_columns(std::size_t row) const {
    return std::span(columns).subspan(offsets[row], offsets[row + 1] - offsets[row]);
  }
  // Makes a row of the columns appended since the last call.
  void finish_row() { offsets.push_back(static_cast<std::uint32_t>(columns.size())); }
};

// A graph with one of its perfect matchings.
struct MatchedGraph {
  BipartiteGraph graph{};
  Matching matching{};
};

Matching invert_matching(const Matching& matching);

// The subgraph whose perfect matchings are those of least cost in `graph`, which has one. `costs`
// is by edge.
MatchedGraph find_tight_subgraph(const BipartiteGraph& graph, std::span<const Integer> costs);

// Removes the edges that are in no perfect matching. Returns the rows of each connected component
// of the result that has more than one: the blocks of the Dulmage-Mendelsohn decomposition.
std::vector<std::vector<std::uint32_t>> remove_unmatchable_edges(MatchedGraph& matched);

// Changes the matching so that `row` has `column`, one of its edges, and earlier rows keep theirs.
// Returns false, and changes nothing, if that is impossible. `row_of_column` is the inverse
// matching. `is_visited` is by row, and may be kept between failed calls with the same `row`.
bool reroute_matching(const BipartiteGraph& graph, std::uint32_t row, std::uint32_t column,
                      Matching& matching, Matching& row_of_column, std::vector<bool>& is_visited);

}  // namespace ftpl
