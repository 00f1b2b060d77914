// The linear assignment problem in floating point, by shortest augmenting paths. Matrices are n x n
// and row-major. The weight of an entry is the rounded value of its cost minus its bonus.
#pragma once

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ftpl {

// Rows are padded to `stride`, a multiple of every vector length, with infinite weights.
struct AssignmentState {
  // Weights are clamped to it, so that sums stay finite.
  static constexpr double kMaxWeight = 1e291;

  std::size_t size = 0;
  std::size_t stride = 0;
  double max_weight = 0;  // in magnitude
  hwy::AlignedFreeUniquePtr<double[]> memory{};
  double* weights = nullptr;
  double* distances = nullptr;  // between columns, in the residual graph
  // By column. The dual of a row is implicit: its matched entry has reduced weight 0.
  double* duals = nullptr;
  // Dijkstra's algorithm, by column. A scanned column has an infinite label and open dual.
  double* labels = nullptr;
  double* open_duals = nullptr;
  double* predecessors = nullptr;  // rows
  std::vector<std::uint32_t> scanned_columns{};
  std::vector<double> scanned_labels{};
  std::vector<std::uint32_t> free_rows{};
  std::vector<std::uint32_t> column_of_row{};
  std::vector<std::uint32_t> row_of_column{};  // `size` if the column is free
};

// One thread's memory. Call at most one of is_unique and find_breakpoints after each solve.
class AssignmentSearch {
 public:
  explicit AssignmentSearch(std::size_t size);

  // If `is_warm`, starts from the duals of the previous problem.
  void solve(const double* costs, const double* bonuses, bool is_warm);
  std::span<const std::uint32_t> get_columns() const { return state_.column_of_row; }
  // As CombinatorialSolver::minimize's `is_unique`.
  bool is_unique(double margin);
  // For each entry, the bonus above which it is in the best assignment.
  void find_breakpoints(const double* bonuses, double* breakpoints);

  // Bounds the error of the objective and of each breakpoint, if each |cost| + |bonus| is at most
  // `max_weight`.
  static double bound_error(std::size_t size, double max_weight);
  static double predict_solve_work(std::size_t size);
  static double predict_breakpoint_work(std::size_t size);  // with that of solving

 private:
  // Replaces the weights by the reduced weights, which are at least 0, and infinite where matched.
  void compute_reduced_weights();

  AssignmentState state_;
  std::vector<std::uint32_t> arc_heads_;
  std::vector<std::uint32_t> arc_offsets_;
  std::vector<std::uint32_t> in_degrees_;
};

}  // namespace ftpl
