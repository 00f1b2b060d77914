// The indices that the points of a structured domain would have if they were listed.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "combinatorial/solution_set.h"
#include "model/structure/structured_problem.h"

namespace ftpl {

// Whether StructuredDomain::find_index succeeds.
bool has_point_indices(const StructuredProblem& problem);

// The members' indices in increasing order. Empty if the domain has no indices, or if the members
// have more than 4e9 coordinates in all.
std::optional<std::vector<std::uint64_t>> list_point_indices(const StructuredDomain& domain,
                                                             const SolutionSet& solutions);

}  // namespace ftpl
