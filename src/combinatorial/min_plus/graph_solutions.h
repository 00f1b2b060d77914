// The SolutionSet of the points of a DecisionGraph.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "combinatorial/min_plus/decision_graph.h"
#include "runtime/lazy.h"

namespace ftpl {

// A subclass supplies the graph, in which every state must be reachable from the roots.
class GraphSolutions : public SolutionSet {
 public:
  Result keep_minimizers(const CostLayout& layout, std::span<const Integer> costs) const final;
  Solution get_extreme(LexicographicEnd end) const final;
  std::vector<LevelRange> get_level_ranges() const override;
  SolutionCount count_solutions() const override;
  std::optional<std::vector<Solution>> list_solutions(std::size_t max_count) const final;
  std::expected<Solution, NotApplicable> draw_solution(
      const RandomIntegerSource& draw_below) const final;

 private:
  struct StateCounts {
    std::vector<Integer> by_state{};
    SolutionCount total{};
  };

  virtual const DecisionGraph& get_graph() const = 0;
  const StateCounts& get_counts() const;

  mutable Lazy<StateCounts> counts_;
};

std::unique_ptr<const SolutionSet> make_graph_solutions(DecisionGraph graph);

// SolutionSet::keep_minimizers for the points of `graph`, which may have unreachable states.
SolutionSet::Result find_graph_minimizers(const DecisionGraph& graph, const CostLayout& layout,
                                          std::span<const Integer> costs);

}  // namespace ftpl
