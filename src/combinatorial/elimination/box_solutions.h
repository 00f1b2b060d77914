// The points of a grid whose levels lie in given ranges. The minimizers of a linear cost over a box
// form another, so they need no dynamic program.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "combinatorial/elimination/elimination_plan.h"
#include "combinatorial/min_plus/decision_graph.h"
#include "runtime/lazy.h"

namespace ftpl {

class BoxSolutions final : public SolutionSet {
 public:
  // `plan` must outlive this set.
  BoxSolutions(const EliminationPlan& plan, std::vector<LevelRange> ranges)
      : plan_(plan), ranges_(std::move(ranges)) {}
  // The whole grid.
  explicit BoxSolutions(const EliminationPlan& plan);

  Result keep_minimizers(const CostLayout& layout, std::span<const Integer> costs) const override;
  Solution get_extreme(LexicographicEnd end) const override;
  std::vector<LevelRange> get_level_ranges() const override { return ranges_; }
  SolutionCount count_solutions() const override;
  std::optional<std::vector<Solution>> list_solutions(std::size_t max_count) const override;
  std::expected<Solution, NotApplicable> draw_solution(
      const RandomIntegerSource& draw_below) const override;

 private:
  DecisionGraph make_graph() const;

  const EliminationPlan& plan_;
  std::vector<LevelRange> ranges_;
  mutable Lazy<DecisionGraph> graph_;
};

}  // namespace ftpl
