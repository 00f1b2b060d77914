// The states of the dynamic program of a knapsack.
//
// Stage s decides one item. The states at its start, boundary s, are the remaining capacities that
// the earlier items can leave, in increasing order. All that suffice for every later item are
// merged, so a common divisor of the weights, or a large capacity, adds no states. The states of a
// boundary are numbered from 1, and 0 stands for an infeasible state.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "combinatorial/min_plus/min_plus.h"

namespace ftpl {

struct KnapsackStage {
  std::size_t item = 0;
  // Of each state of boundary s, in boundary s + 1.
  std::vector<ItemLinks> successors{};
  // Of each state of boundary s + 1, in boundary s. Skipping the item leads to the last state from
  // the last `merged_count` states, which state successors.size() + 1 stands for.
  std::vector<ItemLinks> predecessors{};
  std::size_t merged_count = 0;
};

// One stage for each item that fits. Throws InputError if they exceed kMaxTransitions.
std::vector<KnapsackStage> make_knapsack_stages(std::span<const std::uint64_t> weights,
                                                std::uint64_t capacity);

}  // namespace ftpl
