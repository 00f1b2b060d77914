// Min-sum bucket elimination on a grid.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "combinatorial/elimination/box_solutions.h"
#include "combinatorial/elimination/elimination_plan.h"
#include "combinatorial/min_plus/block_solver.h"

namespace ftpl {

class GridSolver final : public BlockSolver {
 public:
  explicit GridSolver(EliminationPlan plan);

  const EliminationPlan& get_plan() const { return plan_; }

  std::unique_ptr<const ParametricSolver> make_parametric_solver(
      const ParametricQuery& query) const override;
  SlopeBound bound_slope(std::span<const double> costs,
                         std::span<const double> steps) const override;
  const SolutionSet& get_solutions() const override { return solutions_; }

 private:
  BlockShape get_shape() const override { return shape_; }
  ErrorScale compute_error_scale(std::span<const double> costs) const override;
  void prepare_tables(std::span<const double> costs, std::span<double> tables) const override {
    plan_.fill_tables(costs, tables);
  }
  LaneBlock minimize_block(const BlockQuery& query, std::span<Level> levels) const override;
  void find_block_breakpoints(const BlockQuery& query, LaneBlock* breakpoints) const override;

  EliminationPlan plan_;
  BoxSolutions solutions_;
  BlockShape shape_;
  // For each coordinate, the roundings of the steps that contain it.
  std::vector<double> rounding_counts_;
};

}  // namespace ftpl
