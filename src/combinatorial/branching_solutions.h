// A SolutionSet that lists its members by recursive partition.
#pragma once

#include <memory>
#include <vector>

#include "combinatorial/solution_set.h"

namespace ftpl {

class BranchingSolutions : public SolutionSet {
 public:
  using Branches = std::vector<std::unique_ptr<const BranchingSolutions>>;

  std::optional<std::vector<Solution>> list_solutions(std::size_t max_count) const final;

 protected:
  // A partition into two or more nonempty sets, or nothing if there is one member.
  virtual Branches split() const = 0;
};

}  // namespace ftpl
