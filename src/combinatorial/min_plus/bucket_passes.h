// The passes of bucket elimination (Dechter 1999) that min_plus.h declares. min_plus_kernel.cpp
// includes this once per SIMD target, after lane_pack.h, so it has no include guard.
#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE::min_plus {

// A matrix of costs that all lanes share.
struct StridedCosts {
  const double* entries;
  std::size_t row_stride;
  std::size_t column_stride;
  std::size_t column_count;
};

// Several rows share each load of `input`, and their dependency chains overlap.
template <std::size_t kRows, bool kAccumulate>
HWY_INLINE void multiply_rows(const StridedCosts& matrix, const LaneBlock* input,
                              LaneBlock* output) {
  const double* column = matrix.entries;
  LanePack minima[kRows];
  FTPL_UNROLL for (std::size_t row = 0; row < kRows; ++row) {
    minima[row] = broadcast(column[row * matrix.row_stride]) + load(input[0]);
  }
  for (std::size_t j = 1; j < matrix.column_count; ++j) {
    column += matrix.column_stride;
    const LanePack value = load(input[j]);
    FTPL_UNROLL for (std::size_t row = 0; row < kRows; ++row) {
      minima[row] = min(minima[row], broadcast(column[row * matrix.row_stride]) + value);
    }
  }
  FTPL_UNROLL for (std::size_t row = 0; row < kRows; ++row) {
    store(kAccumulate ? load(output[row]) + minima[row] : minima[row], output[row]);
  }
}

// Assigns or adds to `output` the (min, +) product of `matrix` and `input`.
template <bool kAccumulate>
HWY_INLINE void multiply_matrix(StridedCosts matrix, std::size_t row_count, const LaneBlock* input,
                                LaneBlock* output) {
  for (; row_count >= 3; row_count -= 3, output += 3, matrix.entries += 3 * matrix.row_stride) {
    multiply_rows<3, kAccumulate>(matrix, input, output);
  }
  if (row_count == 2) multiply_rows<2, kAccumulate>(matrix, input, output);
  if (row_count == 1) multiply_rows<1, kAccumulate>(matrix, input, output);
}

inline void eliminate_buckets(const EliminationView& view, const double* tables,
                              const LaneBlock* bonuses, LaneBlock* workspace) {
  for (const BucketStep& step_in_memory : view.steps) {
    const BucketStep step = step_in_memory;  // a copy that the stores cannot alias
    const std::size_t level_count = step.level_count;
    const std::size_t input_count = step.get_input_count();
    LaneBlock* inputs = workspace + step.input_offset;
    perturb_level_costs(tables + step.table_offset, bonuses[step.coordinate],
                        {inputs, level_count});
    for (std::size_t e = level_count; e < input_count; ++e) {
      store(load(inputs[e - level_count]), inputs[e]);
    }
    for (std::size_t c = 0; c < step.child_count; ++c) {
      const BucketStep& child = view.steps[view.children[step.first_child + c]];
      const LaneBlock* message = workspace + child.message_offset;
      const std::uint32_t* map = view.index_maps + child.parent_map_offset;
      // Without this shift, magnitudes and rounding errors would grow with the subtree.
      const LanePack shift = load(message[0]);
      for (std::size_t e = 0; e < input_count; ++e) {
        store(load(inputs[e]) + (load(message[map[e]]) - shift), inputs[e]);
      }
    }
    const double* entries = tables + step.table_offset + level_count;
    for (std::size_t i = 0; i < step.shared_count; ++i) {
      multiply_matrix<false>(
          {entries + i * step.fresh_count * level_count, level_count, 1, level_count},
          step.fresh_count, inputs + i * level_count,
          workspace + step.message_offset + i * step.fresh_count);
    }
  }
}

// A point other than the minimizer first deviates from it at some step, and costs at least that
// step's second least entry more. The first block of each message is reused for the index of the
// separator's assignment.
inline LaneBlock trace_buckets(const EliminationView& view, const double* tables,
                               LaneBlock* workspace, std::size_t row_count,
                               std::span<Level> levels) {
  const std::size_t dimension = levels.size() / row_count;
  LanePack gap = broadcast(HUGE_VAL);
  for (std::size_t s = view.steps.size(); s-- > 0;) {
    const BucketStep step = view.steps[s];
    const bool has_one_row = step.get_message_size() == 1;
    std::array<std::uint32_t, kBlockLanes> first_inputs{};
    alignas(64) std::array<std::int64_t, kBlockLanes> entry_indices{};
    alignas(64) std::array<std::int64_t, kBlockLanes> input_indices{};
    for (std::size_t lane = 0; !has_one_row && lane < kBlockLanes; ++lane) {
      const auto row = static_cast<std::uint32_t>(workspace[step.message_offset].lanes[lane]);
      entry_indices[lane] = row * step.level_count;
      if (step.shared_count == 1) continue;
      first_inputs[lane] = row / step.fresh_count * step.level_count;
      input_indices[lane] = static_cast<std::int64_t>(first_inputs[lane] * kBlockLanes + lane);
    }
    const double* entries = tables + step.table_offset + step.level_count;
    const LaneBlock* inputs = workspace + step.input_offset;
    LanePack least = broadcast(HUGE_VAL);
    LanePack second = least;
    LanePack best_level = broadcast(0);
    for (std::uint32_t x = 0; x < step.level_count; ++x) {
      const LanePack value =
          (has_one_row ? broadcast(entries[x]) : gather(entries + x, entry_indices.data())) +
          (step.shared_count == 1 ? load(inputs[x])
                                  : gather(inputs[x].lanes.data(), input_indices.data()));
      best_level = select_less(value, least, broadcast(x), best_level);
      update_two_least(value, least, second);
    }
    gap = min(gap, second - least);
    const LaneBlock best_levels = to_block(best_level);
    for (std::size_t lane = 0; lane < kBlockLanes; ++lane) {
      const auto level = static_cast<Level>(best_levels.lanes[lane]);
      first_inputs[lane] += level;
      if (lane < row_count) levels[lane * dimension + step.coordinate] = level;
    }
    for (std::size_t c = 0; c < step.child_count; ++c) {
      const BucketStep& child = view.steps[view.children[step.first_child + c]];
      const std::uint32_t* map = view.index_maps + child.parent_map_offset;
      LaneBlock& rows = workspace[child.message_offset];
      for (std::size_t lane = 0; lane < kBlockLanes; ++lane) {
        rows.lanes[lane] = map[first_inputs[lane]];
      }
    }
  }
  return to_block(gap);
}

// Each step's inputs become their min-marginals, less the minimum cost. Each message becomes the
// min-marginals of its separator minus the message: the cost of completing the subtree.
inline void find_bucket_breakpoints(const EliminationView& view, const double* tables,
                                    const LaneBlock* bonuses, LaneBlock* workspace,
                                    LaneBlock* breakpoints) {
  LaneBlock* scratch = workspace + view.scratch_offset;
  for (std::size_t s = view.steps.size(); s-- > 0;) {
    const BucketStep step = view.steps[s];
    const std::size_t level_count = step.level_count;
    const std::size_t input_count = step.get_input_count();
    LaneBlock* inputs = workspace + step.input_offset;
    LaneBlock* completions = workspace + step.message_offset;
    // Only a root has an empty separator.
    if (step.get_message_size() == 1) store(broadcast(0) - load(completions[0]), completions[0]);
    const double* entries = tables + step.table_offset + level_count;
    for (std::size_t i = 0; i < step.shared_count; ++i) {
      multiply_matrix<true>(
          {entries + i * step.fresh_count * level_count, 1, level_count, step.fresh_count},
          level_count, completions + i * step.fresh_count, inputs + i * level_count);
    }
    for (std::size_t c = 0; c < step.child_count; ++c) {
      const BucketStep& child = view.steps[view.children[step.first_child + c]];
      LaneBlock* message = workspace + child.message_offset;
      const std::uint32_t* map = view.index_maps + child.parent_map_offset;
      const std::size_t message_size = child.get_message_size();
      if (message_size == input_count) {
        for (std::size_t e = 0; e < input_count; ++e) {
          LaneBlock& entry = message[map[e]];
          store(load(inputs[e]) - load(entry), entry);
        }
        continue;
      }
      fill_infinite(scratch, message_size);
      for (std::size_t e = 0; e < input_count; ++e) store_minimum(load(inputs[e]), scratch[map[e]]);
      for (std::size_t e = 0; e < message_size; ++e) {
        store(load(scratch[e]) - load(message[e]), message[e]);
      }
    }
    for (std::size_t e = input_count; e-- > level_count;) {
      store_minimum(load(inputs[e]), inputs[e - level_count]);
    }
    find_hull_breakpoints({inputs, level_count}, bonuses[step.coordinate],
                          breakpoints + step.breakpoint_offset);
  }
}

}  // namespace ftpl::HWY_NAMESPACE::min_plus
HWY_AFTER_NAMESPACE();
