// Cost vectors that are sums of functions of one coordinate each, such as distances to a point.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "combinatorial/solution_set.h"
#include "combinatorial/structured_domain.h"

namespace ftpl {

// The value of coordinate k's term at a level.
using LevelTerm = std::function<std::int64_t(std::size_t k, Level level)>;

struct SeparableCost {
  CostLayout layout;
  std::vector<std::int64_t> entries;
  std::vector<std::size_t> coordinates;  // the one that each entry belongs to

  // The cost vector of the sum over k of weights[k] * term(k, levels[k]).
  template <typename Number>
  std::vector<Number> apply_weights(std::span<const Number> weights) const {
    std::vector<Number> costs(entries.size());
    for (std::size_t i = 0; i < costs.size(); ++i) {
      if (entries[i] != 0)
        costs[i] = weights[coordinates[i]] * Number(static_cast<double>(entries[i]));
    }
    return costs;
  }
};

// Equals the sum of the terms, up to a constant, on the points within `ranges`. A term that is
// affine within its range becomes a slope, and any other a factor.
SeparableCost make_separable_cost(const StructuredDomain& domain,
                                  std::span<const LevelRange> ranges, const LevelTerm& term);

// The lowest and the highest level of each axis.
std::vector<LevelRange> get_axis_ranges(const StructuredDomain& domain);

inline Level get_distance_to_range(Level level, LevelRange range) {
  return level < range.lowest ? range.lowest - level : level - std::min(level, range.highest);
}

// The members within `ranges`, of which there must be one. Where `solutions` admits no factors, it
// applies only the ranges that are an end of their axis.
std::unique_ptr<const SolutionSet> keep_within_ranges(const StructuredDomain& domain,
                                                      const SolutionSet& solutions,
                                                      std::span<const LevelRange> ranges);

}  // namespace ftpl
