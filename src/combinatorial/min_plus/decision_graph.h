// The dynamic program of a set of points as an acyclic AND/OR graph, and its exact minimization.
//
// A point is a choice of one arc at each root, and recursively at each successor of a chosen arc.
// An arc assigns a level to a coordinate. Distinct choices give distinct points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "combinatorial/solution_set.h"

namespace ftpl {

struct DecisionGraph {
  struct Arc {
    std::uint32_t coordinate = 0;
    Level level = 0;
  };

  // Each arc of the state has `successor_count` states, then `term_count` indices of entries of
  // factors with several coordinates, in `links`. A state without arcs is terminal.
  struct State {
    std::size_t first_link = 0;
    std::uint32_t first_arc = 0;
    std::uint32_t arc_count = 0;
    std::uint32_t successor_count = 0;
    std::uint32_t term_count = 0;
  };

  std::size_t dimension = 0;
  Level max_level = 0;
  // The size of the layout that terms index, or 0 if there are none.
  std::size_t term_layout_size = 0;
  // If set, the graph is a DAG with one root and one terminal state, each coordinate has at most
  // one arc, and a coordinate whose arc is not chosen has level 0.
  bool omits_zero_levels = false;

  std::vector<std::uint32_t> roots{};
  std::vector<State> states{};  // each after its successors
  std::vector<Arc> arcs{};
  std::vector<std::uint32_t> links{};

  // Throws InputError if the memory is not available.
  void reserve(std::size_t state_count, std::size_t arc_count, std::size_t link_count);

  // Returns the index of the new state.
  std::uint32_t add_state(std::size_t successor_count, std::size_t term_count = 0) {
    states.push_back({links.size(), static_cast<std::uint32_t>(arcs.size()), 0,
                      static_cast<std::uint32_t>(successor_count),
                      static_cast<std::uint32_t>(term_count)});
    return static_cast<std::uint32_t>(states.size() - 1);
  }

  // Adds an arc to the last state. The caller appends its links.
  void add_arc(std::size_t coordinate, Level level) {
    arcs.push_back({static_cast<std::uint32_t>(coordinate), level});
    ++states.back().arc_count;
  }

  // Requires that every state is reachable from the roots.
  bool has_one_point() const;

  // Arcs are numbered from 0 within their state.
  std::span<const std::uint32_t> get_links(const State& state, std::size_t arc) const {
    const std::size_t link_count = state.successor_count + state.term_count;
    return {links.data() + state.first_link + arc * link_count, link_count};
  }
  std::span<const std::uint32_t> get_successors(const State& state, std::size_t arc) const {
    return get_links(state, arc).first(state.successor_count);
  }
};

// The subgraph of the points of least cost. All its states are reachable from the roots. If
// `layout` has a factor with several coordinates, it must be the layout of the graph's terms.
DecisionGraph keep_tight_arcs(const DecisionGraph& graph, const CostLayout& layout,
                              std::span<const Integer> costs);

bool has_coupling_factor(const CostLayout& layout);
// Whether the table of some factor has a nonzero entry.
bool has_nonzero_table(const CostLayout& layout, std::span<const Integer> costs);

}  // namespace ftpl
