// Dynamic programs in the (min, +) semiring, vectorized across draws.
//
// Every value is a LaneBlock with one lane per draw. Lanes never mix, and every SIMD target
// performs the same operations on each, so a draw's results depend on neither the batch nor the
// target.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "combinatorial/cost_layout.h"

namespace ftpl {

// Bounds the table entries of a grid, and the transitions between states of a knapsack or of a
// simplex with a resolution. docs/limits.md lists it for users.
inline constexpr std::size_t kMaxTransitions = 100'000'000;

inline constexpr std::size_t kBlockLanes = 8;

struct alignas(64) LaneBlock {
  std::array<double, kBlockLanes> lanes;

  static LaneBlock broadcast(double value) {
    LaneBlock block{};
    block.lanes.fill(value);
    return block;
  }
};

inline constexpr double kHullRoundings = 128;  // see find_hull_breakpoints

struct PathArc {
  std::uint32_t edge = 0;
  std::uint32_t head = 0;
};

// The nodes and edges on source-target paths. Nodes are sorted by layer: the number of edges of the
// longest path from the source. The source is first and the target last.
struct LayeredGraphView {
  std::span<const PathArc> arcs;               // sorted by tail
  std::span<const std::uint32_t> first_arcs;   // of each node; the target has none
  std::span<const std::uint32_t> first_nodes;  // of each layer
  // Two per arc: the slots, in a sparse table over the layers, whose ranges cover the layers that
  // it skips. Slot layer * skip_orders + p covers 2^p layers from `layer`.
  std::span<const std::array<std::uint32_t, 2>> skip_slots;
  std::size_t skip_orders = 0;  // 0 if no arc skips a layer
};
inline constexpr std::uint32_t kNoSkipSlot = ~std::uint32_t{0};

// The states that a state is linked to by skipping and by taking an item.
struct ItemLinks {
  std::uint32_t skip = 0;
  std::uint32_t take = 0;
};

// The step that eliminates one coordinate, with level x, and sends its parent a message over its
// separator. An assignment of the separator has index i * fresh_count + n, where i assigns the
// coordinates that also occur in a child's separator, and n the others. The inputs, at index
// i * level_count + x, add up the children's messages and the coordinate's own costs.
struct BucketStep {
  std::uint32_t coordinate = 0;
  std::uint32_t level_count = 0;
  std::uint32_t shared_count = 1;  // of the values of i
  std::uint32_t fresh_count = 1;   // of the values of n
  std::uint32_t first_child = 0;   // in EliminationView::children
  std::uint32_t child_count = 0;
  // Of the coordinate's own costs, which the sum of the bucket's factors follows at index
  // (i * fresh_count + n) * level_count + x.
  std::size_t table_offset = 0;
  std::size_t input_offset = 0;    // in the workspace
  std::size_t message_offset = 0;  // in the workspace
  std::size_t breakpoint_offset = 0;
  // In EliminationView::index_maps: the index in the message for each input of the parent.
  std::size_t parent_map_offset = 0;

  std::size_t get_input_count() const { return std::size_t{shared_count} * level_count; }
  std::size_t get_message_size() const { return std::size_t{shared_count} * fresh_count; }
  std::size_t get_entry_count() const { return get_message_size() * level_count; }
};

struct EliminationView {
  std::span<const BucketStep> steps;  // each after its children
  const std::uint32_t* children = nullptr;
  const std::uint32_t* index_maps = nullptr;
  // Where the workspace has room for one more message.
  std::size_t scratch_offset = 0;
};

struct MinPlusKernels {
  // Copies `row_count` <= kBlockLanes consecutive rows of blocks.size() entries to the lanes of
  // `blocks`. The remaining lanes repeat the last row.
  void (*interleave_rows)(const double* rows, std::size_t row_count, std::span<LaneBlock> blocks);
  // The inverse.
  void (*deinterleave_rows)(std::span<const LaneBlock> blocks, std::size_t row_count, double* rows);
  LaneBlock (*find_max_magnitudes)(std::span<const LaneBlock> blocks);
  // The lane-wise minimum, which is infinite if `blocks` is empty.
  LaneBlock (*find_minima)(std::span<const LaneBlock> blocks);

  // Writes the marginals.size() - 1 breakpoints of a coordinate: `bonus` plus the slopes of the
  // lower convex hull of its finite min-marginals, which are under that bonus. Guarantee: the
  // rounding error is at most kHullRoundings * 2^-53 * (|bonus| + the range of `marginals`), and an
  // error of e in each marginal adds at most 2 e.
  void (*find_hull_breakpoints)(std::span<const LaneBlock> marginals, const LaneBlock& bonus,
                                LaneBlock* breakpoints);

  // Writes each node's distance to the target. `costs` and `bonuses` are indexed by edge.
  void (*find_path_distances)(const LayeredGraphView& graph, const double* costs,
                              const LaneBlock* bonuses, LaneBlock* distances);
  // Writes the breakpoint of each edge of `graph`. `workspace` has an entry per node, per arc and
  // per skip slot.
  void (*find_path_breakpoints)(const LayeredGraphView& graph, const double* costs,
                                const LaneBlock* bonuses, const LaneBlock* distances,
                                LaneBlock* workspace, LaneBlock* breakpoints);

  // output[i] = min(input[links[i].skip], input[links[i].take] + (cost - bonus)).
  void (*relax_item)(std::span<const ItemLinks> links, double cost, const LaneBlock& bonus,
                     const LaneBlock* input, LaneBlock* output);
  // The same. Also returns the item's breakpoint, where remainders[i] completes output[i].
  LaneBlock (*relax_item_with_breakpoint)(std::span<const ItemLinks> links, double cost,
                                          const LaneBlock& bonus, const LaneBlock* input,
                                          const LaneBlock* remainders, LaneBlock* output);

  // output[j] = costs[j] - bonus * j.
  void (*perturb_level_costs)(const double* costs, const LaneBlock& bonus,
                              std::span<LaneBlock> output);
  // output[n] = the minimum over j <= n of a[j] + b[n - j].
  void (*convolve_min_plus)(const LaneBlock* a, const LaneBlock* b, std::span<LaneBlock> output);

  // Writes every step's inputs and message to `workspace`.
  void (*eliminate_buckets)(const EliminationView& view, const double* tables,
                            const LaneBlock* bonuses, LaneBlock* workspace);
  // After eliminate_buckets, writes each step's level to `row_count` rows of `levels`. Returns the
  // excess cost of the second best point.
  LaneBlock (*trace_buckets)(const EliminationView& view, const double* tables,
                             LaneBlock* workspace, std::size_t row_count, std::span<Level> levels);
  // After eliminate_buckets, writes each step's breakpoints.
  void (*find_bucket_breakpoints)(const EliminationView& view, const double* tables,
                                  const LaneBlock* bonuses, LaneBlock* workspace,
                                  LaneBlock* breakpoints);
};

// The kernels for the best SIMD target of this processor.
const MinPlusKernels& get_min_plus_kernels();

}  // namespace ftpl
