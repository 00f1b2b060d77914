// Implements prim_search.h. A kernel file includes it once per target: hence no include guard.
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "combinatorial/greedy/prim_search.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The greatest weight on the path between two nodes is the greatest key of the steps between them.
inline void grow_tree(PrimState& state) {
  const SolverTag tag;
  const std::size_t lanes = hn::Lanes(tag);
  const std::size_t n = state.node_count;
  double* const keys = state.keys;
  double* const neighbours = state.neighbours;
  double* const floors = state.floors;
  std::fill_n(keys, state.stride, HUGE_VAL);
  std::fill_n(floors, state.stride, -HUGE_VAL);
  const double* previous_maxima = state.path_maxima;
  RowMinimum nearest{-HUGE_VAL, 0};
  for (std::size_t step = 0; step < n; ++step) {
    state.nodes[step] = nearest.column;
    state.parents[step] = static_cast<std::uint32_t>(neighbours[nearest.column]);
    state.parent_weights[step] = nearest.value;
    const double* weights = state.weights + nearest.column * state.stride;
    double* maxima = state.path_maxima + nearest.column * state.stride;
    const auto node = hn::Set(tag, nearest.column);
    const auto node_key = hn::Set(tag, nearest.value);
    auto columns = hn::Iota(tag, 0);
    auto minima = hn::Inf(tag);
    auto minimum_columns = columns;
    for (std::size_t j = 0; j < n; j += lanes) {
      const auto old_floor = hn::Load(tag, floors + j);
      hn::Store(hn::Min(hn::Max(hn::Load(tag, previous_maxima + j), node_key), old_floor), tag,
                maxima + j);
      const auto floor = hn::IfThenElse(hn::Eq(columns, node), hn::Inf(tag), old_floor);
      const auto weight = hn::Load(tag, weights + j);
      const auto old_key = hn::Load(tag, keys + j);
      const auto key = hn::Max(hn::Min(weight, old_key), floor);
      hn::Store(floor, tag, floors + j);
      hn::Store(key, tag, keys + j);
      hn::Store(hn::IfThenElse(hn::Lt(weight, old_key), node, hn::Load(tag, neighbours + j)), tag,
                neighbours + j);
      minimum_columns = hn::IfThenElse(hn::Lt(key, minima), columns, minimum_columns);
      minima = hn::Min(minima, key);
      columns = hn::Add(columns, hn::Set(tag, static_cast<double>(lanes)));
    }
    previous_maxima = maxima;
    nearest = reduce_minimum(minima, minimum_columns);
  }
}

inline void minimize_cuts(PrimState& state) {
  const SolverTag tag;
  const std::size_t n = state.node_count;
  const std::size_t stride = state.stride;
  for (std::size_t step = 1; step < n; ++step) {
    state.weights[state.nodes[step] * stride + state.parents[step]] = HUGE_VAL;
    state.weights[state.parents[step] * stride + state.nodes[step]] = HUGE_VAL;
  }
  std::copy_n(state.weights, n * stride, state.subtree_minima);
  for (std::size_t step = n - 1; step > 0; --step) {
    const double* row = state.subtree_minima + state.nodes[step] * stride;
    double* parent_row = state.subtree_minima + state.parents[step] * stride;
    auto minima = hn::Inf(tag);
    for (std::size_t j = 0; j < n; j += hn::Lanes(tag)) {
      const auto weight = hn::Load(tag, row + j);
      hn::Store(hn::Min(weight, hn::Load(tag, parent_row + j)), tag, parent_row + j);
      const auto is_inside = hn::Eq(weight, hn::Neg(hn::Inf(tag)));
      minima = hn::Min(minima, hn::IfThenElse(is_inside, hn::Inf(tag), weight));
    }
    state.cut_minima[step] = hn::GetLane(hn::MinOfLanes(tag, minima));
  }
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
