// Compiles the vectorized loops of the greedy and assignment solvers for each SIMD target.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "combinatorial/assignment/assignment_search.h"
#include "combinatorial/greedy/prim_search.h"
#include "combinatorial/greedy/selection.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "combinatorial/greedy/greedy_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "numeric/simd/vector_loop.h"
// It uses fill_by_vectors.
#include "combinatorial/greedy/selection_simd.h"
// It uses SolverTag.
#include "combinatorial/assignment/assignment_simd.h"
// It uses reduce_minimum.
#include "combinatorial/greedy/prim_simd.h"

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(find_boundary);
HWY_EXPORT(mark_weights);
HWY_EXPORT(match_rows);
HWY_EXPORT(grow_tree);
HWY_EXPORT(minimize_cuts);
HWY_EXPORT(reduce_weights);
HWY_EXPORT(write_cycle_breakpoints);
HWY_EXPORT(write_exchange_breakpoints);

SelectionBoundary find_selection_boundary(std::span<const double> costs, const double* bonuses,
                                          std::size_t count, std::vector<double>& scratch) {
  return HWY_DYNAMIC_DISPATCH(find_boundary)(costs, bonuses, count, scratch);
}

void mark_selected(std::span<const double> costs, const double* bonuses, double threshold,
                   Level* levels) {
  HWY_DYNAMIC_DISPATCH(mark_weights)(costs, bonuses, threshold, levels);
}

void write_selection_breakpoints(std::span<const double> costs, const double* bonuses,
                                 SelectionBoundary boundary, double* breakpoints) {
  HWY_DYNAMIC_DISPATCH(write_exchange_breakpoints)(costs, bonuses, boundary, breakpoints);
}

void grow_prim_tree(PrimState& state) { HWY_DYNAMIC_DISPATCH(grow_tree)(state); }

void find_cut_minima(PrimState& state) { HWY_DYNAMIC_DISPATCH(minimize_cuts)(state); }

void AssignmentSearch::solve(const double* costs, const double* bonuses, bool is_warm) {
  HWY_DYNAMIC_DISPATCH(match_rows)(state_, costs, bonuses, is_warm);
}

void AssignmentSearch::compute_reduced_weights() { HWY_DYNAMIC_DISPATCH(reduce_weights)(state_); }

void AssignmentSearch::find_breakpoints(const double* bonuses, double* breakpoints) {
  compute_reduced_weights();
  HWY_DYNAMIC_DISPATCH(write_cycle_breakpoints)(state_, bonuses, breakpoints);
}

}  // namespace ftpl
#endif
