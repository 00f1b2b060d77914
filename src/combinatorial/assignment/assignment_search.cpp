#include "combinatorial/assignment/assignment_search.h"

#include <algorithm>
#include <cmath>
#include <new>

namespace ftpl {

AssignmentSearch::AssignmentSearch(std::size_t size) {
  const std::size_t stride = (size + 7) / 8 * 8;
  const std::size_t matrix_size = stride * stride;
  state_.size = size;
  state_.stride = stride;
  state_.memory = hwy::AllocateAligned<double>(2 * matrix_size + 4 * stride);
  if (!state_.memory) throw std::bad_alloc();
  state_.weights = state_.memory.get();
  state_.distances = state_.weights + matrix_size;
  state_.duals = state_.distances + matrix_size;
  state_.labels = state_.duals + stride;
  state_.open_duals = state_.labels + stride;
  state_.predecessors = state_.open_duals + stride;
  std::fill(state_.weights, state_.duals, HUGE_VAL);
  std::fill_n(state_.duals, 4 * stride, 0);
  state_.scanned_columns.resize(size);
  state_.scanned_labels.resize(size);
  state_.free_rows.resize(size);
  state_.column_of_row.resize(size);
  state_.row_of_column.resize(size);
}

// Another assignment differs by cycles of the residual graph. If the arcs of small reduced weight
// have a topological order, every cycle has a large one.
bool AssignmentSearch::is_unique(double margin) {
  const std::size_t n = state_.size;
  if (state_.max_weight >= AssignmentState::kMaxWeight) return false;
  const double threshold = (margin + bound_error(n, state_.max_weight)) * (1 + 0x1p-50);
  compute_reduced_weights();
  arc_heads_.resize(n * n + 1);
  arc_offsets_.resize(n + 1);
  std::uint32_t* const heads = arc_heads_.data();
  std::uint32_t arc_count = 0;
  for (std::size_t tail = 0; tail < n; ++tail) {
    const double* row = state_.weights + state_.row_of_column[tail] * state_.stride;
    for (std::size_t head = 0; head < n; ++head) {
      heads[arc_count] = static_cast<std::uint32_t>(head);
      arc_count += row[head] > threshold ? 0 : 1;
    }
    arc_offsets_[tail + 1] = arc_count;
  }
  in_degrees_.assign(n, 0);
  for (std::size_t arc = 0; arc < arc_count; ++arc) ++in_degrees_[heads[arc]];
  std::vector<std::uint32_t>& order = state_.scanned_columns;
  std::size_t ordered_count = 0;
  for (std::uint32_t column = 0; column < n; ++column) {
    order[ordered_count] = column;
    ordered_count += in_degrees_[column] == 0 ? 1 : 0;
  }
  for (std::size_t i = 0; i < ordered_count; ++i) {
    for (std::size_t arc = arc_offsets_[order[i]]; arc < arc_offsets_[order[i] + 1]; ++arc) {
      if (--in_degrees_[heads[arc]] == 0) order[ordered_count++] = heads[arc];
    }
  }
  return ordered_count == n;
}

// Let W bound the weights and u be the unit roundoff. Duals start within 2 W of 0, only decrease,
// and stay within 2 W of that of a free column, which is unchanged; so they are in [-4 W, 2 W], and
// the labels that matter are at most 8 W. An augmentation then lowers a negative reduced weight by
// at most 96 u W: a relaxation errs by (5 + 5 + 13 + 8) u W, for the entry and for the row's new
// match, and the updates of their two duals by (8 + 4) u W each. Hence the result is exact for
// weights that are changed by at most 96 (n + 1) u W, upward except for rounding, which changes the
// difference of two assignments by n times that. A shortest cycle has a length of at most 4 W, so
// its rounding adds 4 n u W.
double AssignmentSearch::bound_error(std::size_t size, double max_weight) {
  const auto n = static_cast<double>(size);
  return 96 * 0x1p-53 * (n + 1) * (n + 1) * max_weight;
}

double AssignmentSearch::predict_solve_work(std::size_t size) {
  const auto n = static_cast<double>(size);
  return n * (30 + n * (3.5 + n / 150));
}

double AssignmentSearch::predict_breakpoint_work(std::size_t size) {
  const auto n = static_cast<double>(size);
  return 0.6 * predict_solve_work(size) + n * n * (0.3 + n / 15);
}

}  // namespace ftpl
