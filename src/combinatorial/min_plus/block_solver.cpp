#include "combinatorial/min_plus/block_solver.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cstdint>
#include <vector>

#include "base/limits.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// The calling thread's buffer of this type. Unlike a ScratchBuffer it is not cleared, which would
// cost as much as solving a block.
template <typename Element>
Element* get_thread_buffer(std::size_t size) {
  thread_local std::vector<Element> buffer;
  if (buffer.size() < size) {
    buffer = std::vector<Element>();
    require_memory(static_cast<double>(size * sizeof(Element)),
                   "each thread of the dynamic program");
    buffer.resize(size);
  }
  return buffer.data();
}

}  // namespace

double ErrorScale::bound_error(double max_bonus) const {
  // The factor covers the terms of second order, and the rounding of the bound itself.
  const double scale = 1.01 * (cost_term + bonus_factor * max_bonus);
  if (!std::isfinite(scale)) return HUGE_VAL;
  return scale == 0 ? 0 : 0x1p-53 * scale + DBL_MIN;
}

double find_cost_magnitude(std::span<const double> costs) {
  // Nonnegative doubles have the order of their bits, with NaN above infinity.
  std::int64_t bits = 0;
  for (const double cost : costs)
    bits = std::max(bits, std::bit_cast<std::int64_t>(std::abs(cost)));
  return std::bit_cast<double>(std::min(bits, std::bit_cast<std::int64_t>(HUGE_VAL)));
}

double BlockSolver::count_batch_work(const QueryBatch& batch, double table_work,
                                     double query_work) const {
  constexpr double kCacheBytes = 8e6;
  constexpr double kMaxCacheMissFactor = 4;
  const BlockShape shape = get_shape();
  const auto bytes =
      static_cast<double>((shape.dimension + shape.workspace_size) * sizeof(LaneBlock));
  const std::size_t lane_count = (batch.draw_count + kBlockLanes - 1) / kBlockLanes * kBlockLanes;
  return static_cast<double>(batch.costs.size()) *
         std::min(1 + bytes / kCacheBytes, kMaxCacheMissFactor) *
         (table_work + static_cast<double>(lane_count) * query_work);
}

template <typename Solve>
void BlockSolver::solve_blocks(const QueryBatch& batch, std::span<const double> tables,
                               std::size_t output_size, const Solve& solve) const {
  const BlockShape shape = get_shape();
  const MinPlusKernels& kernels = get_min_plus_kernels();
  auto* bonuses =
      get_thread_buffer<LaneBlock>(shape.dimension + output_size + shape.workspace_size);
  LaneBlock* outputs = bonuses + shape.dimension;
  // Two cost vectors share each transposition, and the tables of more would leave the cache.
  constexpr std::size_t kGroupSize = 2;
  for (std::size_t first_cost = 0; first_cost < batch.costs.size(); first_cost += kGroupSize) {
    const std::size_t group_size = std::min(kGroupSize, batch.costs.size() - first_cost);
    const double* group_tables = nullptr;
    if (tables.empty()) {
      auto* buffer = get_thread_buffer<double>(group_size * shape.table_size);
      for (std::size_t c = 0; c < group_size; ++c) {
        prepare_tables(batch.costs[first_cost + c],
                       {buffer + c * shape.table_size, shape.table_size});
      }
      group_tables = buffer;
    } else {
      group_tables = &tables[first_cost * shape.table_size];
    }
    for (std::size_t draw = 0; draw < batch.draw_count; draw += kBlockLanes) {
      Cancellation::check();
      const std::size_t row_count = std::min(kBlockLanes, batch.draw_count - draw);
      kernels.interleave_rows(&batch.bonuses[draw * shape.dimension], row_count,
                              {bonuses, shape.dimension});
      for (std::size_t c = 0; c < group_size; ++c) {
        const std::size_t cost_index = first_cost + c;
        solve(
            BlockQuery{kernels, batch.costs[cost_index].data(), group_tables + c * shape.table_size,
                       bonuses, outputs + output_size, row_count},
            cost_index, cost_index * batch.draw_count + draw, outputs);
      }
    }
  }
}

double BlockSolver::minimize(const QueryBatch& batch, double margin, std::span<Level> levels,
                             std::span<std::uint8_t> is_unique) const {
  const BlockShape shape = get_shape();
  std::vector<ErrorScale> scales;
  if (!is_unique.empty()) {
    for (const auto costs : batch.costs) scales.push_back(compute_error_scale(costs));
  }
  const auto solve = [&](const BlockQuery& query, std::size_t cost_index, std::size_t first_row,
                         LaneBlock*) {
    const auto rows =
        levels.subspan(first_row * shape.dimension, query.row_count * shape.dimension);
    std::ranges::fill(rows, 0);
    const LaneBlock gaps = minimize_block(query, rows);
    if (is_unique.empty()) return;
    const LaneBlock max_bonuses =
        query.kernels.find_max_magnitudes({query.bonuses, shape.dimension});
    for (std::size_t lane = 0; lane < query.row_count; ++lane) {
      const double error = scales[cost_index].bound_error(max_bonuses.lanes[lane]);
      is_unique[first_row + lane] = gaps.lanes[lane] - error > margin ? 1 : 0;
    }
  };
  solve_blocks(batch, {}, 0, solve);
  return count_batch_work(batch, shape.table_work, shape.minimize_work);
}

double BlockSolver::find_breakpoints(const QueryBatch& batch, std::span<double> breakpoints) const {
  return find_breakpoints_with_tables(batch, {}, breakpoints);
}

std::vector<double> BlockSolver::make_tables(std::span<const std::span<const double>> costs) const {
  const std::size_t size = get_shape().table_size;
  std::vector<double> tables(costs.size() * size);
  for (std::size_t c = 0; c < costs.size(); ++c) {
    prepare_tables(costs[c], std::span(tables).subspan(c * size, size));
  }
  return tables;
}

double BlockSolver::find_breakpoints_with_tables(const QueryBatch& batch,
                                                 std::span<const double> tables,
                                                 std::span<double> breakpoints) const {
  const BlockShape shape = get_shape();
  const std::size_t count = shape.breakpoint_count;
  const auto solve = [&](const BlockQuery& query, std::size_t, std::size_t first_row,
                         LaneBlock* outputs) {
    find_block_breakpoints(query, outputs);
    query.kernels.deinterleave_rows({outputs, count}, query.row_count,
                                    breakpoints.data() + first_row * count);
  };
  solve_blocks(batch, tables, count, solve);
  return count_batch_work(batch, tables.empty() ? shape.table_work : 0, shape.breakpoint_work);
}

double BlockSolver::bound_error(std::span<const double> costs, double max_bonus) const {
  return compute_error_scale(costs).bound_error(max_bonus);
}

}  // namespace ftpl
