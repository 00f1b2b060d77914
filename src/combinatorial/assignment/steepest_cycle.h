// The pair of assignments with the greatest cost difference per changed entry. Their difference is
// a cycle of maximum mean in the graph with an arc of weight costs[i * n + j] from each row i to
// each column j, and an arc of the opposite weight back.
#pragma once

#include <cstddef>
#include <span>

#include "combinatorial/assignment/bipartite_graph.h"

namespace ftpl {

struct SteepestCycle {
  Matching from{};
  Matching to{};
  double upper = 0;  // a proved bound on the maximum mean
  bool is_tight = false;
};

// n >= 2.
SteepestCycle find_steepest_cycle(std::span<const double> costs, std::size_t n);

}  // namespace ftpl
