#pragma once

#include "combinatorial/min_plus/decision_graph.h"

namespace ftpl {

// The least or the greatest point of `graph`, in which every state is reachable from the roots.
Solution find_lexicographic_extreme(const DecisionGraph& graph, LexicographicEnd end);

}  // namespace ftpl
