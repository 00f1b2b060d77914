// The points whose levels sum to `total` and are 0 outside a set of coordinates, the support. The
// minimizers of a linear cost over such a face form another, so they need no dynamic program.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "combinatorial/min_plus/decision_graph.h"
#include "runtime/lazy.h"

namespace ftpl {

// Of the dynamic program whose states are the partial sums of `dimension` levels.
double count_sum_transitions(std::size_t dimension, std::size_t total);

class SimplexFaceSolutions final : public SolutionSet {
 public:
  // `support` is increasing and not empty.
  SimplexFaceSolutions(std::size_t dimension, Level total, std::vector<std::size_t> support)
      : dimension_(dimension), total_(total), support_(std::move(support)) {}
  // The whole simplex.
  SimplexFaceSolutions(std::size_t dimension, Level total);

  Result keep_minimizers(const CostLayout& layout, std::span<const Integer> costs) const override;
  Solution get_extreme(LexicographicEnd end) const override;
  std::vector<LevelRange> get_level_ranges() const override;
  SolutionCount count_solutions() const override;
  std::optional<std::vector<Solution>> list_solutions(std::size_t max_count) const override;
  std::expected<Solution, NotApplicable> draw_solution(
      const RandomIntegerSource& draw_below) const override;

 private:
  DecisionGraph make_graph() const;

  std::size_t dimension_;
  Level total_;
  std::vector<std::size_t> support_;
  mutable Lazy<DecisionGraph> graph_;
};

}  // namespace ftpl
