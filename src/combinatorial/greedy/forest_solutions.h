// The maximal spanning forests of a multigraph. The minimizers of a linear cost are again such a
// set, of a minor in which an excluded edge is a loop and a required edge is a bridge.
#pragma once

#include <utility>

#include "combinatorial/branching_solutions.h"
#include "combinatorial/greedy/multigraph.h"

namespace ftpl {

class ForestSolutions final : public BranchingSolutions {
 public:
  explicit ForestSolutions(Multigraph graph) : graph_(std::move(graph)) {}

  Result keep_minimizers(const CostLayout& layout, std::span<const Integer> costs) const override;
  Solution get_extreme(LexicographicEnd end) const override;
  std::vector<LevelRange> get_level_ranges() const override;
  SolutionCount count_solutions() const override;
  std::expected<Solution, NotApplicable> draw_solution(
      const RandomIntegerSource& draw_below) const override;

 private:
  Branches split() const override;

  Multigraph graph_;
};

}  // namespace ftpl
