// The rankings that respect an ordered partition of the items: each class takes consecutive ranks,
// in any order. The minimizers of a linear cost are again such a set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "combinatorial/solution_set.h"

namespace ftpl {

// The most items to which a cost that is not linear in their ranks may assign ranks.
inline constexpr std::size_t kMaxAssignedItems = 1000;

class RankingSolutions final : public SolutionSet {
 public:
  // All rankings.
  explicit RankingSolutions(std::size_t item_count);

  Result keep_minimizers(const CostLayout& layout, std::span<const Integer> costs) const override;
  Solution get_extreme(LexicographicEnd end) const override;
  std::vector<LevelRange> get_level_ranges() const override;
  SolutionCount count_solutions() const override;
  std::optional<std::vector<Solution>> list_solutions(std::size_t max_count) const override;
  std::expected<Solution, NotApplicable> draw_solution(
      const RandomIntegerSource& draw_below) const override;

 private:
  Result keep_best_assignments(const CostLayout& layout, std::span<const Integer> costs) const;

  std::vector<std::uint32_t> items_;  // by rank; increasing within a class
  std::vector<LevelRange> ties_;      // the ranks of each class of several items
};

}  // namespace ftpl
