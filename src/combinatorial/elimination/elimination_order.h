// Chooses the order in which bucket elimination removes the coordinates of a grid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "combinatorial/cost_layout.h"

namespace ftpl {

struct EliminationBucket {
  std::uint32_t coordinate = 0;
  std::vector<std::uint32_t> separator{};  // increasing
  std::vector<std::uint32_t> factors{};    // those whose first eliminated coordinate this is
  std::vector<std::uint32_t> children{};   // earlier buckets
  double entry_count = 0;
};

struct BucketTree {
  // If `entry_count` exceeds kMaxTransitions, they end with the one at which it does.
  std::vector<EliminationBucket> buckets{};
  double entry_count = 0;
};

// A bucket for each coordinate that has several levels and occurs in a factor. The order is the
// better of the coordinates' own, which suits bands and lattices, and the greedy one that always
// eliminates the smallest table.
BucketTree find_bucket_tree(const CostLayout& layout, std::span<const Level> level_counts);

}  // namespace ftpl
