// The part of a CombinatorialSolver that the dynamic programs share: it splits a batch into blocks
// of kBlockLanes draws, transposes them, and applies the uniqueness filter.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "combinatorial/min_plus/min_plus.h"
#include "combinatorial/solver.h"

namespace ftpl {

// Bounds the rounding error of a breakpoint, and of the gap between the two best points, by
// 2^-53 * (cost_term + bonus_factor * max_bonus), up to terms of second order. The parenthesis must
// also bound every intermediate value.
struct ErrorScale {
  double cost_term = 0;
  double bonus_factor = 0;

  // Infinite if an intermediate value may overflow.
  double bound_error(double max_bonus) const;
};

// The greatest magnitude, which is infinite if a value is NaN.
double find_cost_magnitude(std::span<const double> costs);

// The least and the second least of a sequence of values.
struct TwoLeastCosts {
  double least = HUGE_VAL;
  double second = HUGE_VAL;
  std::size_t least_index = 0;

  void add(double value, std::size_t index) {
    const double greater = least < value ? value : least;
    second = greater < second ? greater : second;
    least_index = value < least ? index : least_index;
    least = value < least ? value : least;
  }
  double get_gap() const { return second - least; }
  double get_least_except(std::size_t index) const { return index == least_index ? second : least; }
};

class BlockSolver : public CombinatorialSolver {
 public:
  double minimize(const QueryBatch& batch, double margin, std::span<Level> levels,
                  std::span<std::uint8_t> is_unique) const override;
  double find_breakpoints(const QueryBatch& batch, std::span<double> breakpoints) const override;
  double bound_error(std::span<const double> costs, double max_bonus) const final;
  double predict_query_work() const final { return get_shape().minimize_work; }

  // For repeated calls with the same cost vectors, `tables` saves their preparation. It is either
  // make_tables(batch.costs) or empty.
  std::vector<double> make_tables(std::span<const std::span<const double>> costs) const;
  double find_breakpoints_with_tables(const QueryBatch& batch, std::span<const double> tables,
                                      std::span<double> breakpoints) const;

 protected:
  struct BlockShape {
    std::size_t dimension = 0;
    std::size_t breakpoint_count = 0;
    std::size_t table_size = 0;      // in doubles; 0 if the costs need no preparation
    std::size_t workspace_size = 0;  // in blocks
    double table_work = 0;           // per cost vector
    double minimize_work = 0;        // per query in a full block
    double breakpoint_work = 0;
  };

  struct BlockQuery {
    const MinPlusKernels& kernels;
    const double* costs;
    const double* tables;      // from prepare_tables
    const LaneBlock* bonuses;  // one per coordinate
    LaneBlock* workspace;      // uninitialized
    std::size_t row_count;     // of the lanes that hold a draw
  };

 private:
  virtual BlockShape get_shape() const = 0;
  virtual ErrorScale compute_error_scale(std::span<const double> costs) const = 0;
  virtual void prepare_tables(std::span<const double> /*costs*/,
                              std::span<double> /*tables*/) const {}
  // Writes query.row_count feasible points, even after an overflow, to `levels`, which is zeroed.
  // Returns the excess cost of the second best point.
  virtual LaneBlock minimize_block(const BlockQuery& query, std::span<Level> levels) const = 0;
  virtual void find_block_breakpoints(const BlockQuery& query, LaneBlock* breakpoints) const = 0;

  double count_batch_work(const QueryBatch& batch, double table_work, double query_work) const;
  // Calls solve(query, cost_index, first_row, outputs) for each block and cost vector, where
  // `outputs` has `output_size` blocks.
  template <typename Solve>
  void solve_blocks(const QueryBatch& batch, std::span<const double> tables,
                    std::size_t output_size, const Solve& solve) const;
};

}  // namespace ftpl
