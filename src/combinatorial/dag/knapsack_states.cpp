#include "combinatorial/dag/knapsack_states.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Merges the states that skipping and taking an item lead to from `states`, capped at `max_state`.
// Records the links in `stage`, unless it is null.
void advance_knapsack_states(std::span<const std::uint64_t> states, std::uint64_t weight,
                             std::uint64_t max_state, std::vector<std::uint64_t>& next_states,
                             KnapsackStage* stage) {
  next_states.clear();
  if (stage != nullptr) stage->successors.resize(states.size());
  std::size_t skip = 0;
  std::size_t take = std::ranges::lower_bound(states, weight) - states.begin();
  // Taking the item never leaves more than skipping it, so the skips end last.
  while (skip < states.size()) {
    const std::uint64_t skip_state = std::min(states[skip], max_state);
    const bool is_take = take < states.size() && states[take] - weight <= skip_state;
    const std::uint64_t state = is_take ? states[take++] - weight : skip_state;
    if (!is_take) ++skip;
    if (next_states.empty() || next_states.back() != state) next_states.push_back(state);
    if (stage == nullptr) continue;
    const auto index = static_cast<std::uint32_t>(next_states.size());
    if (stage->predecessors.size() < index) stage->predecessors.emplace_back();
    if (is_take) {
      stage->successors[take - 1].take = index;
      stage->predecessors.back().take = static_cast<std::uint32_t>(take);
    } else {
      stage->successors[skip - 1].skip = index;
      const bool is_merged = state == max_state;
      stage->predecessors.back().skip =
          static_cast<std::uint32_t>(is_merged ? states.size() + 1 : skip);
      if (is_merged) ++stage->merged_count;
    }
  }
}

}  // namespace

std::vector<KnapsackStage> make_knapsack_stages(std::span<const std::uint64_t> weights,
                                                std::uint64_t capacity) {
  std::vector<std::size_t> items;
  std::uint64_t total_weight = 0;
  for (std::size_t item = 0; item < weights.size(); ++item) {
    if (weights[item] > capacity) continue;
    items.push_back(item);
    total_weight += weights[item];
  }
  // Heavy items come first, since they reach fewer states.
  std::ranges::sort(items, {}, [&](std::size_t item) { return std::pair(~weights[item], item); });

  std::vector<KnapsackStage> stages(items.size());
  std::vector<std::uint64_t> next_states;
  // The first pass only counts, so that too large a knapsack allocates no links.
  for (const bool records_links : {false, true}) {
    std::vector<std::uint64_t> states = {std::min(capacity, total_weight)};
    std::uint64_t later_weight = total_weight;
    std::size_t state_count = 0;
    for (std::size_t s = 0; s < items.size(); ++s) {
      Cancellation::check();
      state_count += states.size();
      if (2 * state_count > kMaxTransitions) {
        throw_input_error(
            "a knapsack of {} items with capacity {} has more than {} states (pairs of an item and "
            "a remaining capacity), which is the limit; round the weights to a coarser unit",
            weights.size(), capacity, kMaxTransitions / 2);
      }
      stages[s].item = items[s];
      later_weight -= weights[items[s]];
      advance_knapsack_states(states, weights[items[s]], later_weight, next_states,
                              records_links ? &stages[s] : nullptr);
      states.swap(next_states);
      stages[s].predecessors.shrink_to_fit();
    }
    if (!records_links) {
      require_memory(static_cast<double>(2 * sizeof(ItemLinks) * state_count),
                     "the dynamic program of the knapsack");
    }
  }
  return stages;
}

}  // namespace ftpl
