// The vectorized loops of AssignmentSearch. A kernel file includes it once per target: hence no
// include guard. Lanes are columns, and a tie goes to the first column, so that no result depends
// on the vector length.
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "combinatorial/assignment/assignment_search.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The least value of a row that is visited from left to right, and its first column.
struct RowMinimum {
  double value;
  std::uint32_t column;
};

HWY_INLINE RowMinimum reduce_minimum(hn::Vec<SolverTag> minima, hn::Vec<SolverTag> columns) {
  const SolverTag tag;
  const auto least = hn::MinOfLanes(tag, minima);
  const auto first =
      hn::MinOfLanes(tag, hn::IfThenElse(hn::Eq(minima, least), columns, hn::Inf(tag)));
  return {hn::GetLane(least), static_cast<std::uint32_t>(hn::GetLane(first))};
}

HWY_INLINE void load_assignment_weights(AssignmentState& state, const double* costs,
                                        const double* bonuses) {
  const std::size_t n = state.size;
  const SolverTag tag;
  const std::size_t lanes = hn::Lanes(tag);
  constexpr double kLimit = AssignmentState::kMaxWeight;
  state.max_weight = 0;
  auto max_weights = hn::Zero(tag);
  for (std::size_t row = 0; row < n; ++row, costs += n, bonuses += n) {
    double* weights = state.weights + row * state.stride;
    if (n < lanes) {
      for (std::size_t j = 0; j < n; ++j) {
        weights[j] = std::clamp(costs[j] - bonuses[j], -kLimit, kLimit);
        state.max_weight = std::max(state.max_weight, std::abs(weights[j]));
      }
      continue;
    }
    for (std::size_t first = 0; first < n; first += lanes) {
      const std::size_t j = std::min(first, n - lanes);
      const auto weight = hn::Clamp(hn::Sub(hn::LoadU(tag, costs + j), hn::LoadU(tag, bonuses + j)),
                                    hn::Set(tag, -kLimit), hn::Set(tag, kLimit));
      max_weights = hn::Max(max_weights, hn::Abs(weight));
      hn::StoreU(weight, tag, weights + j);
    }
  }
  state.max_weight = std::max(state.max_weight, hn::GetLane(hn::MaxOfLanes(tag, max_weights)));
}

// Dijkstra's algorithm from a free row to the nearest free column, then the dual update and the
// augmentation.
HWY_INLINE void augment_from(AssignmentState& state, std::uint32_t free_row) {
  const SolverTag tag;
  const std::size_t lanes = hn::Lanes(tag);
  const std::size_t n = state.size;
  double* const labels = state.labels;
  double* const open_duals = state.open_duals;
  double* const predecessors = state.predecessors;
  for (std::size_t j = 0; j < n; j += lanes) {
    hn::Store(hn::Inf(tag), tag, labels + j);
    hn::Store(hn::Load(tag, state.duals + j), tag, open_duals + j);
  }
  // The labels are offset by the free row's dual, which is not needed.
  RowMinimum nearest{-HUGE_VAL, static_cast<std::uint32_t>(state.stride)};
  double offset = 0;
  std::size_t scanned_count = 0;
  for (std::uint32_t row = free_row;;) {
    const double* weights = state.weights + row * state.stride;
    const auto offsets = hn::Set(tag, offset);
    const auto floor = hn::Set(tag, nearest.value);
    const auto scanned = hn::Set(tag, nearest.column);
    const auto rows = hn::Set(tag, row);
    auto columns = hn::Iota(tag, 0);
    auto minima = hn::Inf(tag);
    auto minimum_columns = columns;
    for (std::size_t j = 0; j < n; j += lanes) {
      const auto is_scanned = hn::Eq(columns, scanned);
      const auto dual =
          hn::IfThenElse(is_scanned, hn::Neg(hn::Inf(tag)), hn::Load(tag, open_duals + j));
      const auto old_label = hn::IfThenElse(is_scanned, hn::Inf(tag), hn::Load(tag, labels + j));
      const auto candidate =
          hn::Max(hn::Add(hn::Sub(hn::Load(tag, weights + j), dual), offsets), floor);
      const auto label = hn::Min(candidate, old_label);
      hn::Store(dual, tag, open_duals + j);
      hn::Store(label, tag, labels + j);
      hn::Store(hn::IfThenElse(hn::Lt(candidate, old_label), rows, hn::Load(tag, predecessors + j)),
                tag, predecessors + j);
      minimum_columns = hn::IfThenElse(hn::Lt(label, minima), columns, minimum_columns);
      minima = hn::Min(minima, label);
      columns = hn::Add(columns, hn::Set(tag, static_cast<double>(lanes)));
    }
    nearest = reduce_minimum(minima, minimum_columns);
    row = state.row_of_column[nearest.column];
    if (row == n) break;
    state.scanned_columns[scanned_count] = nearest.column;
    state.scanned_labels[scanned_count++] = nearest.value;
    offset = nearest.value -
             (state.weights[row * state.stride + nearest.column] - state.duals[nearest.column]);
  }
  for (std::size_t i = 0; i < scanned_count; ++i)
    state.duals[state.scanned_columns[i]] -= nearest.value - state.scanned_labels[i];
  for (std::uint32_t column = nearest.column;;) {
    const auto row = static_cast<std::uint32_t>(predecessors[column]);
    state.row_of_column[column] = row;
    std::swap(state.column_of_row[row], column);
    if (row == free_row) break;
  }
}

inline void match_rows(AssignmentState& state, const double* costs, const double* bonuses,
                       bool is_warm) {
  const SolverTag tag;
  const std::size_t lanes = hn::Lanes(tag);
  const std::size_t n = state.size;
  load_assignment_weights(state, costs, bonuses);
  // Any duals are a valid start. The cold ones are the column minima.
  const auto limit = hn::Set(tag, 2 * state.max_weight);
  const auto origin = hn::Set(tag, state.duals[0]);
  for (std::size_t j = 0; j < n; j += lanes) {
    auto dual = is_warm ? hn::Sub(hn::Load(tag, state.duals + j), origin) : limit;
    for (std::size_t row = 0; !is_warm && row < n; ++row)
      dual = hn::Min(dual, hn::Load(tag, state.weights + row * state.stride + j));
    hn::Store(hn::Clamp(dual, hn::Neg(limit), limit), tag, state.duals + j);
  }

  std::ranges::fill(state.row_of_column, static_cast<std::uint32_t>(n));
  std::size_t free_count = 0;
  for (std::uint32_t row = 0; row < n; ++row) {
    const double* weights = state.weights + row * state.stride;
    auto columns = hn::Iota(tag, 0);
    auto minima = hn::Inf(tag);
    auto minimum_columns = columns;
    for (std::size_t j = 0; j < n; j += lanes) {
      const auto reduced = hn::Sub(hn::Load(tag, weights + j), hn::Load(tag, state.duals + j));
      minimum_columns = hn::IfThenElse(hn::Lt(reduced, minima), columns, minimum_columns);
      minima = hn::Min(minima, reduced);
      columns = hn::Add(columns, hn::Set(tag, static_cast<double>(lanes)));
    }
    const std::uint32_t column = reduce_minimum(minima, minimum_columns).column;
    state.column_of_row[row] = column;
    const std::uint32_t displaced = std::exchange(state.row_of_column[column], row);
    state.free_rows[free_count] = displaced;
    free_count += displaced == n ? 0 : 1;
  }
  for (std::size_t i = 0; i < free_count; ++i) augment_from(state, state.free_rows[i]);
}

inline void reduce_weights(AssignmentState& state) {
  const SolverTag tag;
  const std::size_t n = state.size;
  for (std::size_t row = 0; row < n; ++row) {
    double* weights = state.weights + row * state.stride;
    const std::uint32_t column = state.column_of_row[row];
    const auto row_dual = hn::Set(tag, weights[column] - state.duals[column]);
    for (std::size_t j = 0; j < n; j += hn::Lanes(tag)) {
      const auto reduced =
          hn::Sub(hn::Sub(hn::Load(tag, weights + j), hn::Load(tag, state.duals + j)), row_dual);
      hn::Store(hn::Max(reduced, hn::Zero(tag)), tag, weights + j);
    }
    weights[column] = HUGE_VAL;
  }
}

// The Floyd-Warshall algorithm, four pivots at a time. The diagonal gets the shortest cycles.
HWY_INLINE void close_distances(double* distances, std::size_t n, std::size_t stride) {
  const SolverTag tag;
  const std::size_t lanes = hn::Lanes(tag);
  for (std::size_t first = 0; first < n; first += 4) {
    double* const pivot_rows = distances + first * stride;
    for (std::size_t pivot = 0; pivot < 4; ++pivot) {
      for (std::size_t other = 1; other < 4; ++other) {
        double* row = pivot_rows + (pivot ^ other) * stride;
        const auto to_pivot = hn::Set(tag, row[first + pivot]);
        for (std::size_t j = 0; j < n; j += lanes) {
          const auto via = hn::Add(to_pivot, hn::Load(tag, pivot_rows + pivot * stride + j));
          hn::Store(hn::Min(via, hn::Load(tag, row + j)), tag, row + j);
        }
      }
    }
    for (std::size_t i = 0; i < n; ++i) {
      if (i - first < 4) continue;
      double* row = distances + i * stride;
      const auto to_0 = hn::Set(tag, row[first]);
      const auto to_1 = hn::Set(tag, row[first + 1]);
      const auto to_2 = hn::Set(tag, row[first + 2]);
      const auto to_3 = hn::Set(tag, row[first + 3]);
      for (std::size_t j = 0; j < n; j += lanes) {
        const double* from = pivot_rows + j;
        const auto via_01 = hn::Min(hn::Add(to_0, hn::Load(tag, from)),
                                    hn::Add(to_1, hn::Load(tag, from + stride)));
        const auto via_23 = hn::Min(hn::Add(to_2, hn::Load(tag, from + 2 * stride)),
                                    hn::Add(to_3, hn::Load(tag, from + 3 * stride)));
        hn::Store(hn::Min(hn::Min(via_01, via_23), hn::Load(tag, row + j)), tag, row + j);
      }
    }
  }
}

// Forcing an entry in, or a matched entry out, costs the shortest residual cycle through it. The
// arc from column a to column b moves the row of a to b.
inline void write_cycle_breakpoints(AssignmentState& state, const double* bonuses,
                                    double* breakpoints) {
  const SolverTag tag;
  const std::size_t lanes = hn::Lanes(tag);
  const std::size_t n = state.size;
  const std::size_t stride = state.stride;
  double* const distances = state.distances;
  for (std::size_t a = 0; a < n; ++a) {
    const double* reduced = state.weights + state.row_of_column[a] * stride;
    for (std::size_t j = 0; j < n; j += lanes)
      hn::Store(hn::Load(tag, reduced + j), tag, distances + a * stride + j);
  }
  close_distances(distances, n, stride);
  for (std::size_t row = 0; row < n; ++row, bonuses += n, breakpoints += n) {
    const std::size_t a = state.column_of_row[row];
    const double* reduced = state.weights + row * stride;
    for (std::size_t b = 0; b < n; ++b)
      breakpoints[b] = bonuses[b] + (reduced[b] + distances[b * stride + a]);
    breakpoints[a] = bonuses[a] - std::exchange(distances[a * stride + a], 0);
  }
  // The mean of the distances from each column leaves slack in every unmatched entry, so most rows
  // keep their column in a warm start.
  for (std::size_t j = 0; j < n; j += lanes) {
    auto sum = hn::Zero(tag);
    for (std::size_t a = 0; a < n; ++a)
      sum = hn::Add(sum, hn::Load(tag, distances + a * stride + j));
    const auto shift = hn::Mul(sum, hn::Set(tag, 1 / static_cast<double>(n)));
    hn::Store(hn::Add(hn::Load(tag, state.duals + j), shift), tag, state.duals + j);
  }
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
