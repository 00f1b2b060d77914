// A SolutionSet that stores its members.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "combinatorial/solution_set.h"

namespace ftpl {

// The most tied points to list where the structure cannot apply a tie rule. They take about 64 MB.
inline std::size_t get_max_listed_count(std::size_t dimension) {
  return (std::size_t{1} << 24U) / (dimension + 10);
}

// `members` must be nonempty and in increasing lexicographic order. The result admits any layout.
std::unique_ptr<const SolutionSet> make_listed_solutions(std::vector<Solution> members);

}  // namespace ftpl
