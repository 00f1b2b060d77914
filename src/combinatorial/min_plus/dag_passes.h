// The passes over paths, items and sums that min_plus.h declares. min_plus_kernel.cpp includes this
// once per SIMD target, after lane_pack.h, so it has no include guard.
#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE::min_plus {

inline void find_path_distances(const LayeredGraphView& graph, const double* costs,
                                const LaneBlock* bonuses, LaneBlock* distances) {
  const std::uint32_t* first_arcs = graph.first_arcs.data();
  const PathArc* arcs = graph.arcs.data();
  const auto evaluate_arc = [=](std::size_t arc) HWY_ATTR {
    const auto [edge, head] = arcs[arc];
    return (broadcast(costs[edge]) - load(bonuses[edge])) + load(distances[head]);
  };
  std::size_t node = graph.first_arcs.size() - 1;
  store(broadcast(0), distances[node]);
  for (std::size_t arc = graph.arcs.size(); node-- > 0;) {
    LanePack least = evaluate_arc(--arc);
    for (const std::size_t first = first_arcs[node]; arc > first;) {
      least = min(least, evaluate_arc(--arc));
    }
    store(least, distances[node]);
  }
}

// A path that avoids an arc either leaves the arc's layer by another arc, or skips that layer.
template <bool kHasSkips>
HWY_INLINE void scan_path_layers(const LayeredGraphView graph, const double* costs,
                                 const LaneBlock* bonuses, const LaneBlock* distances,
                                 LaneBlock* workspace, LaneBlock* breakpoints) {
  const std::size_t slot_count = graph.first_nodes.size() * graph.skip_orders;
  LaneBlock* from_source = workspace;
  LaneBlock* skips = from_source + graph.first_arcs.size();
  LaneBlock* through_arcs = skips + slot_count;
  fill_infinite(workspace, graph.first_arcs.size() + slot_count);
  store(broadcast(0), from_source[0]);
  std::size_t node = 0;
  std::size_t arc = 0;
  for (std::size_t layer = 0; layer + 1 < graph.first_nodes.size(); ++layer) {
    LanePack least = broadcast(HUGE_VAL);
    for (std::size_t order = graph.skip_orders; kHasSkips && order-- > 0;) {
      least = min(least, load(skips[layer * graph.skip_orders + order]));
      const std::size_t upper_half = layer + (std::size_t{1} << order) / 2;
      if (order > 0 && upper_half < graph.first_nodes.size()) {
        store_minimum(least, skips[upper_half * graph.skip_orders + order - 1]);
      }
    }
    LanePack second = broadcast(HUGE_VAL);
    const std::size_t first_arc = arc;
    for (const std::size_t end_node = graph.first_nodes[layer + 1]; node < end_node; ++node) {
      const LanePack to_node = load(from_source[node]);
      for (const std::size_t end_arc = graph.first_arcs[node + 1]; arc < end_arc; ++arc) {
        const auto [edge, head] = graph.arcs[arc];
        const LanePack to_head = to_node + (broadcast(costs[edge]) - load(bonuses[edge]));
        store_minimum(to_head, from_source[head]);
        const LanePack through = to_head + load(distances[head]);
        store(through, through_arcs[arc - first_arc]);
        update_two_least(through, least, second);
        if constexpr (kHasSkips) {
          for (const std::uint32_t slot : graph.skip_slots[arc]) {
            if (slot != kNoSkipSlot) store_minimum(through, skips[slot]);
          }
        }
      }
    }
    for (std::size_t a = first_arc; a < arc; ++a) {
      const std::uint32_t edge = graph.arcs[a].edge;
      const LanePack through = load(through_arcs[a - first_arc]);
      store((through - select_less(least, through, least, second)) + load(bonuses[edge]),
            breakpoints[edge]);
    }
  }
}

inline void find_path_breakpoints(const LayeredGraphView& graph, const double* costs,
                                  const LaneBlock* bonuses, const LaneBlock* distances,
                                  LaneBlock* workspace, LaneBlock* breakpoints) {
  if (graph.skip_orders == 0) {
    scan_path_layers<false>(graph, costs, bonuses, distances, workspace, breakpoints);
  } else {
    scan_path_layers<true>(graph, costs, bonuses, distances, workspace, breakpoints);
  }
}

inline void relax_item(std::span<const ItemLinks> links, double cost, const LaneBlock& bonus,
                       const LaneBlock* input, LaneBlock* output) {
  const LanePack item_cost = broadcast(cost) - load(bonus);
  for (const ItemLinks link : links) {
    store(min(load(input[link.skip]), load(input[link.take]) + item_cost), *output++);
  }
}

inline LaneBlock relax_item_with_breakpoint(std::span<const ItemLinks> links, double cost,
                                            const LaneBlock& bonus, const LaneBlock* input,
                                            const LaneBlock* remainders, LaneBlock* output) {
  const LanePack item_cost = broadcast(cost) - load(bonus);
  LanePack least_skipping = broadcast(HUGE_VAL);
  LanePack least_taking = least_skipping;  // without the item's own cost
  for (const ItemLinks link : links) {
    const LanePack skipping = load(input[link.skip]);
    const LanePack taking = load(input[link.take]);
    const LanePack remainder = load(*remainders++);
    least_skipping = min(least_skipping, skipping + remainder);
    least_taking = min(least_taking, taking + remainder);
    store(min(skipping, taking + item_cost), *output++);
  }
  return to_block((least_taking - least_skipping) + broadcast(cost));
}

// kCount consecutive outputs share each load of `a`, and their dependency chains overlap.
template <std::size_t kCount>
HWY_INLINE void convolve_outputs(const LaneBlock* a, const LaneBlock* b, std::size_t first,
                                 LaneBlock* output) {
  LanePack minima[kCount];
  FTPL_UNROLL for (std::size_t i = 0; i < kCount; ++i) {
    minima[i] = load(a[first + i]) + load(b[0]);
    FTPL_UNROLL for (std::size_t j = 0; j < i; ++j) {
      minima[i] = min(minima[i], load(a[first + j]) + load(b[i - j]));
    }
  }
  for (std::size_t j = 0; j < first; ++j) {
    const LanePack value = load(a[j]);
    FTPL_UNROLL for (std::size_t i = 0; i < kCount; ++i) {
      minima[i] = min(minima[i], value + load(b[first - j + i]));
    }
  }
  FTPL_UNROLL for (std::size_t i = 0; i < kCount; ++i) store(minima[i], output[first + i]);
}

inline void convolve_min_plus(const LaneBlock* a, const LaneBlock* b, std::span<LaneBlock> output) {
  std::size_t n = 0;
  for (; n < output.size() % 4; ++n) convolve_outputs<1>(a, b, n, output.data());
  for (; n < output.size(); n += 4) convolve_outputs<4>(a, b, n, output.data());
}

}  // namespace ftpl::HWY_NAMESPACE::min_plus
HWY_AFTER_NAMESPACE();
